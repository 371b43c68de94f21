package realcharts_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/test/testenv"
)

// application installs a release with Mizzen.
type application struct {
	release
	cluster *cluster
	// last is the step that was taken last.
	last step
}

func newApplication(t *testing.T, c *cluster, r release) *application {
	a := &application{release: r, cluster: c}
	t.Cleanup(func() { // after a failure, its objects would otherwise be repaired as they are cleared away
		app := a.manifest(t, install)
		app.Labels = map[string]string{oam.LabelPause: "true"}
		testenv.Must(t, client.IgnoreNotFound(c.Client.Patch(context.Background(), app, client.MergeFrom(a.manifest(t, install)))))
	})
	return a
}

// manifest returns the Application as it is to be after a step.
func (a *application) manifest(t *testing.T, s step) *v1beta1.Application {
	v := a.versionAfter(s)
	properties := fmt.Sprintf(`{"chart": {"source": %q, "repoURL": %q, "version": %q}, "values": %s}`, v.name, a.repoURL, v.number, v.values)
	if !json.Valid([]byte(properties)) {
		t.Fatalf("these properties are no JSON: %s", properties)
	}
	return &v1beta1.Application{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1beta1.GroupVersion.String(), Kind: "Application"},
		ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: a.releaseName, Annotations: map[string]string{oam.AnnotationUsername: a.user}},
		Spec: v1beta1.ApplicationSpec{Components: []v1beta1.Component{
			{Name: a.releaseName, Type: "helmchart", Properties: &runtime.RawExtension{Raw: []byte(properties)}},
		}},
	}
}

// do takes a step, and runs the workloads until the Application is ready or gone.
func (a *application) do(t *testing.T, s step) {
	c, app := a.cluster, a.manifest(t, s)
	switch s {
	case install:
		a.diff(t, s, changesFound)
		testenv.Must(t, c.Client.Create(t.Context(), app))
	case upgrade:
		a.diff(t, s, changesFound)
		c.Update(t, app, func() { app.Spec = a.manifest(t, s).Spec })
	case rollback:
		a.mizzen(t, 0, "rollback", app.Name)
	case uninstall:
		testenv.Must(t, c.Client.Delete(t.Context(), app))
	}
	a.last = s
	testenv.EventuallyWithin(t, stepTimeout, "Mizzen's "+string(s), func() error {
		c.runWorkloads(t)
		now := &v1beta1.Application{}
		err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(app), now)
		if s == uninstall && apierrors.IsNotFound(err) {
			return nil
		}
		testenv.Must(t, err)
		isCurrent, ready := s != uninstall && now.Status.ObservedGeneration == now.Generation, now.Status.Conditions.Get(v1beta1.ConditionReady)
		if isCurrent && now.Status.Phase == v1beta1.PhaseWorkflowFailed {
			t.Fatalf("Mizzen's %s has failed: %s", s, ready.Message)
		}
		if isCurrent && now.Status.Phase == v1beta1.PhaseRunning && ready.Status == corev1.ConditionTrue {
			return nil
		}
		return fmt.Errorf("the phase is %s: %s", now.Status.Phase, ready.Message)
	})
}

// confirmDeletions lets go what holds data, which Helm deletes without asking.
func (a *application) confirmDeletions(t *testing.T) {
	if a.last == upgrade || a.last == rollback {
		a.mizzen(t, 0, "confirm", a.releaseName, "--yes")
	}
}

// requireSettled checks that Mizzen takes nothing of what it has installed for drift.
func (a *application) requireSettled(t *testing.T) {
	a.diff(t, a.last, noChanges)
	events := &corev1.EventList{}
	testenv.Must(t, a.cluster.Client.List(t.Context(), events, client.InNamespace(a.namespace)))
	for _, event := range events.Items {
		// An autoscaler that a step drops has the replicas until it is pruned, and repair sets them then.
		if event.Reason == "Repaired" && !strings.HasSuffix(event.Message, ": spec.replicas") {
			t.Errorf("%s: nobody has changed anything, yet: %s", a.last, event.Message)
		} else if event.Type == corev1.EventTypeWarning {
			t.Logf("%s: %s: %s", a.last, event.Reason, event.Message)
		}
		testenv.Must(t, client.IgnoreNotFound(a.cluster.Client.Delete(t.Context(), &event)))
	}
}

// The exit codes of mizzen diff.
const noChanges, changesFound = 0, 1

func (a *application) diff(t *testing.T, s step, code int) {
	t.Helper()
	encoded, err := json.Marshal(a.manifest(t, s))
	testenv.Must(t, err)
	a.mizzen(t, code, "diff", "-f", writeFile(t, "app.yaml", encoded))
}

// mizzen runs the command line as the cluster's admin, and checks its exit code.
func (a *application) mizzen(t *testing.T, code int, args ...string) {
	t.Helper()
	const shown = 4 << 10
	var stdout, stderr bytes.Buffer
	root := cli.NewCommand()
	root.SetArgs(slices.Insert(slices.Clone(args), 1, "--kubeconfig="+a.cluster.kubeconfigs[clusterAdmin], "--namespace="+a.namespace))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	if got := cli.Execute(t.Context(), root); got != code {
		t.Errorf("mizzen %s exits with %d, want %d:\n%.*s\n%.*s", args[0], got, code, shown, &stdout, shown, &stderr)
	}
}
