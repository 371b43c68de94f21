package shards

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/test/testenv"
)

// listsRecords matches a read of one Application's trackers or revisions.
func listsRecords(r testenv.Request) bool {
	return r.Verb == "list" && on("applicationrevisions", "resourcetrackers")(r) && strings.Contains(r.Query.Get("labelSelector"), oam.LabelAppName+"=")
}

// costOfCreating returns the requests that a process makes for a new Application.
func (s *scene) costOfCreating(p *process, name string) (cost []string) {
	s.Helper()
	p.WaitIdle(s, 1)
	requests := p.proxy.Record()
	app := s.create(name, in(p.id))
	env.WaitFor(s, app, "it to run", func() bool { return app.Status.Phase == v1beta1.PhaseRunning })
	p.WaitIdle(s, 1)
	for _, r := range requests().Filter(func(r testenv.Request) bool { return applicationOf(r) != "" || listsRecords(r) }) {
		cost = append(cost, r.Verb+" "+r.Resource)
	}
	return cost
}

func TestTurningShardingOnOverExistingApplications(t *testing.T) {
	t.Parallel()
	s := newScene(t, brisk...)
	whole := s.launch("", "--enable-leader-election")
	names := s.createMany(12)
	unassigned := s.hashed(names)
	s.waitSettled(unassigned)
	for _, name := range names {
		s.must(s.edit(name, "second"))
	}
	s.waitSettled(unassigned)
	unshardedCost := s.costOfCreating(whole, "plain")
	checkObjects, records := s.remember(true), len(s.records())

	// As in a rolling update, all stand by until the old leader has gone.
	one, first := s.launch("s1"), s.launch(master)
	held := first.proxy.Hold(s, func(r testenv.Request) bool { return r.Resource == "applicationrevisions" && relabels(r) })
	s.none("the standby wrote", first.proxy.Requests().Filter(testenv.Request.IsWrite))
	one.WaitLog(s, awaitsRivals)
	whole.Stop(s)
	one.waitLeading(s)

	s.step("the Application is labelled last, and another master goes on from there", func(s *scene) {
		held.WaitHits(s, 4)
		second := s.launch(master)
		first.Kill()
		s.waitMarks("left as they were", unassigned, func(marks shard.Assignment, _ string) bool { return marks.Shard == "" })
		s.waitSettled(s.hashed(append(names, "plain"), master, "s1"))
		s.waitEvent(names[0], "Moved", "it had none")
		one.WaitIdle(s, 1)
		second.WaitIdle(s, 1)
		checkObjects(s)
		if len(s.records()) != records {
			s.Errorf("there were %d trackers and revisions, and are %d", records, len(s.records()))
		}
	})
	s.step("a new Application costs a shard what it costs without shards", func(s *scene) {
		if cost := s.costOfCreating(one, "fresh"); !slices.Equal(cost, unshardedCost) {
			s.Errorf("it costs %q, and cost %q", cost, unshardedCost)
		}
	})
	s.step("they can be edited and deleted", func(s *scene) {
		for _, name := range names {
			s.must(s.edit(name, "third"))
		}
		s.waitSettled(s.hashed(names, master, "s1"))
		app := s.read(names[0])
		s.must(env.Client.Delete(s.Context(), app))
		env.WaitGone(s, app, &corev1.ConfigMap{ObjectMeta: s.meta(app.Name)})
		for _, record := range s.records() {
			if record.Labels[oam.LabelAppName] == app.Name {
				s.Errorf("%s is left", record.Name)
			}
		}
	})
}

func TestMovingByHandNeedsNoMaster(t *testing.T) {
	t.Parallel()
	s := newScene(t, append(brisk, "--controller-client-mutating-request-timeout=1m")...)
	one, two := s.lead("s1"), s.lead("s2")
	at := func(name, id string) map[string]string { return map[string]string{name: id} }
	for _, name := range []string{"busy", "lagging", "torn", "early"} {
		s.create(name, in("s1"))
		s.waitSettled(at(name, "s1"))
	}
	s.create("resident", in("s2")) // so that the watch of ConfigMaps has passed the others by
	s.waitSettled(at("resident", "s2"))
	checkObjects := s.remember(false)

	s.step("the new shard waits for the pass in flight", func(s *scene) {
		held := one.proxy.Hold(s, writing("configmaps"))
		s.must(s.edit("busy", "second"))
		held.WaitHits(s, 1)
		two.WaitIdle(s, 1)
		passes, requests := two.Metrics(s).Reconciles(), two.proxy.Record()
		s.label("busy", oam.LabelShard, "s2")
		two.WaitIdle(s, passes+1)
		s.none("it did not wait", requests().Filter(about("busy")))
		held.Lift()
		s.waitSettled(at("busy", "s2"))
		s.waitEvent("busy", "Moved", "its label was changed from s1")
	})
	s.step("it takes nothing for lost while its caches lag, and then repairs from its watch", func(s *scene) {
		stalled := two.proxy.Stall(s, func(r testenv.Request) bool { return r.IsWatch() && on("applicationrevisions", "resourcetrackers")(r) })
		requests := two.proxy.Record()
		s.label("lagging", oam.LabelShard, "s2")
		s.waitSettled(at("lagging", "s2"))
		two.WaitIdle(s, 1)
		stalled.Lift()
		s.none("it wrote", requests().Filter(about("lagging"), writing("configmaps", "applicationrevisions", "resourcetrackers")))

		old, object := one.proxy.Record(), &corev1.ConfigMap{ObjectMeta: s.meta("lagging")}
		env.Update(s, object, func() { object.Data["text"] = "drifted" })
		s.waitSettled(at("lagging", "s2"))
		s.none("the old shard still cares", old().Filter(about("lagging")))
		if reads := requests().Filter(about("lagging"), on("configmaps"), func(r testenv.Request) bool { return r.Verb == "get" }); len(reads) != 1 {
			s.Errorf("the object should have been read once:\n%s", reads)
		}
	})
	s.step("a hand-over that is cut short goes on after a restart", func(s *scene) {
		failing := one.proxy.Fail(s, http.StatusServiceUnavailable, writing("applicationrevisions"))
		s.label("torn", oam.LabelShard, "s2")
		failing.WaitHits(s, 1)
		one.Stop(s)
		one = s.lead("s1")
		s.waitSettled(at("torn", "s2"))
	})
	s.step("records that are relabelled ahead of the Application are not taken for lost", func(s *scene) {
		requests := one.proxy.Record()
		for _, record := range s.records() {
			if record.Labels[oam.LabelAppName] == "early" {
				kind := map[bool]string{true: "ResourceTracker", false: "ApplicationRevision"}[record.Namespace == ""]
				record.SetGroupVersionKind(v1beta1.GroupVersion.WithKind(kind))
				s.must(shard.Records{&record}.Relabel(s.Context(), env.Client, "s2"))
			}
		}
		s.waitSettled(at("early", "s1"))
		s.label("early", oam.LabelShard, "s2")
		s.waitSettled(at("early", "s2"))
		s.none("it made them again", requests().Filter(about("early"), func(r testenv.Request) bool {
			return r.Verb == "create" && r.Code != http.StatusConflict // a revision's name is all that protects it
		}))
	})
	checkObjects(s)
	s.audit()

	s.step("a step can query an Application of another shard", func(s *scene) {
		definition := &v1beta1.WorkflowStepDefinition{ObjectMeta: s.meta("count")}
		definition.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: `
import ("vela/builtin", "vela/query")
found: query.#ListAppliedResources & {$params: app: {name: "resident", namespace: context.namespace}}
say: builtin.#Message & {$params: message: "objects: \(len(found.$returns.list))"}`}}
		s.must(env.Client.Create(s.Context(), definition))
		app := s.create("curious", in("s1"), func(app *v1beta1.Application) {
			s.must(json.Unmarshal([]byte(`{"workflow":{"steps":[{"name":"count","type":"count"}]}}`), &app.Spec))
		})
		env.WaitFor(s, app, "it to run", func() bool { return app.Status.Phase == v1beta1.PhaseRunning })
		if said := app.Status.Workflow.Steps[0].Message; said != "objects: 1" {
			s.Errorf("the step says %q", said)
		}
	})
	s.step("an object is shared across shards", func(s *scene) {
		var sharers []*v1beta1.Application
		for i, id := range []string{"s1", "s2"} {
			app := s.create(fmt.Sprint("sharer", i), in(id), func(app *v1beta1.Application) {
				app.Spec.Components[0].Name = "common"
				app.Spec.Policies = []v1beta1.ApplicationPolicy{{Name: "share", Type: "shared-resource", Properties: &runtime.RawExtension{
					Raw: []byte(`{"rules":[{"selector":{"resourceTypes":["ConfigMap"]}}]}`),
				}}}
			})
			s.waitSettled(at(app.Name, id))
			sharers = append(sharers, app)
		}
		checkObjects, object := s.remember(false), &corev1.ConfigMap{ObjectMeta: s.meta("common")}
		s.must(env.Client.Delete(s.Context(), sharers[0]))
		env.WaitGone(s, sharers[0])
		env.Update(s, object, func() { object.Data["text"] = "drifted" })
		s.waitSettled(at(sharers[1].Name, "s2"))
		checkObjects(s)
		s.must(env.Client.Delete(s.Context(), sharers[1]))
		env.WaitGone(s, sharers[1], object)
	})
}
