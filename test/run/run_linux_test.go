package run_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/test/testenv"
)

const isUp = "Press Ctrl-C to stop"

func TestFromStartToCtrlC(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a folder")
	s := makeRun(t, dir, "KUBECONFIG="+untouchableCluster(t))
	s.awaitOutput(t, "hello: running\n")
	s.awaitOutput(t, isUp)
	user := newTerminal(t, s)

	t.Run("the printed lines reach the example", func(t *testing.T) {
		user.await(t, "kubectl get application hello -o jsonpath={.status.status}", "running")
		user.run(t, "mizzen status hello")
		user.await(t, "kubectl get deployment hello -o jsonpath={.status.readyReplicas}", "2")
	})
	t.Run("the webhooks refuse a mistake", func(t *testing.T) {
		const misspelt = "sed s/webservice/websevrice/ ../../examples/hello.yaml | kubectl apply -f - 2>&1 | grep -o 'spec.components.0..type'"
		user.await(t, misspelt, "spec.components[0].type")
	})
	t.Run("everything listens on loopback only", func(t *testing.T) {
		const loopback = "0100007F"
		if hosts := slices.Compact(s.listeners(t)); !slices.Equal(hosts, []string{loopback}) {
			t.Errorf("it listens on %v", hosts)
		}
	})
	t.Run("a second run in the same folder is refused and harms nothing", func(t *testing.T) {
		second := makeRun(t, dir)
		second.awaitOutput(t, "another run is using")
		second.awaitEnd(t)
		user.await(t, "kubectl get --raw /readyz", "ok")
	})
	t.Run("the manual can be followed", func(t *testing.T) { followManual(t, user) })
	t.Run("the nodes serve every kind of workload", func(t *testing.T) { checkWorkloads(t, user) })
	t.Run("the benchmark's Application is delivered, changed and removed", func(t *testing.T) { checkShop(t, user) })

	s.signalFromTerminal(t, syscall.SIGINT)
	s.awaitEnd(t)
	if output := s.output(t); strings.Contains(output, "Error") {
		t.Error("Ctrl-C is reported as an error")
	}
	if _, err := os.Stat(filepath.Join(dir, "clusters")); !os.IsNotExist(err) {
		t.Errorf("the cluster's data and keys are still there (%v)", err)
	}
	if log, err := os.Stat(filepath.Join(dir, "logs", "mizzen-core.log")); err != nil || log.Size() == 0 {
		t.Errorf("Mizzen's log was not kept (%v)", err)
	}
}

func checkWorkloads(t *testing.T, user terminal) {
	t.Helper()
	user.run(t, "kubectl apply --validate=warn -f testdata/workloads.yaml")
	user.await(t, "kubectl get job once -o jsonpath={.status.succeeded}", "3")
	user.await(t, "kubectl get daemonset agent -o jsonpath={.status.numberReady}", "3")
	user.await(t, "kubectl get statefulset store -o jsonpath={.status.readyReplicas}", "2")
	user.run(t, "kubectl delete -f testdata/workloads.yaml")
	user.await(t, "kubectl get pods -l trial -o name", "")
}

func checkShop(t *testing.T, user terminal) {
	t.Helper()
	user.variables = append(slices.Clone(user.variables), "SHOP="+testenv.Shared(t, "bench", "shop.yaml"))
	const objects = "kubectl get configmaps,deployments,serviceaccounts,services -l app.oam.dev/name=shop -o name"

	user.run(t, `sed s/NAME/shop/g "$SHOP" | kubectl apply -f -`)
	user.await(t, "kubectl get application shop -o jsonpath={.status.status}", "running")
	user.await(t, objects, "configmap/shop-settings deployment.apps/shop-jobs deployment.apps/shop-web serviceaccount/shop service/shop-web")

	user.run(t, `sed -e s/NAME/shop/g -e s/web:1.0/web:1.1/ "$SHOP" | kubectl apply -f -`)
	user.await(t, "kubectl get pods -l app.oam.dev/component=shop-web -o 'jsonpath={.items[*].spec.containers[0].image}'",
		"example.com/shop/web:1.1 example.com/shop/web:1.1")
	user.await(t, "kubectl get application shop -o 'jsonpath={.status.status} {.status.latestRevision.name}'", "running shop-v2")

	user.run(t, "kubectl delete application shop --timeout=1m")
	user.await(t, objects, "")
	user.await(t, "kubectl get pods,applicationrevisions,resourcetrackers -l app.oam.dev/name=shop -o name", "")
}

// untouchableCluster returns a kubeconfig, and fails the test if it is changed or its server is called.
func untouchableCluster(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the user's own cluster got %s %s", r.Method, r.URL)
	}))
	t.Cleanup(server.Close)
	path := testenv.Kubeconfig(t, &rest.Config{Host: server.URL})
	before, err := os.Stat(path)
	testenv.Must(t, err)
	t.Cleanup(func() {
		if after, err := os.Stat(path); err != nil || !after.ModTime().Equal(before.ModTime()) {
			t.Errorf("the user's own kubeconfig was written to (%v)", err)
		}
	})
	return path
}

// terminal is a second shell, into which the export lines of `make run` have been pasted.
type terminal struct {
	pasted    string
	variables []string
}

func newTerminal(t *testing.T, s *session) terminal {
	t.Helper()
	lines := regexp.MustCompile(`(?m)^ *export (KUBECONFIG|PATH)=.*\n`).FindAllString(s.output(t), -1)
	if len(lines) != 2 {
		t.Fatalf("want an export line each for KUBECONFIG and PATH, got %q", lines)
	}
	return terminal{pasted: strings.Join(lines, ""), variables: []string{"HOME=" + t.TempDir()}}
}

func (u terminal) try(command string) (string, error) {
	shell := exec.Command("sh", "-c", u.pasted+command)
	shell.Env = append(testenv.Environ(), u.variables...)
	out, err := shell.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " "), nil
}

func (u terminal) run(t *testing.T, command string) {
	t.Helper()
	_, err := u.try(command)
	testenv.Must(t, err)
}

func (u terminal) await(t *testing.T, command, want string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%s to print %q", command, want), func() error {
		got, err := u.try(command)
		if err == nil && got != want {
			return fmt.Errorf("it prints %q", got)
		}
		return err
	})
}
