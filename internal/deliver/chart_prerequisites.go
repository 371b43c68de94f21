package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// applyPrerequisites creates the namespace and the CRDs that are missing, and upgrades CRDs if options.crds says so. Those that the
// release has already are recorded as kept, also if only Helm has owned them: an earlier revision may have had them in its manifest,
// and would otherwise take them along.
func (in *installation) applyPrerequisites(ctx context.Context) error {
	objects, err := in.PrerequisiteObjects()
	if err != nil {
		return err
	}
	var written []*rendered
	var present []inventory.Entry
	var gaps []string
	for i, object := range slices.Concat(objects, in.SkippedObjects()) {
		ref, skipped := in.refOf(object), i >= len(objects)
		if skipped && ref.GroupKind != live.CRDKind {
			continue
		}
		if ref.IsPrerequisite() {
			ref.Namespace = ""
		}
		found, err := in.d.Client.Fetch(ctx, ref)
		mustUpgrade := in.CRDPolicy == helm.CRDsCreateReplace && ref.GroupKind == live.CRDKind
		if apierrors.IsForbidden(err) && !mustUpgrade {
			continue // whoever may not see it could not make it
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", ref, err)
		}
		var action helm.PrerequisiteAction
		if !skipped {
			action = in.ActionFor(object, found, in.d.Target.Owner())
		}
		if action.Write {
			o := in.unmanaged(object)
			o.takesOver = found != nil
			written = append(written, o)
			continue
		}
		if action.Gap != "" {
			gaps = append(gaps, action.Gap)
		}
		if found != nil && in.owns(found) {
			present = append(present, in.unmanagedEntry(ref, true))
		}
	}
	if err := errors.Join(in.record(ctx, present), in.apply(ctx, written...)); err != nil {
		return err
	}
	in.NoteCRDs(in.head.step.ID, gaps)
	users := slices.Clone(in.objects)
	for _, hook := range in.before {
		users = append(users, &rendered{object: hook.Object})
	}
	in.batch.awaitKinds(ctx, written, users)
	return nil
}

// owns reports whether an object is marked as the release's, and no other Application has it.
func (in *installation) owns(object *live.Object) bool {
	return (object.Owner == in.d.Target.Owner() || object.Owner.Name == "") && object.Helm.Release == in.release
}
