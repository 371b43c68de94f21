package delivery_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/test/testenv"
)

// transcript is output that may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// invocation is one command line, which may still be running.
type invocation struct {
	s              *scene
	line           string
	stdout, stderr transcript
	done           chan struct{}
	code           int
}

// mizzen starts the command line in the scene's namespace, as an administrator.
func (s *scene) mizzen(args ...string) *invocation { return s.mizzenAs(env.Config, args...) }

func (s *scene) mizzenAs(config *rest.Config, args ...string) *invocation {
	i := &invocation{s: s, line: "mizzen " + strings.Join(args, " "), done: make(chan struct{})}
	root := cli.NewCommand()
	root.SetArgs(slices.Insert(slices.Clone(args), 1, "--kubeconfig="+testenv.Kubeconfig(s, config), "--namespace="+s.namespace))
	root.SetOut(&i.stdout)
	root.SetErr(&i.stderr)
	ctx, cancel := context.WithTimeout(s.Context(), 3*testenv.Timeout)
	go func() {
		defer close(i.done)
		defer cancel()
		i.code = cli.Execute(ctx, root)
	}()
	s.Cleanup(func() { <-i.done })
	return i
}

func (i *invocation) String() string {
	return fmt.Sprintf("$ %s\n%s(standard error:)\n%s", i.line, &i.stdout, &i.stderr)
}

// exits waits for the end, and checks the exit code.
func (i *invocation) exits(code int) *invocation {
	i.s.Helper()
	<-i.done
	if i.code != code {
		i.s.Fatalf("the exit code is %d, want %d:\n%s", i.code, code, i)
	}
	return i
}

// prints checks that standard output matches each pattern, in which ^ and $ are those of a line.
func (i *invocation) prints(patterns ...string) *invocation {
	i.s.Helper()
	return i.check(i.stdout.String(), true, patterns)
}

// complains is prints for standard error.
func (i *invocation) complains(patterns ...string) *invocation {
	i.s.Helper()
	return i.check(i.stderr.String(), true, patterns)
}

// omits checks that neither stream matches any of the patterns.
func (i *invocation) omits(patterns ...string) *invocation {
	i.s.Helper()
	return i.check(i.stdout.String()+i.stderr.String(), false, patterns)
}

func (i *invocation) check(text string, want bool, patterns []string) *invocation {
	i.s.Helper()
	for _, pattern := range patterns {
		if regexp.MustCompile("(?m)"+pattern).MatchString(text) != want {
			i.s.Fatalf("want a match of %q to be %v:\n%s", pattern, want, i)
		}
	}
	return i
}

// awaits waits until either stream matches the pattern.
func (i *invocation) awaits(pattern string) *invocation {
	i.s.Helper()
	testenv.Eventually(i.s, fmt.Sprintf("output that matches %q", pattern), func() error {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(i.stdout.String() + i.stderr.String()) {
			return fmt.Errorf("so far there is:\n%s", i)
		}
		return nil
	})
	return i
}

// manifestFile writes objects as a user would have them, and returns the path.
func (s *scene) manifestFile(objects ...client.Object) string {
	s.Helper()
	var text bytes.Buffer
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, env.Scheme)
		s.must(err)
		object.GetObjectKind().SetGroupVersionKind(kind)
		data, err := yaml.Marshal(object)
		s.must(err)
		fmt.Fprintf(&text, "---\n%s", data)
	}
	return s.textFile("app.yaml", text.String())
}

func (s *scene) textFile(name, text string) string {
	s.Helper()
	folder, err := os.MkdirTemp("", "manifests") // TempDir has the test's name, and -f splits at commas
	s.must(err)
	s.Cleanup(func() { s.must(os.RemoveAll(folder)) })
	path := filepath.Join(folder, name)
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}
