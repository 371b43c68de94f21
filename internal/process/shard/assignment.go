// Package shard splits Applications among processes, and keeps two from working on the same one.
//
// A Lease says whether a shard is alive, and an Application's labels and annotations say which shard it is assigned to. Every
// change of those is conditional on the version that was read, so they need no other lock. docs/sharding.md has the steps of a
// move.
package shard

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
)

// Master is the shard that runs the scheduler.
const Master = "master"

// Assignment is an Application's shard assignment, as its labels and annotations give it.
type Assignment struct {
	// Shard is the shard that it belongs in, and Owner the shard that may be reconciling it. Either may be empty.
	Shard, Owner string
	// Move is the reason for the move that is under way, if one is.
	Move string
	// Placed is false if the shard was chosen by hand.
	Placed, Pinned bool
}

// AssignmentOf reads an Application's shard assignment.
func AssignmentOf(app metav1.Object) Assignment {
	id, annotations := app.GetLabels()[oam.LabelShard], app.GetAnnotations()
	return Assignment{
		Shard:  id,
		Owner:  app.GetLabels()[oam.LabelShardOwner],
		Move:   annotations[oam.AnnotationShardMove],
		Placed: id != "" && annotations[oam.AnnotationShardPlaced] == id,
		Pinned: id != "" && annotations[oam.AnnotationShardPinned] == "true",
	}
}

// Change sets labels and annotations. A nil value removes its key.
type Change struct {
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]*string `json:"annotations,omitempty"`
	// ResourceVersion, if set, makes the change conditional.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

var _ client.Patch = Change{}

// Type implements client.Patch.
func (Change) Type() types.PatchType { return types.MergePatchType }

// Data implements client.Patch.
func (c Change) Data(client.Object) ([]byte, error) {
	return json.Marshal(map[string]Change{"metadata": c})
}

// Selector selects what belongs to a shard.
func Selector(id string) labels.Selector {
	return labels.SelectorFromSet(labels.Set{oam.LabelShard: id})
}

// LeavingSelector selects the Applications that a shard still owns, though their label no longer names it.
func LeavingSelector(id string) (labels.Selector, error) {
	elsewhere, err := labels.NewRequirement(oam.LabelShard, selection.NotEquals, []string{id})
	if err != nil {
		return nil, err
	}
	return labels.SelectorFromSet(labels.Set{oam.LabelShardOwner: id}).Add(*elsewhere), nil
}
