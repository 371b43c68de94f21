package manager

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestAStandbyIsReadyWritesNothingAndTakesOverAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// Only a release can pass this Lease on within the test.
	flags := s.electing("--leader-election-lease-duration=1h")
	leader := s.start(t, flags...)
	lease := s.waitLeader(t, "kubevela")
	first := holder(lease)
	if seconds := *lease.Spec.LeaseDurationSeconds; seconds != 3600 {
		t.Errorf("the Lease lasts %d s", seconds)
	}

	own := testenv.NewProxy(t, s.Config)
	standby := env.StartManager(t, own.Config, flags...)
	for _, resource := range strings.Fields("applications applicationrevisions resourcetrackers componentdefinitions traitdefinitions workloaddefinitions") {
		if len(own.Requests().Filter(on(resource))) == 0 {
			t.Errorf("the standby is ready with no cache of %s", resource)
		}
	}
	waitRunning(t, s.createApp(t, "before"))
	if writes := own.Requests().Filter(testenv.Request.IsWrite); len(writes) > 0 {
		t.Errorf("the standby wrote:\n%s", writes)
	}

	leader.Stop(t)
	lacks(t, leader.Log(t), "leader election lost")
	env.WaitFor(t, lease, "the standby to lead", func() bool { return holder(lease) != "" && holder(lease) != first })
	waitRunning(t, s.createApp(t, "after"))
	standby.Stop(t)
}

func TestItStandsByWhileVelaCoreHoldsTheLease(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lease := &coordinationv1.Lease{ObjectMeta: s.meta("kubevela"), Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("vela-core"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro()),
	}}
	testenv.Must(t, env.Client.Create(t.Context(), lease))
	app := s.createApp(t, "note")
	looks := s.Before(t, on("leases"), func(testenv.Request) {})
	s.start(t, s.electing()...)
	looks.WaitHits(t, 3)
	if writes := s.Requests().Filter(testenv.Request.IsWrite); len(writes) > 0 {
		t.Errorf("it wrote:\n%s", writes)
	}
	// vela-core does not release the Lease, which has to run out.
	env.Update(t, lease, func() { lease.Spec.LeaseDurationSeconds = new(int32(1)) })
	waitRunning(t, app)
}

func TestALeaderThatCannotRenewExits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, s.electing("--leader-election-renew-deadline=2s")...)
	s.waitLeader(t, "kubevela")
	s.Fail(t, http.StatusServiceUnavailable, on("leases"))
	fails(t, m, `"Exiting" err="leader election lost"`)
	// Reconciles may have been running, and trying would have kept them so for longer.
	lacks(t, m.Log(t), "release")
}

func TestAStandbyThatStopsLeavesTheLeaseAloneAndLogsNoError(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start(t, s.electing()...)
	s.waitLeader(t, "kubevela")
	own := testenv.NewProxy(t, s.Config)
	standby := env.StartManager(t, own.Config, s.electing()...)
	standby.Stop(t)
	if writes := own.Requests().Filter(testenv.Request.IsWrite); len(writes) > 0 {
		t.Errorf("the standby wrote:\n%s", writes)
	}
	lacks(t, standby.Log(t), "leader election lost")
}

func TestSIGTERMLetsAReconcileFinishBeforeTheLeaseIsReleased(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, s.electing("--reconcile-termination-graceful-period=1m", "--controller-client-mutating-request-timeout=1m")...)
	held := s.Hold(t, writing("configmaps"))
	app := s.createApp(t, "note")
	held.WaitHits(t, 1)

	m.Signal(t, syscall.SIGTERM)
	contains(t, waitAnswer(t, m.HealthAddr, "/readyz", http.StatusInternalServerError), "[-]shutdown")
	s.Before(t, writing("leases"), func(testenv.Request) {}).WaitHits(t, 3)
	lease := s.waitLeader(t, "kubevela")

	held.Lift()
	testenv.Must(t, m.Wait(t))
	waitRunning(t, app)
	env.WaitFor(t, lease, "the Lease to be released", func() bool { return holder(lease) == "" })
}

func TestAReconcileThatOutlastsTheGracefulPeriodIsCutShort(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, s.electing("--reconcile-termination-graceful-period=200ms", "--controller-client-mutating-request-timeout=1h")...)
	held := s.Hold(t, writing("configmaps"))
	s.createApp(t, "note")
	held.WaitHits(t, 1)
	lease := s.waitLeader(t, "kubevela")
	m.Stop(t)
	env.WaitFor(t, lease, "the Lease to be released", func() bool { return holder(lease) == "" })
}

func TestAShardHasItsOwnLeaseAndSeesOnlyItsShare(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	inShard := func(id string) func(*v1beta1.Application) {
		return func(app *v1beta1.Application) { app.Labels[oam.LabelShard] = id }
	}
	others := []*v1beta1.Application{s.createApp(t, "unlabelled"), s.createApp(t, "elsewhere", inShard("master"))}
	// Only the master serves admission, so this shard must not wait for the certificate that it lacks.
	m := s.start(t, s.electing(append(newAdmission(t).flags(), "--enable-sharding", "--shard-id=s1")...)...)
	s.waitLeader(t, "kubevela-s1")
	waitRunning(t, s.createApp(t, "ours", inShard("s1")))
	m.WaitIdle(t, 1)

	for _, app := range others {
		testenv.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(app), app))
		if app.Status.Phase != "" || len(app.Finalizers) > 0 {
			t.Errorf("%s was handled", app.Name)
		}
	}
	for resource, wantFiltered := range map[string]bool{"applications": true, "applicationrevisions": true, "resourcetrackers": true, "componentdefinitions": false} {
		watch := s.Requests().Filter(on(resource), testenv.Request.IsWatch)[0]
		if selector := watch.Query.Get("labelSelector"); (selector == oam.LabelShard+"=s1") != wantFiltered {
			t.Errorf("%s are watched with the selector %q", resource, selector)
		}
	}
	for _, list := range []client.ObjectList{&v1beta1.ApplicationRevisionList{}, &v1beta1.ResourceTrackerList{}} {
		stored := &metav1.PartialObjectMetadataList{}
		kind, err := env.Client.GroupVersionKindFor(list)
		testenv.Must(t, err)
		stored.SetGroupVersionKind(kind)
		testenv.Must(t, env.Client.List(t.Context(), stored, client.MatchingLabels{oam.LabelAppName: "ours", oam.LabelShard: "s1"}))
		if len(stored.Items) == 0 {
			t.Errorf("nothing in %s has the shard's label, so the shard cannot see what it stored", kind.Kind)
		}
	}
}
