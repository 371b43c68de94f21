package delivery_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

const quickProbes = "--cluster-probe-timeout=3s"

func anyRequest(testenv.Request) bool { return true }

// abandon does what the command line does, but for the list of objects.
func (m *member) abandon() {
	m.s.Helper()
	record := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: m.name, Labels: map[string]string{cluster.LabelAbandoned: "true"}},
		Data:       map[string]string{cluster.AbandonedKey: m.name},
	}
	m.s.create(record)
	m.s.Cleanup(func() { m.s.must(env.Client.Delete(context.Background(), record)) })
}

func TestADeadClusterHoldsUpOnlyItsOwnObjects(t *testing.T) {
	s := newScene(t, withMembers, quickProbes, "--concurrent-reconciles=1")
	a, dead, c := s.join("a", nil), s.join("b", nil), s.join("c", nil)
	doomed := s.deliverApp(everywhere(s.app("doomed", note("doomed", "x"), objects("key", secret("key", "k"))), a, dead, c))
	living := s.deliverApp(everywhere(s.app("living", note("living", "x")), a, dead))

	dead.hang()
	s.delete(doomed)
	s.stop()
	s.start(s.flags...)
	s.deliver("local", note("local", "x"))
	a.WaitGone(s, s.configMap("doomed"), s.secret("key"))
	c.WaitGone(s, s.configMap("doomed"), s.secret("key"))
	s.waitMessage(doomed, "2 objects cannot be removed", "cluster "+dead.name+" is unreachable", "no answer within 3s")
	s.equal("still tracked", []string{"ConfigMap/doomed", "Secret/key"}, s.tracked(s.trackers(doomed)...))
	s.waitMessage(living, "is not healthy in cluster "+dead.name, "unreachable")
	a.requireRecreated(s.configMap("living"))
	s.settle() // an outage that lasts causes no more writes

	s.delete(dead.secret)
	s.waitMessage(doomed, dead.name+" is not a member", "--abandon")
	s.equal("tracked after the Secret has gone", []string{"ConfigMap/doomed", "Secret/key"}, s.tracked(s.trackers(doomed)...))

	dead.abandon()
	s.waitRemoved(doomed)
	s.waitEvent(living, corev1.EventTypeWarning, "Abandoned", dead.name)
	s.waitRunning(living)
	s.equal("services", []string{a.name + "/" + s.namespace + "/living true"}, servicesOf(living))
	s.equal("what was left", []bool{true, true}, []bool{dead.has(s.configMap("doomed")), dead.has(s.configMap("living"))})
	s.requireQuiet()
}

func TestOutages(t *testing.T) {
	s := newScene(t, withMembers, quickProbes, "--concurrent-reconciles=1", "--max-workflow-step-error-retry-times=1",
		"--controller-client-mutating-request-timeout=10m", "--reconcile-timeout=10m")

	s.run("a release reaches the others, and the member when it is back", func(s *scene) {
		a, b := s.join("a", nil), s.join("b", nil)
		app := s.deliverApp(everywhere(s.app("app", note("note", "one"), note("dropped", "")), a, b))
		outage := b.proxy.Drop(s, anyRequest)
		b.proxy.Disconnect(anyRequest)
		done := s.logLatency("an outage in status")
		s.waitMessage(app, "cluster "+b.name+" is unreachable")
		done()
		s.edit(app, note("note", "two"))
		a.waitText("note", "two")
		s.waitMessage(app, `step "deploy-all" failed`, "unreachable")
		s.equal("phase", v1beta1.PhaseRunningWorkflow, app.Status.Phase)
		readOn(a, s.configMap("dropped"))

		outage.Lift()
		s.waitRunning(app)
		b.waitText("note", "two")
		b.WaitGone(s, s.configMap("dropped"))
		b.requireRecreated(s.configMap("note"))
	})

	s.run("an earlier stage does not wait for a later one's cluster", func(s *scene) {
		a, b := s.join("a", nil), s.join("b", nil)
		b.proxy.Fail(s, http.StatusServiceUnavailable, anyRequest)
		app := withPolicies(s.app("app", note("note", "x")), topologyOf("first", a), topologyOf("second", b))
		s.create(app)
		s.waitMessage(app, `step "deploy-second" failed`, "503")
		a.waitText("note", "x")
	})

	s.run("a cluster whose Secret was missing during a release gets that release, and loses nothing", func(s *scene) {
		prod := map[string]string{"tier": "prod"}
		a, b := s.join("a", prod), s.join("b", prod)
		flow := func(name string) *v1beta1.Application {
			return withPolicies(withWorkflow(s.app(name, note(name, "one"), note(name+"-dropped", "")), `
steps:
- {name: deploy, type: deploy, properties: {policies: [prod]}}
- {name: approve, type: suspend}`), namedPolicy("prod", "topology", `{clusterLabelSelector: {tier: prod}}`))
		}
		approve := func(app *v1beta1.Application) {
			s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
			s.resume(app)
		}
		ended, suspended := flow("ended"), flow("suspended")
		uids := map[*v1beta1.Application]types.UID{}
		for _, app := range []*v1beta1.Application{ended, suspended} {
			s.create(app)
			approve(app)
			s.waitRunning(app)
			uids[app] = readOn(b, s.configMap(app.Name)).UID
		}

		s.delete(b.secret)
		for app := range uids {
			s.waitMessage(app, b.name+" is not a member")
			s.edit(app, note(app.Name, "two"))
			a.waitText(app.Name, "two")
		}
		approve(ended)
		s.waitMessage(ended, "2 objects cannot be removed")
		s.waitPhase(suspended, v1beta1.PhaseWorkflowSuspending)
		b.rejoin()
		b.waitText("ended", "two")
		s.resume(suspended)
		for app, uid := range uids {
			b.waitText(app.Name, "two")
			b.WaitGone(s, s.configMap(app.Name+"-dropped"))
			s.waitRunning(app)
			s.equal("the object's UID", uid, readOn(b, s.configMap(app.Name)).UID)
		}
	})

	s.run("a cluster that is abandoned and joins again is followed again", func(s *scene) {
		app := withPolicies(s.app("app", note("note", "x")), namedPolicy("edge", "topology", `{clusterLabelSelector: {tier: edge}, allowEmpty: true}`))
		app.Annotations[oam.AnnotationFollowClusters] = "true"
		s.deliverApp(app)
		edge := s.join("a", map[string]string{"tier": "edge"})
		edge.waitText("note", "x")
		s.waitStatus(app, "the cluster", func() bool { return len(app.Status.Services) == 1 && app.Status.Phase == v1beta1.PhaseRunning })
		s.delete(edge.secret)
		edge.abandon()
		s.waitStatus(app, "the cluster to be given up", func() bool { return len(app.Status.Services) == 0 })
		s.must(edge.Client.Delete(s.Context(), s.configMap("note")))
		edge.rejoin()
		edge.waitText("note", "x")
	})

	s.run("failures on a distant member back off", func(s *scene) {
		far := s.join("a", nil)
		s.deliverApp(everywhere(s.app("app", note("note", "x")), far))
		far.proxy.Before(s, testenv.Request.IsWrite, func(testenv.Request) { time.Sleep(200 * time.Millisecond) })
		far.proxy.Fail(s, http.StatusForbidden, testenv.Request.IsWrite)
		requests := far.proxy.Record()
		s.must(far.Client.Delete(s.Context(), s.configMap("note")))
		testenv.Eventually(s, "the tries to be far apart", func() error {
			tries := requests().Filter(testenv.Request.IsWrite)
			if n := len(tries); n < 2 || tries[n-1].At.Sub(tries[n-2].At) < 1500*time.Millisecond {
				return fmt.Errorf("there have been %d", n)
			}
			return nil
		})
	})

	s.run("a member that answers probes and nothing else holds no worker", func(s *scene) {
		slow, quick := s.join("a", nil), s.join("b", nil)
		held := slow.proxy.Hold(s, testenv.Request.IsWrite)
		var apps []*v1beta1.Application
		for i := range 5 {
			name := fmt.Sprint("slow-", i)
			apps = append(apps, everywhere(s.app(name, note(name, "one")), slow))
			s.create(apps[i])
		}
		held.WaitHits(s, len(apps))
		done := s.logLatency("other work beside a slow member")
		s.deliver("local", note("local", "x"))
		s.deliverApp(everywhere(s.app("quick", note("quick", "x")), quick))
		done()
		testenv.Eventually(s, "the metric to count them", func() error {
			return atLeast(s.manager.Metrics(s).Sum("mizzen_reconciles_awaiting_cluster"), 5)
		})
		s.edit(apps[0], note("slow-0", "two"))
		held.Lift()
		for _, app := range apps {
			s.waitRunning(app)
		}
		slow.waitText("slow-0", "two")
	})
}
