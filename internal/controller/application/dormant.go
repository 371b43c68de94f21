package application

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// dormant holds the Applications that were settled at the start, until their first reconcile or edit.
type dormant struct{ names sync.Map }

func (d *dormant) addIfSettled(app *v1beta1.Application) {
	if run := app.Status.Workflow; run == nil || !run.Finished || !app.DeletionTimestamp.IsZero() {
		return
	}
	if _, known := d.names.Swap(client.ObjectKeyFromObject(app), nil); !known {
		metrics.Dormant.Inc()
	}
}

func (d *dormant) remove(app types.NamespacedName) {
	if _, known := d.names.LoadAndDelete(app); known {
		metrics.Dormant.Dec()
	}
}

// postpones puts off the first look at a dormant Application until the watches have its objects. Thousands of those would
// otherwise keep the workers from edits, or read every object singly.
func (r *reconciler) postpones(app *v1beta1.Application) bool {
	key := client.ObjectKeyFromObject(app)
	_, isDormant := r.dormant.names.Load(key)
	if isDormant && r.deliverer.Cluster.Filling(app.Status.AppliedResources, func() { enqueue(r.queue, key, priorityResync) }) {
		return true
	}
	r.dormant.remove(key)
	return false
}
