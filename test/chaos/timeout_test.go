package chaos_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestAPassThatRunsOutOfTimeLogsOneLineAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newStage(t, "--reconcile-timeout=2s", "--controller-client-mutating-request-timeout=1h").newNamespace(t)
	s.start()
	var spec v1beta1.ApplicationSpec
	for i := range 12 {
		spec.Components = append(spec.Components, note(fmt.Sprint("note-", i), 1))
	}
	s.release("shop", spec)
	s.settle()
	start := len(s.manager.Log(t))
	hold := s.proxy.Hold(t, func(r testenv.Request) bool { return r.Verb == "delete" && r.Resource == "configmaps" })
	s.remove("shop")
	var logged string
	s.eventually("the error to be logged", func() error {
		logged = s.manager.Log(t)[start:]
		if !strings.Contains(logged, "Reconciler error") {
			return fmt.Errorf("the log has %q", logged)
		}
		return nil
	})
	if !regexp.MustCompile(`Reconciler error.*ran out of its 2s \(--reconcile-timeout\).*note-.*; and \d+ more`).MatchString(logged) ||
		regexp.MustCompile(`(?m)^\s`).MatchString(logged) {
		t.Errorf("want one line that names the flag and counts the rest, got:\n%s", logged)
	}
	hold.Lift()
	s.waitRemoved("shop")
}
