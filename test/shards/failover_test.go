package shards

import (
	"flag"
	"fmt"
	"maps"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/test/testenv"
)

var applications = flag.Int("applications", 30, "how many Applications the test of the default timings spreads over three shards")

func TestADeadShardsApplicationsMoveWithTheDefaultTimings(t *testing.T) {
	t.Parallel()
	s := newScene(t, "--kube-api-qps=400", "--kube-api-burst=600") // as in the chart
	one, two, first := s.lead("s1"), s.lead("s2"), s.lead(master)
	s.waitMetric(first, 3, "mizzen_shard_live")
	names := s.createMany(*applications)
	places := s.hashed(names, master, "s1", "s2")
	s.waitSettled(places)
	checkObjects := s.remember(true)

	lose := func(p *process, signal syscall.Signal, left ...string) (moved int) {
		moved, places = countOf(places, p.id), s.hashed(names, left...)
		start := time.Now()
		p.Signal(s, signal)
		s.waitMarks("moved", places, func(marks shard.Assignment, place string) bool { return marks.Shard == place })
		labelled := time.Since(start)
		s.waitOwned(places)
		s.Logf("%s: %d Applications had moved after %s, and been claimed after %s", signal, moved, labelled.Round(time.Millisecond), time.Since(start).Round(time.Millisecond))
		return moved
	}
	moved := lose(two, syscall.SIGTERM, master, "s1")
	var victim string
	for name, place := range places {
		if place == "s1" {
			victim = name
		}
	}
	moved += lose(one, syscall.SIGKILL, master)
	s.waitSettled(places)
	first.WaitIdle(s, 1)
	checkObjects(s)

	s.must(s.edit(victim, "after the move"))
	s.waitSettled(places)
	s.waitEvent(victim, "Moved", "Moved to shard master: shard s1 is dead")
	s.waitMetric(first, moved, "mizzen_shard_moves_total", "reason=dead")
	s.waitMetric(first, len(names), "mizzen_shard_applications", "shard=master")
	s.waitMetric(first, 1, "mizzen_shard_live")
	s.audit()
}

func TestWhatMovesAndWhatStays(t *testing.T) {
	t.Parallel()
	s := newScene(t, brisk...)
	one, first := s.lead("s1"), s.lead(master)
	stopVelaCore := s.playVelaCore("old")
	s.waitMetric(first, 3, "mizzen_shard_live")
	names := s.createMany(16)
	byHand := map[string]string{"hand": "s1", "pinned": "s1", "paused": "s1", "deleted": "s1"}
	s.create("hand", in("s1"))
	s.create("pinned", in("s1"), pinned)
	s.create("paused", in("s1"))
	doomed := s.create("deleted", in("s1"))
	s.create("theirs", in("old"))
	s.create("astray", in("nowhere"))
	s.waitSettled(s.hashed(names, master, "s1"))
	s.waitSettled(byHand)
	stays := func(s *scene, places map[string]string) {
		s.Helper()
		for name, place := range places {
			if marks := shard.AssignmentOf(s.read(name)); marks.Shard != place || marks.Move != "" {
				s.Errorf("%s has %+v, want it left in %s", name, marks, place)
			}
		}
	}

	s.step("a rolling update moves nothing, and reads no records", func(s *scene) {
		successor := s.launch("s1")
		scheduled := first.proxy.Record()
		one.Stop(s)
		one = successor
		one.waitLeading(s)
		one.WaitIdle(s, len(byHand))
		s.none("the master wrote", scheduled().Filter(writing("applications")))
		s.none("the successor asked", one.proxy.Requests().Filter(func(r testenv.Request) bool { return applicationOf(r) != "" || listsRecords(r) }))
	})
	s.step("a master whose watch of Leases is stuck takes nothing", func(s *scene) {
		scheduled := first.proxy.Record()
		first.proxy.Stall(s, func(r testenv.Request) bool { return r.Resource == "leases" && r.IsWatch() })
		first.proxy.Before(s, func(r testenv.Request) bool { return r.Name == "kubevela-s1" }, func(testenv.Request) {}).WaitHits(s, 1)
		s.waitMetric(first, 1, "mizzen_shard_live", "shard=s1")
		s.none("the master wrote", scheduled().Filter(writing("applications")))
	})
	s.step("a new shard takes only its share of what Mizzen placed", func(s *scene) {
		s.lead("s2")
		s.waitSettled(s.hashed(names, master, "s1", "s2"))
		stays(s, byHand)
		stays(s, map[string]string{"theirs": "old", "astray": "nowhere"})
		s.waitEvent("astray", "Stranded", "has no Lease")
	})
	s.step("a dead shard keeps what is pinned or paused", func(s *scene) {
		s.label("paused", oam.LabelPause, "true")
		one.Kill()
		stopVelaCore()
		s.must(env.Client.Delete(s.Context(), doomed))
		s.waitSettled(s.hashed(append(names, "hand", "theirs"), master, "s2"))
		env.WaitGone(s, doomed, &corev1.ConfigMap{ObjectMeta: s.meta("deleted")})
		s.waitEvent("pinned", "Stranded", "it is pinned")
		stays(s, map[string]string{"pinned": "s1", "paused": "s1", "astray": "nowhere"})
		s.waitMetric(first, 2, "mizzen_shard_waiting_applications")
	})
	s.step("until the pause ends, or the label is changed by hand", func(s *scene) {
		s.label("paused", oam.LabelPause, "false")
		s.label("pinned", oam.LabelShard, "s2")
		places := map[string]string{"pinned": "s2"}
		maps.Copy(places, s.hashed([]string{"paused"}, master, "s2"))
		s.waitSettled(places)
	})
	s.step("a dead shard whose Lease is deleted is forgotten", func(s *scene) {
		s.must(env.Client.Delete(s.Context(), &coordinationv1.Lease{ObjectMeta: s.meta("kubevela-old")}))
		testenv.Eventually(s, "its gauge to go", func() error {
			if series := first.Metrics(s)["mizzen_shard_live"].GetMetric(); len(series) != 3 {
				return fmt.Errorf("there are %v", series)
			}
			return nil
		})
		s.create("unleased", in("old"))
		s.waitEvent("unleased", "Stranded", "has no Lease")
	})
	s.audit()
}

func TestTheFenceCoversMemberClusters(t *testing.T) {
	t.Parallel()
	s := newScene(t, append(brisk, "--enable-cluster-gateway", "--controller-client-mutating-request-timeout=1m")...)
	s.hidden = []string{"applications"}
	s.must(env.InstallDefinitions(s.Context(), s.namespace))
	member := testenv.NewProxy(t, env.Config) // the same API server by another way
	secret := &corev1.Secret{ObjectMeta: s.meta("east"), Data: map[string][]byte{
		cluster.KeyEndpoint: []byte(member.Config.Host), cluster.KeyCA: member.Config.CAData, cluster.KeyToken: []byte(member.Config.BearerToken),
	}}
	secret.Labels[cluster.LabelCredentialType] = cluster.CredentialToken
	s.must(env.Client.Create(s.Context(), secret))
	paused, standby := s.lead("s1"), s.launch("s1")

	places := map[string]string{}
	for i := range 4 {
		places[s.create(fmt.Sprint("far", i), in("s1"), func(app *v1beta1.Application) {
			app.Spec.Policies = []v1beta1.ApplicationPolicy{{Name: "east", Type: "topology", Properties: &runtime.RawExtension{Raw: []byte(`{"clusters":["east"]}`)}}}
		}).Name] = "s1"
	}
	s.waitSettled(places)
	s.none("a shard did the master's work on members", paused.proxy.Requests().Filter(writing("secrets")))
	held := member.Hold(s, testenv.Request.IsWrite)
	for name := range places {
		s.must(s.edit(name, "second"))
	}
	held.WaitHits(s, len(places))
	paused.Signal(s, syscall.SIGSTOP)
	held.Lift()
	standby.waitLeading(s)
	s.waitSettled(places)
	standby.WaitIdle(s, len(places))

	toMember, toControlPlane := member.Record(), paused.proxy.Record()
	s.resumeToExit(paused)
	s.none("it wrote", append(toMember(), toControlPlane()...).Filter(testenv.Request.IsWrite))
}
