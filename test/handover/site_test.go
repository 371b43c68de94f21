// Package handover_test follows docs/handover.md with a real Helm and API server. HELM names another Helm, such as version 3.
package handover_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	release, system                = "kubevela", testenv.SystemNamespace
	theirDeployment, ourDeployment = "kubevela-vela-core", "kubevela-mizzen"
)

// site is a control plane that one test has to itself.
type site struct {
	*testing.T
	env *testenv.Env
	// helmCommand is the program, and the flags that each call gets.
	helmCommand []string
	// chart is a copy of Mizzen's, and values is the file that the handover writes.
	chart, values string
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{T: t, env: testenv.New(t, testenv.Options{}), values: filepath.Join(t.TempDir(), "handover.yaml")}
	s.helmCommand = []string{testenv.Helm(t), "--kubeconfig", testenv.Kubeconfig(t, s.env.Config), "--namespace", system}
	return s
}

// step is no subtest, since the processes that it starts must last as long as the whole test.
func (s *site) step(what string, do func()) {
	s.Helper()
	s.Log(what)
	do()
	if s.Failed() {
		s.FailNow()
	}
}

func (s *site) must(err error) {
	s.Helper()
	testenv.Must(s, err)
}

func (s *site) requireText(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s *site) file(text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "values.yaml")
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *site) freePort() string {
	s.Helper()
	_, port, err := net.SplitHostPort(testenv.FreeAddr(s))
	s.must(err)
	return port
}

// copyChart makes the webhooks' Service lead to loopback. If definitions are named, it leaves the others out, to save time.
func (s *site) copyChart(definitions ...string) {
	s.Helper()
	s.chart = s.TempDir()
	s.must(os.CopyFS(s.chart, os.DirFS(filepath.Join(testenv.Root(), "charts", "mizzen"))))
	const service = `{apiVersion: v1, kind: Service, metadata: {name: {{ include "mizzen.webhookService" . }}}, spec: {type: ExternalName, externalName: 127.0.0.1}}`
	s.must(os.WriteFile(filepath.Join(s.chart, "templates", "webhooks", "service.yaml"), []byte("---\n# The Service\n"+service), 0o600))
	files, err := fs.Glob(os.DirFS(s.chart), "definitions/*")
	s.must(err)
	for _, file := range files {
		if _, name, _ := strings.Cut(strings.TrimSuffix(file, ".yaml"), "-"); len(definitions) > 0 && !slices.Contains(definitions, name) {
			s.must(os.Remove(filepath.Join(s.chart, file)))
		}
	}
}

func (s *site) tryHelm(args ...string) (string, error) {
	cmd := exec.CommandContext(s.Context(), s.helmCommand[0], slices.Concat(s.helmCommand[1:], args)...)
	cmd.Env = []string{"HOME=" + s.TempDir(), "GOGC=400"}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s *site) helm(args ...string) string {
	s.Helper()
	out, err := s.tryHelm(args...)
	if err != nil {
		s.Fatalf("helm %s: %v\n%s", args, err, out)
	}
	return out
}

// clientSide returns the flags with which Helm writes as version 3 does.
func (s *site) clientSide() []string {
	if strings.HasPrefix(s.helm("version", "--short"), "v3.") {
		return nil
	}
	return []string{"--server-side=false"}
}

// runHooks does the work of the stand-in chart's hooks that Helm has started.
func (s *site) runHooks() {
	s.Helper()
	for action, do := range map[string]func(*unstructured.Unstructured) error{
		"delete": func(definition *unstructured.Unstructured) error { return s.env.Client.Delete(s.Context(), definition) },
		"apply": func(definition *unstructured.Unstructured) error {
			return s.env.Client.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(definition), client.FieldOwner("vela-core-builtin-definitions"), client.ForceOwnership)
		},
	} {
		hook := configMap("hook-" + action)
		if !s.exists(hook) {
			continue
		}
		for _, definition := range testenv.Objects(s, hook.Data["definitions"]) {
			definition.SetNamespace(system)
			s.must(do(definition))
		}
		s.must(s.env.Client.Delete(s.Context(), hook))
	}
}

// handover runs the command, and returns all that it prints.
func (s *site) handover(config *rest.Config, wantCode int, args ...string) string {
	s.Helper()
	var out strings.Builder
	root := cli.NewCommand()
	root.SetArgs(append([]string{"handover", release, s.chart, "-n", system, "--kubeconfig", testenv.Kubeconfig(s, config)}, args...))
	root.SetOut(&out)
	root.SetErr(&out)
	if code := cli.Execute(s.Context(), root); code != wantCode {
		s.Fatalf("mizzen handover %s exits with %d:\n%s", args, code, &out)
	}
	return out.String()
}

// startPod does a kubelet's part for a Deployment of the controller. No gateway runs, so members are reached without one.
func (s *site) startPod(name string) *testenv.Manager {
	s.Helper()
	pod := read(s, &appsv1.Deployment{ObjectMeta: inSystem(name)}).Spec.Template.Spec
	local := []string{"--webhook-host=127.0.0.1", "--cluster-gateway-url=", "--cluster-gateway-ca-file=", "--leader-election-retry-period=500ms"}
	manager := s.env.StartManager(s, s.env.ServiceAccount(s, system, pod.ServiceAccountName), append(pod.Containers[0].Args, local...)...)
	s.env.SetDeploymentReady(s, system, name, true)
	return manager
}

func (s *site) leader() string {
	s.Helper()
	lease := &coordinationv1.Lease{ObjectMeta: inSystem("kubevela")}
	s.env.WaitFor(s, lease, "a leader", func() bool { return ptr.Deref(lease.Spec.HolderIdentity, "") != "" })
	return *lease.Spec.HolderIdentity
}

// replacePod starts the new pod after an upgrade. The old one has lost its rights, so it cannot give the Lease up.
func (s *site) replacePod(old *testenv.Manager, deployment string) *testenv.Manager {
	s.Helper()
	old.Kill()
	lease, holder := &coordinationv1.Lease{ObjectMeta: inSystem("kubevela")}, s.leader()
	s.env.Update(s, lease, func() { lease.Spec.LeaseDurationSeconds = new(int32(3600)) })
	next := s.startPod(deployment)
	if now := s.leader(); now != holder {
		s.Fatalf("%s leads while the Lease is still %s's", now, holder)
	}
	s.env.Update(s, lease, func() { lease.Spec.HolderIdentity = new("") }) // as if it had run out
	s.leader()
	return next
}

// awaitAdmission waits until the API server calls the webhooks, which is a moment after the manager has written their CA.
func (s *site) awaitAdmission() {
	s.Helper()
	testenv.Eventually(s, "admission to fill in a definition", func() error {
		probe := definition("ComponentDefinition/probe")
		probe.Object["spec"] = map[string]any{"workload": map[string]any{}, "schematic": map[string]any{"cue": map[string]any{"template": "output: {}"}}}
		if err := s.env.Client.Create(s.Context(), probe, client.DryRunAll); err != nil {
			return err
		}
		if !strings.Contains(fmt.Sprint(probe.Object["spec"]), "autodetects") {
			return errors.New("it has not")
		}
		return nil
	})
}

func inSystem(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: system, Name: name} }

func configMap(name string) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: inSystem(name)} }

// definition takes KIND/NAME.
func definition(name string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(name, "/")
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "core.oam.dev/v1beta1", "kind": kind, "metadata": map[string]any{"namespace": system, "name": name},
	}}
}

func read[O client.Object](s *site, object O) O {
	s.Helper()
	s.must(s.env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (s *site) exists(object client.Object) bool {
	s.Helper()
	err := s.env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object)
	s.must(client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

// during has an object exist while do runs.
func (s *site) during(object client.Object, do func()) {
	s.Helper()
	s.must(s.env.Client.Create(s.Context(), object))
	do()
	s.must(s.env.Client.Delete(context.WithoutCancel(s.Context()), object))
}
