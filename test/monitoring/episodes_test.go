// Package monitoring_test holds the chart's ServiceMonitor, alerts and dashboard against what real processes serve,
// when all is well and in each kind of trouble that has an alert.
package monitoring_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	note = "[{name: %s, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap}]}}]"

	runaway = `
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: runaway}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic:
    cue:
      template: |
        import "list"
        parameter: n: int
        _range: list.Range(0, parameter.n, 1)
        _found: [for a in _range for b in _range for c in _range if a+b+c < 0 {a}]
        output: {apiVersion: "v1", kind: "ConfigMap", data: found: "\(len(_found))"}
`
)

// rig is the release's pods on an API server, and what they have been put through.
type rig struct {
	*testing.T
	env           *testenv.Env
	proxy         *testenv.Proxy
	master, shard *pod
	episodes      []episode
}

func TestMonitoring(t *testing.T) {
	chart, env := render(t), testenv.New(t, testenv.Options{Definitions: true})
	r := &rig{
		T: t, env: env, proxy: testenv.NewProxy(t, env.Config),
		master: &pod{target: chart.target(t, "mizzen")}, shard: &pod{target: chart.target(t, "mizzen-shard-1")},
	}
	r.startUp()
	r.allIsWell()
	r.troubleWithTheServer()
	r.releases()
	r.troubleWithApplications()
	r.troubleOutside()
	r.troubleWithAShard()
	r.troubleWithATemplate()
	r.master.Kill()
	r.shard.Kill()

	t.Run("each query finds its series and labels", func(t *testing.T) { checkQueries(t, chart, r.episodes) })
	t.Run("promtool sees each alert fire and each panel draw", func(t *testing.T) { checkWithPromtool(t, chart, r.episodes) })
}

// observe records an episode, which ends when happen returns.
func (r *rig) observe(name, fires string, happen func()) {
	before := scrapeOf(r.T, r.master, r.shard)
	happen()
	if fires == "" {
		r.await("mizzen_evaluations_slow", is(0)) // on a busy machine any evaluation may be slow for a moment, and the scrape is prolonged
	}
	r.episodes = append(r.episodes, episode{name, before, scrapeOf(r.T, r.master, r.shard), strings.Fields(fires)})
}

// await waits until a metric of the master, written as a name followed by labels, is there and passes a test.
func (r *rig) await(metric string, holds func(float64) bool) {
	r.Helper()
	words := strings.Fields(metric)
	testenv.Eventually(r, metric, func() error {
		metrics := r.master.Metrics(r)
		if value := metrics.Sum(words[0], words[1:]...); metrics[words[0]] == nil || !holds(value) {
			return fmt.Errorf("it is absent or %v", value)
		}
		return nil
	})
}

func is(want float64) func(float64) bool { return func(v float64) bool { return v == want } }

func atLeast(least float64) func(float64) bool { return func(v float64) bool { return v >= least } }

func (r *rig) start(p *pod) { p.Manager = r.env.StartManager(r, r.proxy.Config, p.args...) }

func (r *rig) create(manifest string, args ...any) {
	r.Helper()
	object := testenv.Objects(r, "---\n"+fmt.Sprintf(manifest, args...))[0]
	object.SetNamespace("default")
	testenv.Must(r, r.env.Client.Create(r.Context(), object))
}

func (r *rig) submit(name, spec string) {
	r.Helper()
	r.create("{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func (r *rig) submitNote(name string) { r.submit(name, "components: "+fmt.Sprintf(note, name)) }

func (r *rig) startUp() {
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: "kubevela"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("another"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro())},
	}
	testenv.Must(r, r.env.Client.Create(r.Context(), lease))
	r.start(r.shard)
	r.observe("only the other shard runs", "MizzenDown", func() {})
	r.start(r.master)
	r.observe("another program holds the Lease", "MizzenNoLeader", func() { r.await("leader_election_master_status", is(0)) })
	r.env.Update(r, lease, func() { lease.Spec.HolderIdentity = new("") })
	r.await("mizzen_shard_live", is(2))
	r.await("cluster_isconnected", is(1))
}

func (r *rig) allIsWell() {
	r.observe("all is well", "", func() {
		r.submitNote("first")
		r.submit("web", "components: [{name: web, type: worker, properties: {image: web}}]")
		r.submit("approval", "components: [], workflow: {steps: [{name: approve, type: suspend}]}")
		r.env.SetDeploymentReady(r, "default", "web", true)
		r.await("application_phase_number phase=running", is(2))
		r.await("application_phase_number phase=workflowSuspending", is(1))
		r.await("mizzen_shard_waiting_applications", is(0))
		r.master.WaitIdle(r, 3)
	})
}

func (r *rig) troubleWithTheServer() {
	const notes = 6
	writingNotes := func(request testenv.Request) bool {
		return request.Resource == "configmaps" && request.Namespace == "default" && request.IsWrite()
	}
	held := r.proxy.Hold(r, writingNotes)
	r.observe("writes hang", "MizzenBacklog", func() {
		for i := range notes {
			r.submitNote(fmt.Sprint("note-", i))
		}
		held.WaitHits(r, notes)
		stuck := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "note-0"}}
		r.env.Update(r, stuck, func() { metav1.SetMetaDataLabel(&stuck.ObjectMeta, "edited", "true") })
		r.await("workqueue_depth controller=application", atLeast(1))
	})
	held.Lift()
	r.await("application_phase_number phase=running", is(2+notes))
	r.master.WaitIdle(r, 0)

	refused := r.proxy.Fail(r, http.StatusInternalServerError, writingNotes)
	r.observe("writes fail", "MizzenAPIRequestsFailing MizzenReconcilesFailing MizzenApplicationsHindered", func() {
		for i := range notes {
			testenv.Must(r, r.env.Client.Delete(r.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("note-", i)}}))
		}
		refused.WaitHits(r, 4*notes)
		r.await("mizzen_applications_hindered cause=repair", is(notes))
	})
	r.observe("deleted objects come back", "MizzenRepairsRepeating", func() {
		refused.Lift()
		r.await("mizzen_repairs_total", atLeast(notes))
		r.await("application_phase_number phase=running", is(2+notes))
	})
}

// releases leaves no Application behind, since the later episodes count them.
func (r *rig) releases() {
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "held"}}
	freeze := &extensions.DeliveryWindow{
		ObjectMeta: metav1.ObjectMeta{Name: "freeze"}, Spec: extensions.DeliveryWindowSpec{Type: extensions.WindowDeny, Until: "2100-01-01T00:00:00Z"},
	}
	r.submitNote(app.Name)
	r.env.WaitFor(r, app, "running", func() bool { return app.Status.Phase == v1beta1.PhaseRunning })
	testenv.Must(r, r.env.Client.Create(r.Context(), freeze))
	r.master.WaitLog(r, `window="freeze"`)
	r.observe("a window holds a release", "", func() {
		r.env.Update(r, app, func() { app.Spec.Components[0].Name = "renamed" })
		r.await("mizzen_applications_waiting cause=window", is(1))
	})
	r.observe("a window is overridden", "MizzenWindowOverridden", func() {
		r.env.UpdateStatus(r, app, func() {
			audit.Entry.Set(&app.Status, audit.Log{}.With(audit.Act{Claim: audit.Claim{Verb: audit.Overrode}.Stamp("ann", time.Now())}))
		})
		r.await("mizzen_acts_total verb=Overrode", is(1))
	})
	r.observe("a rollback holds", "MizzenRollbackHolds", func() {
		r.env.UpdateStatus(r, app, func() { repair.RequestInstant(app, "held-v1", nil, metav1.Now()) })
		r.await("mizzen_applications_rolled_back", is(1))
	})
	testenv.Must(r, errors.Join(r.env.Client.Delete(r.Context(), freeze), r.env.Client.Delete(r.Context(), app)))
	r.env.WaitGone(r, app)
}

func (r *rig) troubleWithApplications() {
	r.observe("a workload fails during an approval", "MizzenApplicationsUnhealthy", func() {
		r.submit("canary", `components: [{name: canary, type: worker, properties: {image: web}}],
			workflow: {steps: [{name: first, type: apply-component, properties: {component: canary}}, {name: approve, type: suspend}]}`)
		r.env.SetDeploymentReady(r, "default", "canary", true)
		r.await("application_phase_number phase=workflowSuspending", is(2))
		r.env.SetDeploymentReady(r, "default", "canary", false)
		r.await("mizzen_applications_unhealthy phase=workflowSuspending", is(1))
	})
	r.observe("Applications go wrong", "MizzenApplicationsFailed MizzenApplicationsUnhealthy MizzenApplicationsStuck", func() {
		r.submit("refused", "components: [{name: odd, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, data: {'no/key': x}}]}}]")
		r.submit("unready", "components: [{name: unready, type: worker, properties: {image: web}}]")
		r.env.SetDeploymentReady(r, "default", "web", false)
		for _, phase := range []string{"workflowFailed", "runningWorkflow", "unhealthy"} {
			r.await("application_phase_number phase="+phase, is(1))
		}
	})
	r.observe("a phase hides a problem", "MizzenApplicationsHindered", func() {
		r.await("mizzen_applications_hindered", is(0))
		r.submit("halted", "components: [], workflow: {mode: {steps: DAG}, steps: [{name: late, type: suspend, timeout: 1ms}, {name: approve, type: suspend}]}")
		r.await("mizzen_applications_hindered cause=failed_step", is(1))

		old, app := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "first"}}, &v1beta1.Application{}
		app.ObjectMeta = old.ObjectMeta
		r.env.Update(r, old, func() { old.Finalizers = []string{"example.com/hold"} })
		r.env.Update(r, app, func() { app.Spec.Components[0].Name = "second" })
		r.await("mizzen_applications_hindered cause=not_ready", is(1))
	})
}

func (r *rig) troubleOutside() {
	r.observe("other servers are down", "MizzenClusterUnreachable MizzenExtensionDown MizzenExternalResourceFailing", func() {
		down := testenv.NewProxy(r, r.env.Config)
		down.Drop(r, func(testenv.Request) bool { return true })
		testenv.Must(r, r.env.Client.Create(r.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: "edge", Labels: map[string]string{cluster.LabelCredentialType: cluster.CredentialToken}},
			Data:       map[string][]byte{cluster.KeyEndpoint: []byte(down.Config.Host), cluster.KeyCA: down.Config.CAData, cluster.KeyToken: []byte(down.Config.BearerToken)},
		}))
		r.create(`{apiVersion: extensions.mizzen.dev/v1alpha1, kind: RuntimeExtension, metadata: {name: freeze},
			spec: {clientConfig: {url: %q}, namespaceSelector: {matchLabels: {frozen: "true"}}}}`, down.Config.Host)
		r.create("{apiVersion: extensions.mizzen.dev/v1alpha1, kind: ExternalResource, metadata: {name: bucket}, spec: {providerRef: absent, parameters: {}}}")
		testenv.Eventually(r, "a gauge for the member", func() error {
			if count := len(r.master.Metrics(r)["cluster_isconnected"].GetMetric()); count != 2 {
				return fmt.Errorf("%d clusters have one", count)
			}
			return nil
		})
		r.await("mizzen_extension_discovered", is(0))
		r.await("mizzen_external_resource_ready", is(0))
	})
}

func (r *rig) troubleWithAShard() {
	r.observe("a shard restarts", "MizzenRestarting", func() {
		r.shard.Stop(r)
		r.start(r.shard)
	})
	r.observe("a shard is gone", "MizzenShardDown MizzenApplicationsWithoutShard", func() {
		r.shard.Stop(r)
		r.create(`{apiVersion: core.oam.dev/v1beta1, kind: Application, spec: {components: []}, metadata: {name: pinned,
			labels: {controller.core.oam.dev/scheduled-shard-id: shard-1}, annotations: {mizzen.dev/shard-pinned: "true"}}}`)
		r.await("mizzen_shard_live shard=shard-1", is(0))
		r.await("mizzen_shard_waiting_applications", is(1))
	})
}

func (r *rig) troubleWithATemplate() {
	r.observe("a template runs away", "MizzenTemplatesSlow", func() {
		r.create("%s", runaway)
		r.submit("runaway", "components: [{name: loop, type: runaway, properties: {'n': 2000}}]")
		r.await("mizzen_evaluations_slow", atLeast(1))
	})
}
