package apply

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Amendment is a change of a few fields, for an object that has no manifest to apply.
type Amendment struct {
	Labels map[string]string
	// A nil annotation is removed.
	Annotations map[string]*string
	// TTLSecondsAfterFinished is for a Job.
	TTLSecondsAfterFinished *int64
}

// Amend changes the version of an object that the caller has checked, and fails with a conflict on any other.
// Unlike an apply it never creates the object, which for a Job would run it again.
func (a *Applier) Amend(ctx context.Context, ref live.Ref, current *live.Object, change Amendment) (*live.Object, error) {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Labels          map[string]string  `json:"labels,omitempty"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec struct {
			TTL *int64 `json:"ttlSecondsAfterFinished"`
		} `json:"spec,omitzero"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Labels, patch.Metadata.Annotations = current.ResourceVersion, change.Labels, change.Annotations
	patch.Spec.TTL = change.TTLSecondsAfterFinished
	encoded, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	resource, err := a.cluster.Resource(ref)
	if err != nil {
		return nil, err
	}
	answer, err := compacted(resource.Patch(ctx, ref.Name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: oam.FieldManager}))
	if err != nil {
		return nil, fmt.Errorf("updating %s: %w", ref, conflictIfGone(err, ref))
	}
	a.cluster.Wrote(ref, answer)
	return answer, nil
}
