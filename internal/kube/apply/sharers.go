package apply

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// protectionManager is not the controller's own field manager, whose next apply would remove the annotation.
const protectionManager = "mizzen-protection"

// leaveProtection annotates an object that is about to be left to its other sharers. It returns the version that it leaves.
func leaveProtection(ctx context.Context, resource dynamic.ResourceInterface, current *live.Object, protection string) (*live.Object, error) {
	if protection == "" || protection == current.Annotation(prune.AnnotationProtection) {
		return current, nil
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{
		"metadata": {ResourceVersion: current.ResourceVersion, Annotations: map[string]string{prune.AnnotationProtection: protection}},
	})
	if err != nil {
		return nil, err
	}
	annotated, err := compacted(resource.Patch(ctx, current.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: protectionManager}))
	if err != nil {
		return nil, fmt.Errorf("leaving its protection to the other sharers: %w", err)
	}
	return annotated, nil
}
