package manager

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/version"
	"mizzen.dev/mizzen/test/testenv"
)

// asksForRevision reports whether a request is the list of one object that is part of resuming a watch.
func asksForRevision(r testenv.Request) bool { return r.Verb == "list" && r.Query.Get("limit") == "1" }

func TestEveryRequestNamesMizzenAndNoneLoadsAllConfigMapsOrSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, s.electing()...)
	waitRunning(t, s.createApp(t, "note"))
	m.Stop(t)
	for _, r := range s.Requests() {
		if r.UserAgent != "mizzen/"+version.Version {
			t.Errorf("%s came from %q", r, r.UserAgent)
		}
		bulky, many := r.Resource == "configmaps" || r.Resource == "secrets", r.IsWatch() || r.Verb == "list" && !asksForRevision(r)
		if bulky && many && r.Query.Get("labelSelector") == "" && r.Query.Get("fieldSelector") == "" {
			t.Errorf("%s has no selector", r)
		}
	}
}

func TestOneRateLimitCoversEveryKindButNotTheLease(t *testing.T) {
	t.Parallel()
	const burst = 40
	s := newSite(t)
	for i := range burst {
		s.createApp(t, fmt.Sprint("note-", i))
	}
	// The bucket does not refill within the test. With one for each kind, several times the burst would get through.
	m := s.start(t, s.electing(fmt.Sprint("--kube-api-burst=", burst), "--kube-api-qps=0.01", "--reconcile-timeout=24h")...)
	limited := func() testenv.Requests {
		return s.Requests().Filter(func(r testenv.Request) bool { return !r.IsWatch() && r.Resource != "leases" })
	}
	testenv.Eventually(t, "the burst to be spent", func() error {
		if sent := len(limited()); sent < burst {
			return fmt.Errorf("%d requests came", sent)
		}
		return nil
	})
	s.Before(t, writing("leases"), func(testenv.Request) {}).WaitHits(t, 10)
	// An older server refuses the first watches. The checks before the next ones are part of a watch, and as free.
	if sent := slices.DeleteFunc(limited(), asksForRevision); len(sent) > burst || !m.Running() {
		t.Errorf("running is %t after these requests:\n%s", m.Running(), sent)
	}
}

func TestAReadThatHangsNamesItsTimeout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Hold(t, func(testenv.Request) bool { return true })
	fails(t, s.launch(t, "--controller-client-request-timeout=100ms"), "did not answer within 100ms (--controller-client-request-timeout)")
}

func TestAWriteThatHangsIsTriedAgainWhileWatchesStayOpen(t *testing.T) {
	t.Parallel()
	const limit = 2 * time.Second
	s := newSite(t)
	s.start(t, fmt.Sprint("--controller-client-mutating-request-timeout=", limit),
		fmt.Sprint("--controller-client-long-running-request-timeout=", limit), fmt.Sprint("--controller-client-request-timeout=", limit))
	held := s.Hold(t, writing("configmaps"))
	app := s.createApp(t, "note")
	held.WaitHits(t, 2)
	held.Lift()
	waitRunning(t, app)
	isTaken := func(r testenv.Request) bool { return r.Code == http.StatusOK } // an older server refuses a watch that begins with a list
	if watches := s.Requests().Filter(on("applications"), testenv.Request.IsWatch, isTaken); len(watches) != 1 {
		t.Errorf("the watch was cut:\n%s", watches)
	}
}

func TestObjectsAreWrittenAsTheApplicationsUser(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, role := range testenv.Objects(t, fmt.Sprintf(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role",
		"metadata": {"namespace": %q, "name": "notes"}, "rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]}`, s.namespace)) {
		testenv.Must(t, env.Client.Create(t.Context(), role))
	}
	testenv.Must(t, env.Client.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: s.meta("notes"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "notes"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "writers"}},
	}))
	s.start(t)
	waitRunning(t, s.createApp(t, "note", func(app *v1beta1.Application) {
		app.Annotations = map[string]string{oam.AnnotationUsername: "ada", oam.AnnotationGroup: "writers"}
	}))
	for _, r := range s.Requests().Filter(testenv.Request.IsWrite) {
		asAda := r.User == "ada" && slices.Equal(r.Groups, []string{"writers"})
		if asAda != (r.Resource == "configmaps") {
			t.Errorf("%s has the wrong identity", r)
		}
	}
}

func TestTheResyncFollowsTheInformerPeriodUnderApplyOnce(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{
		"--application-re-sync-period=100ms --informer-sync-period=1h",
		"--application-re-sync-period=1h --informer-sync-period=100ms --feature-gates=ApplyOnce=true",
	} {
		s := newSite(t)
		m := s.start(t, strings.Fields(flags)...)
		waitRunning(t, s.createApp(t, "note"))
		settled := m.Metrics(t).Reconciles()
		testenv.Eventually(t, "resyncs under "+flags, func() error {
			if resyncs := m.Metrics(t).Reconciles() - settled; resyncs < 8 {
				return fmt.Errorf("there were %d", resyncs)
			}
			return nil
		})
		m.Kill()
	}
}
