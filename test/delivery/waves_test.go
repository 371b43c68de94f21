package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/test/fakemember"
	"mizzen.dev/mizzen/test/testenv"
)

func inWaves(app *v1beta1.Application, parameters string) *v1beta1.Application {
	app.Spec.Policies = append(app.Spec.Policies, policyOf("waves", parameters))
	return app
}

// waitWaves waits for a phase of the run's only deploy step, with that many waves started.
func (s *scene) waitWaves(app *v1beta1.Application, phase waves.Phase, started int) (progress waves.Progress) {
	s.Helper()
	s.waitStatus(app, fmt.Sprintf("%s with %d waves started", phase, started), func() bool {
		for _, progress = range waves.Entry.In(&app.Status).Steps {
			return progress.Phase == phase && progress.Started == started
		}
		return false
	})
	return progress
}

func writesOn(m *fakemember.Member) (count int) {
	for request, times := range m.Requests() {
		if verb, _, _ := strings.Cut(request, " "); !slices.Contains([]string{"get", "list", "watch"}, verb) {
			count += times
		}
	}
	return count
}

func TestWaves(t *testing.T) {
	s := newScene(t, withMembers)
	a, b, c := s.join("a", nil), s.join("b", nil), s.join("c", map[string]string{"ring": "canary"})
	app := inWaves(withPolicies(s.app("app", note("note", "one")), topologyOf("all", a, b, c)),
		`{waves: [{name: canary, clusterLabelSelector: {ring: canary}, soak: 2s}, {upTo: 50%, approval: true}]}`)
	s.create(app)
	s.waitTextOn(c, "note", "one")
	s.restart()
	s.waitWaves(app, waves.AwaitingApproval, 1)
	s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
	s.requireQuiet()
	s.equal("later waves have it", false, a.has(s.configMap("note")) || b.has(s.configMap("note")))
	s.mizzen("status", "app").exits(0).prints(`wave 1 of 3 \(canary\).*done.*1 of 1 healthy`, `wave 2 of 3.*awaiting approval`, `wave 3 of 3 \(rest\).*not started`)

	// The watch goes on showing what the cluster no longer has, and only a read of its own can tell.
	stale := c.proxy.Fail(s, http.StatusServiceUnavailable, func(r testenv.Request) bool { return r.Resource == "configmaps" && r.Verb == "get" })
	watching := s.mizzen("status", "app", "--watch", "--wait").awaits(`wave 2 of 3.*awaiting approval`)
	s.mizzen("workflow", "resume", "app").exits(0)
	s.waitMessage(app, "wave 1 of 3 (canary) waits for cluster "+c.name)
	s.equal("the next wave has it", false, a.has(s.configMap("note")))
	w := s.window("freeze", freeze)
	stale.Lift()
	s.waitWaves(app, waves.Held, 2)
	s.waitClosed(app, "on cluster "+a.name)
	watching.awaits(`wave 2 of 3\W+held`)
	s.delete(w)
	s.waitRunning(app)
	watching.exits(0).prints(`wave 3 of 3 \(rest\).*done.*1 of 1 healthy`)
	s.waitTextOn(b, "note", "one")
	s.waitEvent(app, corev1.EventTypeNormal, "WaveStarted", "wave 3 of 3")
	s.waitEvent(app, corev1.EventTypeNormal, "Approved", "(unverified) approved step deploy-all")
	s.requireQuiet()
}

func TestAClusterThatFailsWithinTheBudgetKeepsWhatItHas(t *testing.T) {
	s := newScene(t, withMembers)
	a, b, c := s.join("a", nil), s.join("b", nil), s.join("c", nil)
	app := s.deliverApp(inWaves(withPolicies(s.app("app", note("note", "one"), note("old", "one")), topologyOf("all", a, b, c)), `{waves: [{upTo: 2}]}`))
	refusal := b.proxy.Fail(s, http.StatusServiceUnavailable, writesTo("configmaps"))
	s.rewrite(app, []v1beta1.ApplicationPolicy{topologyOf("all", a, b, c), policyOf("waves", `{waves: [{upTo: 2}], maxFailures: 1, timeout: 3s}`)}, note("note", "two"))
	s.equal("the failed clusters", []string{b.name}, s.waitWaves(app, waves.Done, 2).Failed)
	s.waitMessage(app, "all waves are through, except for cluster "+b.name)
	s.waitTextOn(c, "note", "two")
	readOn(b, s.configMap("old"))
	refusal.Lift()
	s.waitRunning(app)
	s.waitTextOn(b, "note", "two")
}

func TestAWavesPolicyThatWouldHaveNoEffectFailsTheRun(t *testing.T) {
	newScene(t).together(cases{
		"no step names it": func(s *scene) {
			app := inWaves(withWorkflow(s.app("app", note("note", "one")), `{steps: [{name: all, type: deploy, properties: {policies: []}}]}`), `{waves: [{upTo: 1}]}`)
			s.create(app)
			s.waitMessage(app, "no step names the waves policy")
			s.equal("the objects", 0, len(s.owned(app)))
		},
		"no cluster has a wave's labels": func(s *scene) {
			app := inWaves(withPolicies(s.app("app", note("note", "one")), policyOf("topology", `{clusters: [local]}`)), `{waves: [{clusterLabelSelector: {ring: canery}}]}`)
			s.create(app)
			s.waitMessage(app, "no cluster has the labels ring=canery")
			s.equal("the objects", 0, len(s.owned(app)))
		},
	})
}

func TestABadReleaseOverAHundredMembersReachesOnlyItsFirstWave(t *testing.T) {
	s := newScene(t, withMembers, "--cluster-probe-timeout=1h")
	members := s.joinFakes(100)
	app := s.deliverApp(onFakes(s.app("app", web("web", "good"))))
	s.settle()
	before := make([]int, len(members))
	for i, m := range members {
		m.SetReady(i >= 5)
		before[i] = writesOn(m)
	}
	s.rewrite(app, append(app.Spec.Policies, policyOf("release", `{rollback: true}`),
		policyOf("waves", `{waves: [{upTo: 5%, soak: 1s}, {upTo: 50%}], maxFailures: 2, timeout: 3s}`)), web("web", "bad"))
	s.waitMessage(app, "Rolled back from app-v2 to app-v1", "halted at wave 1 of 3, since 5 of 5 clusters failed")
	testenv.Eventually(s, "the failed run's tracker to go", func() error { return atLeast(1, float64(len(s.trackers(app)))) })
	for i, m := range members {
		if writes := writesOn(m) - before[i]; (writes > 0) != (i < 5) {
			s.Errorf("member %d has had %d writes", i, writes)
		}
	}
	s.equal("the revision that is kept in repair", "app-v1", s.trackers(app)[0].Labels[oam.LabelAppRevision])
}
