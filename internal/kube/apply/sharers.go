package apply

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

// A shared object is deleted by the last Application to leave it, which cannot see the policies of those that left before.
// So each leaves its protection on the object.
const (
	annotationProtection = oam.MizzenDomain + "/protection"
	protectionKeep       = "keep"
	protectionConfirm    = "confirm"
	// protectionManager is not the controller's own field manager, whose next apply would remove the annotation.
	protectionManager = "mizzen-protection"
)

func protectionOn(object *live.Object) string { return annotationOf(object, annotationProtection) }

// leaveProtection annotates an object that is about to be left to its other sharers. It returns the version that it leaves.
func (r Removal) leaveProtection(ctx context.Context, resource dynamic.ResourceInterface, current *live.Object) (*live.Object, error) {
	var protection string
	switch {
	case r.Orphan:
		protection = protectionKeep
	case r.Protected:
		protection = protectionConfirm
	}
	if protection == "" || protection == protectionOn(current) {
		return current, nil
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{
		"metadata": {ResourceVersion: current.ResourceVersion, Annotations: map[string]string{annotationProtection: protection}},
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
