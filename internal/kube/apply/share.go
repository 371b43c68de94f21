package apply

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

const sharersPath = "metadata.annotations." + oam.AnnotationSharedBy

// holders are the Applications that an object's metadata names. The zero value names none.
type holders struct {
	owner   types.NamespacedName
	sharers []types.NamespacedName
}

// Own gives an object the labels that make it an Application's.
func Own(object *unstructured.Unstructured, owner types.NamespacedName) error {
	if err := SetLabel(object, oam.LabelAppName, owner.Name); err != nil {
		return err
	}
	return SetLabel(object, oam.LabelAppNamespace, owner.Namespace)
}

// holdersAfter says who holds the object once the change is made, or why its Application may not.
func (o Options) holdersAfter(change *Change, current *live.Object) (holders, error) {
	treatment, after := change.Manifest.Treatment, holders{owner: change.owner}
	if current != nil {
		switch unowned := current.Owner.Name == ""; {
		case current.Owner == change.owner, unowned && (treatment.TakeOver || o.AdoptUnowned || change.Manifest.inherits(current)):
		case !unowned && treatment.Shared && len(current.SharedBy) > 0:
			after.owner = current.Owner
		default:
			return after, &OwnershipError{Ref: change.Manifest.Ref, Owner: current.Owner, Unshared: treatment.Shared}
		}
		after.sharers = current.SharedBy
	}
	switch listed := slices.Contains(after.sharers, change.owner); {
	case treatment.Shared && !listed:
		after.sharers = append(slices.Clone(after.sharers), change.owner)
	case !treatment.Shared && listed && len(after.sharers) == 1 && !change.Manifest.Repairing:
		after.sharers = nil // the policy has gone, and nobody had joined
	}
	return after, nil
}

func (h holders) areThoseOf(object *live.Object) bool {
	return h.owner == object.Owner && slices.Equal(h.sharers, object.SharedBy)
}

// setHolders changes nothing else of this version of the object. Its lock is what keeps concurrent sharers from losing each other.
func setHolders(ctx context.Context, resource dynamic.ResourceInterface, current *live.Object, to holders, dryRun bool) (*unstructured.Unstructured, error) {
	orNull := func(value string) *string {
		if value == "" {
			return nil
		}
		return &value
	}
	type metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels"`
		Annotations     map[string]*string `json:"annotations"`
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": {
		ResourceVersion: current.ResourceVersion,
		Labels:          map[string]*string{oam.LabelAppName: orNull(to.owner.Name), oam.LabelAppNamespace: orNull(to.owner.Namespace)},
		Annotations:     map[string]*string{oam.AnnotationSharedBy: orNull(live.FormatSharers(to.sharers))},
	}})
	if err != nil {
		return nil, err
	}
	return resource.Patch(ctx, current.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: oam.FieldManager, DryRun: dryRunOption(dryRun)})
}
