package oam

import "maps"

// Keys on an Application that go with LabelShard.
const (
	// LabelShardOwner names the shard that may be reconciling the Application. It is empty once that shard has handed it over.
	LabelShardOwner = "mizzen.dev/shard-owner"
	// AnnotationShardPlaced equals LabelShard unless that was set by hand.
	AnnotationShardPlaced = "mizzen.dev/shard-placed"
	// AnnotationShardMove is there while the Application is being moved, and says why.
	AnnotationShardMove = "mizzen.dev/shard-move"
	// AnnotationShardPinned, if "true", keeps the Application in its shard even when that is dead.
	AnnotationShardPinned = "mizzen.dev/shard-pinned"
)

// WithoutBookkeeping copies labels or annotations, less those that say which shard has the Application, and who has written to it.
// Whatever is made from the copy stays the same when only those change.
func WithoutBookkeeping(metadata map[string]string) map[string]string {
	metadata = maps.Clone(metadata)
	for _, key := range []string{LabelShard, LabelShardOwner, AnnotationShardPlaced, AnnotationShardMove, AnnotationShardPinned, AnnotationAudit, AnnotationOverride} {
		delete(metadata, key)
	}
	return metadata
}
