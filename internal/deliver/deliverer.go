// Package deliver acts on what the plan packages decide: it renders, records and applies an Application's objects, checks
// their health, repairs them and removes them. The controller decides when.
package deliver

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/record"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/companion"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/limits"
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
	Checker                 *health.Checker
	Trackers                *tracker.Store
	Events                  record.EventRecorder
	Key                     *encryption.Key
	// Copier reads a source of ref-objects again if its stored copy is lost.
	Copier catalog.Copier
	// DefaultUser, if set, is the identity of Applications that name none.
	DefaultUser string
	// IgnoreUsernames is set where admission records groups alone.
	IgnoreUsernames bool
	// Concurrency is how many objects one Application writes at once.
	Concurrency int
	Limits      limits.Limits
}

// Setup is what a delivery gets from its reconcile.
type Setup struct {
	Trackers *tracker.Set
	// Checks stand, in this order, between rendering and applying.
	Checks        []Check
	OperatorState OperatorState
	Waits         *Waits
	// Diagnose lets a health check look at the pods of an unhealthy workload.
	Diagnose bool
}

// Delivery brings the cluster to one target, during one reconcile. It is not safe for concurrent use.
type Delivery struct {
	Target   *revision.Target
	Client   *Client
	Recorder *Recorder

	shared     *Deliverer
	setup      Setup
	trackers   *tracker.Set
	companions *companion.Store
	renderer   *renderer
	health     *healthChecker
	// absent holds the tracked clusters that were no members when the reconcile began. No step has been able to choose them.
	absent sets.Set[string]
	// reinstalls says that an instant rollback renders its revision again. Helm releases then go back too, with no hook and no wait.
	reinstalls bool
	// inventory is the last result of Inventory.
	inventory *inventory.Inventory
}

// Open returns the delivery of a target.
func (d *Deliverer) Open(target *revision.Target, setup Setup) *Delivery {
	absent := sets.New[string]()
	for _, t := range setup.Trackers.All() {
		for name := range inventory.ClustersOf(t.Entries) {
			if !d.Cluster.Fleet().Has(name) {
				absent.Insert(name)
			}
		}
	}
	first := &Delivery{
		Client: &Client{shared: d, app: target.App, waits: setup.Waits}, shared: d, setup: setup, trackers: setup.Trackers,
		companions: d.Companions(target.App), absent: absent,
	}
	return first.For(target)
}

// Companions returns the store of an Application's secret records.
func (d *Deliverer) Companions(app *v1beta1.Application) *companion.Store {
	return &companion.Store{App: app, Cluster: d.Cluster, Applier: d.Applier, Key: d.Key}
}

// For returns the delivery of another target in the same reconcile.
func (d *Delivery) For(target *revision.Target) *Delivery {
	next := *d
	next.Target, next.inventory = target, nil
	next.Recorder, next.renderer, next.health = &Recorder{d: &next}, &renderer{d: &next}, &healthChecker{d: &next}
	return &next
}

// Inventory returns what the trackers list now.
func (d *Delivery) Inventory() *inventory.Inventory {
	if d.inventory == nil || !slices.Equal(d.inventory.All, d.trackers.All()) {
		d.inventory = inventory.New(d.Target, d.trackers.All())
	}
	return d.inventory
}

// Key returns the controller's key.
func (d *Delivery) Key() *encryption.Key { return d.shared.Key }

func (d *Delivery) eventf(eventType, reason, format string, args ...any) {
	d.shared.Events.Eventf(d.Target.App, eventType, reason, format, args...)
}
