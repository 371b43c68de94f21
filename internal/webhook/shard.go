package webhook

import (
	"maps"

	k8slabels "k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/shard"
)

// markShard gives a new Application its shard, and puts back the shard keys that an update drops by replacing all metadata. It
// changes the request's object too, so that later patches are computed from the result.
func (a *admitter) markShard(r applicationRequest, v *result) {
	app := r.object
	labels, annotations := map[string]string{}, map[string]string{}
	// One that is created with finalizers is restored from a backup, and the scheduler must bring its records along.
	isBrandNew := r.old == nil && app.Name != "" && len(app.Finalizers) == 0
	switch now := shard.AssignmentOf(app); {
	case isBrandNew && now.Shard == "" && a.Place != nil:
		if id := a.Place(client.ObjectKeyFromObject(app)); id != "" {
			labels[oam.LabelShard], annotations[oam.AnnotationShardPlaced] = id, id
		}
	case r.old != nil && a.Sharded:
		before := shard.AssignmentOf(r.old)
		_, hadOwner := r.old.Labels[oam.LabelShardOwner]
		_, hasOwner := app.Labels[oam.LabelShardOwner] // Mizzen empties this label, and never removes it
		lostShard, lostOwner := a.Place != nil && now.Shard == "" && before.Shard != "", hadOwner && !hasOwner
		if lostShard {
			labels[oam.LabelShard] = before.Shard
		}
		if lostShard && before.Placed {
			annotations[oam.AnnotationShardPlaced] = before.Shard
		}
		if lostOwner && before.Owner != "" {
			labels[oam.LabelShardOwner] = before.Owner
		}
		if (lostShard || lostOwner) && before.Move != "" {
			annotations[oam.AnnotationShardMove] = before.Move
		}
	}
	app.Labels, app.Annotations = v.addMetadata("labels", app.Labels, labels), v.addMetadata("annotations", app.Annotations, annotations)
}

func sameButForBookkeeping(a, b map[string]string) bool {
	return maps.Equal(oam.WithoutBookkeeping(a), oam.WithoutBookkeeping(b))
}

// addMetadata is setMetadata for values that are not empty, and returns the section as it will be.
func (v *result) addMetadata(section string, held, more map[string]string) map[string]string {
	if len(more) == 0 {
		return held
	}
	v.setMetadata(section, held, more)
	return k8slabels.Merge(held, more)
}
