package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
)

// conflictRounds bounds the dry runs that look for conflicting fields.
const conflictRounds = 8

// displaceConflicts removes from a merged object the fields that cannot be set together with the manifest, as two members of a
// union cannot, and returns their paths. refusal is the server's answer to the object as it is.
//
// Kubernetes publishes few of its unions, so its validation is the judge: a field goes only if that ends one of the complaints.
func (m merger) displaceConflicts(
	ctx context.Context, resource dynamic.ResourceInterface, change *Change, merged *unstructured.Unstructured, refusal error,
) (displaced []string, err error) {
	managers, err := m.managersOf(ctx, change)
	if err != nil {
		return nil, err
	}
	cleared := map[string]int{} // how many suspects of each refused path have been tried in vain
	for range conflictRounds {
		suspects := nextSuspects(refusedPaths(refusal), cleared, change, merged, managers)
		if len(suspects) == 0 {
			break
		}
		trial := merged.DeepCopy()
		for _, suspect := range suspects {
			suspect.RemoveFrom(trial.Object)
		}
		_, refusal = resource.Update(ctx, trial, metav1.UpdateOptions{
			FieldManager: oam.FieldManager, FieldValidation: metav1.FieldValidationIgnore, DryRun: dryRunOption(true)})
		if refusal != nil && !apierrors.IsInvalid(refusal) {
			break
		}
		for path, suspect := range suspects {
			if slices.Contains(refusedPaths(refusal), path) {
				cleared[path]++
			} else {
				suspect.RemoveFrom(merged.Object)
				displaced = append(displaced, suspect.String())
			}
		}
	}
	slices.Sort(displaced)
	return slices.Compact(displaced), refusal
}

// undoSwaps puts back into an object the earlier value of each dropped field in which someone has chosen another member of a union.
// That was an edit of our field and no addition, so it goes with the field. It is a union if the server refuses the two together.
func undoSwaps(ctx context.Context, resource dynamic.ResourceInterface, object *unstructured.Unstructured, swaps []fields.Swap) error {
	for _, swap := range swaps {
		both := object.DeepCopy()
		if err := fields.SetPath(both.Object, swap.Path, swap.Both); err != nil {
			continue // a name that no path can hold is a map's key, and no member of a union
		}
		_, err := resource.Update(ctx, both, metav1.UpdateOptions{
			FieldManager: oam.FieldManager, FieldValidation: metav1.FieldValidationIgnore, DryRun: dryRunOption(true)})
		switch {
		case len(refusedPaths(err)) > 0:
			err = fields.SetPath(object.Object, swap.Path, runtime.DeepCopyJSON(swap.Earlier))
		case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
			err = nil // that says nothing of a union
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextSuspects picks one for each refused path. Fields that the server names itself go first, since they may explain the other complaints.
func nextSuspects(refused []string, cleared map[string]int, change *Change, merged *unstructured.Unstructured, managers fields.Managers) map[string]fields.Extra {
	direct, beside := map[string]fields.Extra{}, map[string]fields.Extra{}
	for _, path := range refused {
		switch suspects, isDirect := fields.Suspects(path, change.previous, change.body.Object, merged.Object, managers); {
		case cleared[path] >= len(suspects):
		case isDirect:
			direct[path] = suspects[0]
		default:
			beside[path] = suspects[cleared[path]]
		}
	}
	if len(direct) > 0 {
		return direct
	}
	return beside
}

// refusedPaths returns the fields that a validation error names, except immutable ones, which no removal can help.
func refusedPaths(err error) (paths []string) {
	for _, cause := range causesOf(err) {
		if !isAboutImmutability(cause) {
			paths = append(paths, cause.Field)
		}
	}
	return paths
}
