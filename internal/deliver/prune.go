package deliver

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// Prune removes what only earlier runs wanted, and then their trackers. Before any object goes, confirm must show that
// the Application is still as this delivery saw it, and the trackers are read again from the server.
func (d *Delivery) Prune(ctx context.Context, scope prune.Scope, confirm func(context.Context) error) (Remaining, error) {
	if scope == prune.Nothing || len(d.Inventory().Superseded()) == 0 {
		return Remaining{}, nil
	}
	if prune.RemovesAny(d.Inventory(), scope) {
		if err := prune.CheckPolicies(d.Target.ProtectingRules()...); err != nil {
			return Remaining{}, err
		}
		if err := confirm(ctx); err != nil {
			return Remaining{}, err
		}
		if err := d.trackers.Reload(ctx); err != nil {
			return Remaining{}, err
		}
	}
	if len(d.Recorder.untracked()) > 0 {
		return Remaining{}, errors.New("the trackers of earlier runs are kept, because that of the current run is missing or incomplete")
	}
	if err := d.Recorder.updateRoot(ctx, scope == prune.Everything); err != nil {
		return Remaining{}, err
	}
	unwanted, _ := prune.Unwanted(d.Inventory(), scope)
	if err := d.Recorder.recordAbsent(ctx, d.Inventory().AbsentClusters(), unwanted); err != nil {
		return Remaining{}, err
	}
	stateful := sets.New[live.Key]()
	for _, entry := range unwanted {
		has, err := d.setup.OperatorState.HasUnmovedState(ctx, inventory.KeyOf(entry))
		if err != nil {
			return Remaining{}, err
		}
		if has {
			stateful.Insert(inventory.KeyOf(entry))
		}
	}
	return d.remove(ctx, prune.AfterRun(d.Inventory(), scope, stateful))
}

// RemoveAll removes everything that a deleted Application has applied, and then its trackers, which must be fresh from the server.
// orphan releases the objects instead of deleting them.
func (d *Delivery) RemoveAll(ctx context.Context, orphan bool) (Remaining, error) {
	if err := d.Recorder.ForgetAbandoned(ctx); err != nil {
		return Remaining{}, err
	}
	var listed []inventory.Entry
	if !tenancy.IsMaintenance(ctx) { // a tenant can list any object in status
		listed = d.trackers.ListedInStatus()
	}
	plan, err := prune.OnDeletion(d.Inventory(), listed, orphan)
	if err != nil {
		return Remaining{}, err
	}
	return d.remove(ctx, plan)
}
