package apply

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// kept returns what apply-once holds back from this write.
func (m Manifest) kept() policy.Kept {
	if kept := m.Treatment.Kept; m.Repairing && kept.OnRepair || !m.Repairing && kept.OnUpdate {
		return kept
	}
	return policy.Kept{}
}

// keepLiveValues puts into the change's body the live values that apply-once keeps.
func keepLiveValues(change *Change, content *unstructured.Unstructured) error {
	kept, body := change.Manifest.kept(), change.body
	if len(kept.Paths) == 0 {
		return nil
	}
	hash := metadataOf(body, "labels", oam.LabelRenderHash)
	for _, path := range kept.Paths {
		value, isLive := fields.GetPath(content.Object, path)
		switch _, isWanted := fields.GetPath(body.Object, path); {
		case isLive:
			if err := fields.SetPath(body.Object, path, runtime.DeepCopyJSONValue(value)); err != nil {
				return fmt.Errorf("apply-once cannot keep %s: %w", path, err)
			}
		case !isWanted:
			return fmt.Errorf("apply-once keeps %s, which neither the object nor its manifest has", path)
		case change.Manifest.Repairing:
			fields.RemovePath(body.Object, path) // its removal is a live value too; a run, though, may be bringing the field in
		}
	}
	// The paths may have covered the metadata.
	tidy(body)
	if err := Own(body, change.owner); err != nil {
		return err
	}
	if kept.OnRepair {
		return SetLabel(body, oam.LabelRenderHash, hash)
	}
	// Under the manifest's own hash, repair would take the kept values for the server's spelling of the wanted ones.
	return stamp(body)
}
