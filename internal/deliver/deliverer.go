// Package deliver takes an Application's components to a cluster and keeps them there: it renders, records, applies,
// judges health, repairs and sweeps. It does not decide when; the controller does.
package deliver

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/tools/record"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/internal/store/encryption"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Deliverer holds what the deliveries of all Applications share.
type Deliverer struct {
	Cluster *objcache.Cluster
	Applier *apply.Applier
	// TrialRenderer makes none of the calls that templates ask for.
	Renderer, TrialRenderer *render.Renderer

	Checker  *health.Checker
	Trackers *tracker.Store
	Events   record.EventRecorder
	Key      *encryption.Key
	// Copier reads a source of ref-objects again if its stored copy is lost.
	Copier catalog.Copier

	// DefaultUser, if set, is the identity of Applications that name none.
	DefaultUser string
	// SingleStage applies all of a component's objects together, whatever their traits' stages.
	SingleStage bool
	// RefuseUnknown and RefuseMissing make such properties fail a run.
	RefuseUnknown, RefuseMissing bool
	// Concurrency is how many objects one Application writes at once.
	Concurrency int
	// MaxObjects and MaxBytes limit what one Application renders.
	MaxObjects int
	MaxBytes   int64
}

// Delivery is the work on one Application during one reconcile. It is not safe for concurrent use.
type Delivery struct {
	// App is the Application as the cluster has it.
	App    *v1beta1.Application
	Ledger *tracker.Ledger
	// Gate is needed for all that applies or repairs.
	Gate Gate
	Run  tracker.Run
	// Revision is that of Run. It is nil if there is none or it cannot be read; only Repair and TearDown work then.
	Revision *revision.Revision
	// Unwatched is set once a read could not be served by a watch, so that no event will tell of a change.
	Unwatched bool
	// Slow, if set, is closed when an evaluation that went on in the background has ended.
	Slow <-chan struct{}
	// Awaited holds the objects of others that something waits for, with the versions that were seen.
	Awaited map[live.Interest]string
	// Parallelism, if set, lowers how many objects are written at once.
	Parallelism int
	// Diagnose lets Health look at the pods of an unhealthy workload. Undiagnosed is set once it would have.
	Diagnose, Undiagnosed bool

	shared    *Deliverer
	rendered  map[string]render.Result
	diagnoses int
	// refused says why the server has not taken the objects of a unit's PostDispatch traits.
	refused map[Site]string
	book    rulebook
	// absent holds the tracked clusters that were no members when the delivery began.
	absent sets.Set[string]
	// restoring is set while lost records are written again, and turnedBack after a rollback.
	restoring, turnedBack bool
	// The rest is derived from the ledger and the cluster, and dropped at each write.
	sites   []Site
	bySite  map[Site][]v1beta1.ManagedResource
	unnoted map[string][]Site
	judged  map[Site]Verdict
}

// Open starts a delivery from the cached trackers.
func (d *Deliverer) Open(ctx context.Context, app *v1beta1.Application, gate Gate) (*Delivery, error) {
	ledger, err := d.Trackers.Load(ctx, app)
	delivery := &Delivery{App: app, Ledger: ledger, Gate: gate, shared: d}
	if err == nil {
		delivery.noteAbsent()
	}
	return delivery, err
}

// ClusterVersion returns the version of the control plane.
func (d *Delivery) ClusterVersion() (version.Info, error) { return d.shared.Cluster.Version("") }

func (d *Delivery) owner() types.NamespacedName {
	return types.NamespacedName{Namespace: d.App.Namespace, Name: d.App.Name}
}

func (d *Delivery) forgetDerived() { d.bySite, d.unnoted, d.judged = nil, nil, nil }

// AsApplication gives requests the identity that the Application's annotations name, if they name one.
// It is for delivered objects only; the controller keeps its records as itself.
func (d *Delivery) AsApplication(ctx context.Context) context.Context {
	if cluster.TenantOf(ctx) != nil {
		return cluster.AsTenant(ctx)
	}
	identity := tenancy.Named(&d.App.ObjectMeta)
	if identity.Name = cmp.Or(identity.Name, d.shared.DefaultUser); identity.Name == "" {
		return ctx
	}
	return request.WithUser(ctx, identity)
}

// read returns a delivered object, or nil if the server says that there is none.
func (d *Delivery) read(ctx context.Context, ref live.Ref) (*live.Object, error) {
	if object, _ := d.shared.Cluster.Peek(ctx, ref); object != nil {
		return object, nil
	}
	d.Unwatched = true
	object, err := d.shared.Cluster.Fetch(d.AsApplication(ctx), ref)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}
