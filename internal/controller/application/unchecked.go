package application

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/process/fair"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// unchecked holds the Applications that were settled at the start, until their first reconcile or edit.
type unchecked struct{ names sync.Map }

func (d *unchecked) addIfSettled(app *v1beta1.Application) {
	if run := app.Status.Workflow; run == nil || !run.Finished || !app.DeletionTimestamp.IsZero() {
		return
	}
	if _, known := d.names.Swap(client.ObjectKeyFromObject(app), nil); !known {
		metrics.UncheckedApplications.Inc()
	}
}

func (d *unchecked) remove(app types.NamespacedName) {
	if _, known := d.names.LoadAndDelete(app); known {
		metrics.UncheckedApplications.Dec()
	}
}

// deferUntilCachesSync puts off the first look at an unchecked Application until the watches have its objects. Thousands of those would
// otherwise keep the workers from edits, or read every object singly.
func (r *reconciler) deferUntilCachesSync(app *v1beta1.Application) bool {
	key := client.ObjectKeyFromObject(app)
	_, isUnchecked := r.unchecked.names.Load(key)
	if isUnchecked && r.deliverer.Cluster.NotifyWhenSynced(app.Status.AppliedResources, func() { r.enqueue(key, fair.PriorityResync) }) {
		return true
	}
	r.unchecked.remove(key)
	return false
}
