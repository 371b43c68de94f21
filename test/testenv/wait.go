package testenv

import (
	"fmt"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Timeout bounds every wait. It is generous because it only matters when a test fails.
// A race-built manager gets more, since it needs up to ten times the CPU.
var Timeout = func() time.Duration {
	if isRaceBuild(givenCore()) {
		return 4 * time.Minute
	}
	return time.Minute
}()

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil. On time-out it ends the test with the last error,
// which should therefore say what was seen.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	EventuallyWithin(t, Timeout, what, check)
}

// EventuallyWithin is Eventually for work that is known to be long.
func EventuallyWithin(t testing.TB, timeout time.Duration, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(timeout)
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		start := time.Now()
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", timeout, what, err)
		}
		// A slow check means a busy machine, where polling would take the CPU from what it waits for.
		time.Sleep(max(pause, min(10*time.Since(start), 500*time.Millisecond)))
	}
}

// WaitFor reads object afresh, by its name, until it exists and holds returns true. A failure shows the object.
func (e *Env) WaitFor(t testing.TB, object client.Object, what string, holds func() bool) {
	t.Helper()
	read := e.reader(t, object)
	Eventually(t, fmt.Sprintf("%s (%s)", what, client.ObjectKeyFromObject(object)), func() error {
		if err := read(); err != nil {
			return err
		}
		if !holds() {
			return unexpected{object}
		}
		return nil
	})
}

// WaitGone waits until the objects no longer exist.
func (e *Env) WaitGone(t testing.TB, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		read := e.reader(t, object)
		Eventually(t, fmt.Sprintf("%s to go", client.ObjectKeyFromObject(object)), func() error {
			err := read()
			if err == nil {
				return unexpected{object}
			}
			if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		})
	}
}

// reader returns a function that reads object again and again. Only the first read goes to etcd. Later ones ask for a
// version no older than the last, which the API server takes from its cache at a fraction of the cost.
func (e *Env) reader(t testing.TB, object client.Object) func() error {
	var seen string
	return func() error {
		notOlder := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: seen}}
		if err := e.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object, notOlder); err != nil {
			seen = ""
			return err
		}
		seen = object.GetResourceVersion()
		return nil
	}
}

// unexpected prints its object only if the wait fails.
type unexpected struct{ object client.Object }

func (u unexpected) Error() string {
	const limit = 8 << 10
	u.object.SetManagedFields(nil)
	text, err := yaml.Marshal(u.object)
	if err != nil {
		return err.Error()
	}
	if len(text) > limit {
		return fmt.Sprintf("it is\n%s\n...\n%s", text[:limit/2], text[len(text)-limit/2:])
	}
	return "it is\n" + string(text)
}
