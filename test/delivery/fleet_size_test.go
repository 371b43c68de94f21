package delivery_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/fakemember"
	"mizzen.dev/mizzen/test/testenv"
)

// joinFakes registers fake members with the label tier: fake, until the test ends.
func (s *scene) joinFakes(count int) (members []*fakemember.Member) {
	s.Helper()
	env.NeedKubernetes(s, 30, "the aggregated discovery that fake members copy")
	api, err := fakemember.CopyAPI(s.Context(), env.Config)
	s.must(err)
	for i := range count {
		m, err := fakemember.Start(api, s.namespace)
		s.must(err)
		s.Cleanup(m.Close)
		secret := m.Secret(testenv.SystemNamespace, fmt.Sprintf("fake%03d-%s", i, s.namespace))
		secret.Labels[labelScene], secret.Labels["tier"] = s.id, "fake"
		s.create(secret)
		s.Cleanup(func() { s.must(client.IgnoreNotFound(env.Client.Delete(context.Background(), secret))) })
		s.manager.WaitLog(s, `cluster="`+secret.Name+`"`)
		members = append(members, m)
	}
	return members
}

func onFakes(app *v1beta1.Application) *v1beta1.Application {
	return withPolicies(app, namedPolicy("fakes", "topology", "{clusterLabelSelector: {tier: fake}}"))
}

func (s *scene) waitHealthyOn(app *v1beta1.Application, members int) {
	s.Helper()
	s.waitStatus(app, fmt.Sprint("healthy on ", members), func() bool {
		return members == len(slices.DeleteFunc(slices.Clone(app.Status.Services), func(service v1beta1.ComponentStatus) bool { return !service.Healthy }))
	})
}

func TestManyMembers(t *testing.T) {
	// Without the gate, the leader would probe every member for its version, whether or not a reconcile asks.
	s := newScene(t, withMembers, "--cluster-probe-timeout=1h", "--feature-gates=DisableBootstrapClusterInfo=true")
	renders := func(s *scene) float64 { return s.manager.Metrics(s).Sum("kubevela_cue_render_duration_seconds") }

	s.run("a step that waits for one does not render for the others again", func(s *scene) {
		members := s.joinFakes(6)
		for _, m := range members {
			m.SetReady(false)
		}
		members[5].Die()
		app := onFakes(s.app("app", web("web", "one")))
		s.create(app)
		s.waitMessage(app, "unreachable")
		before := renders(s)
		for i, m := range members[:5] {
			m.SetReady(true)
			s.waitHealthyOn(app, i+1)
		}
		s.equal("renders while five got ready", 0.0, renders(s)-before)
		members[5].Recover()
		members[5].SetReady(true)
		s.waitRunning(app)
		s.equal("renders once the sixth is back", 1.0, renders(s)-before)
		s.remove(app)
	})

	s.Run("those that do not answer are waited for together", func(t *testing.T) {
		s := s.in(t, env.Namespace(t)) // it is the last, so it may restart the manager
		members := s.joinFakes(4)
		requireProbedTogether := func(cause func()) {
			s.Helper()
			probes := make([]int, len(members))
			for i, m := range members {
				m.Hang()
				probes[i] = m.Requests()["get /version"]
			}
			cause()
			for i, m := range members {
				testenv.Eventually(s, fmt.Sprint("a probe of member ", i), func() error {
					return atLeast(float64(m.Requests()["get /version"]), float64(probes[i]+1))
				})
			}
			for _, m := range members {
				m.Recover()
			}
		}
		app := onFakes(s.app("app", note("note", "one")))
		requireProbedTogether(func() { s.create(app) })
		s.waitRunning(app)
		s.stop()
		requireProbedTogether(func() { s.start(s.flags...) })
		s.remove(app)
	})
}
