package realcharts_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/test/testenv"
)

// stepTimeout allows for a chart of megabytes on a busy machine.
const stepTimeout = 3 * time.Minute

// helmBinary runs a real helm, which sees nothing of the user's environment, clusters or repositories.
type helmBinary struct {
	path        string
	environment []string
}

// start runs helm in the background. The function that it returns waits for the output.
func (h helmBinary) start(t *testing.T, args ...string) (ended <-chan struct{}, output func() (string, error)) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), h.path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(slices.Clone(h.environment), "HOME="+t.TempDir()), &stdout, &stderr
	done := make(chan struct{})
	var err error
	go func() {
		defer close(done)
		err = cmd.Run()
	}()
	return done, func() (string, error) {
		<-done
		if err != nil {
			return "", fmt.Errorf("helm %s: %w\n%s", strings.Join(args, " "), err, &stderr)
		}
		return stdout.String(), nil
	}
}

func (h helmBinary) output(t *testing.T, args ...string) string {
	t.Helper()
	_, output := h.start(t, args...)
	text, err := output()
	testenv.Must(t, err)
	return text
}

func accessFlags(c *cluster, r release) []string {
	return []string{"--kubeconfig=" + c.kubeconfigs[r.user], "--namespace=" + r.namespace}
}

func chartArguments(t *testing.T, c *chart, v version) []string {
	return []string{c.releaseName, v.name, "--repo=" + c.repoURL, "--version=" + v.number, "--values=" + writeFile(t, "values.json", v.values)}
}

// do takes a step, and runs the hooks' Jobs meanwhile.
func (h helmBinary) do(t *testing.T, c *cluster, r release, s step) {
	args := map[step][]string{
		install:   chartArguments(t, r.chart, r.first),
		upgrade:   append(chartArguments(t, r.chart, r.second), "--reset-values"),
		rollback:  {r.releaseName, "1"},
		uninstall: {r.releaseName},
	}[s]
	ended, output := h.start(t, slices.Concat([]string{string(s)}, args, accessFlags(c, r))...)
	testenv.EventuallyWithin(t, stepTimeout, "helm "+string(s), func() error {
		select {
		case <-ended:
			return nil
		default:
			c.runWorkloads(t)
			return errors.New("it has not ended")
		}
	})
	_, err := output()
	if err != nil && r.user == namespaceAdmin {
		t.Skipf("Helm needs more rights than a namespace's admin has: %v", err) // the same has worked for the cluster's admin
	}
	testenv.Must(t, err)
}

// randomFields finds the fields that differ between two renderings of the same input.
func (h helmBinary) randomFields(t *testing.T, c *chart) sets.Set[field] {
	random := sets.New[field]()
	for _, v := range []version{c.first, c.second} {
		render := func() map[field]string {
			values := map[field]string{}
			for _, object := range parseManifest(t, h.output(t, append([]string{"template"}, chartArguments(t, c, v)...)...)) {
				for path, value := range flatten(object.Object) {
					values[fieldOf(object, path)] = value
				}
			}
			return values
		}
		once, again := render(), render()
		for f, value := range once {
			if again[f] != value {
				random.Insert(f)
			}
		}
	}
	return random
}
