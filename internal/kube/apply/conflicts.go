package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
func (a *Applier) displaceConflicts(
	ctx context.Context, resource dynamic.ResourceInterface, change *Change, merged *unstructured.Unstructured, refusal error,
) (displaced []string, err error) {
	managers, err := a.managersOf(ctx, change)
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
