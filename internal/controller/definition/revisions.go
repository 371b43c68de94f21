package definition

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/spechash"
	"mizzen.dev/mizzen/internal/store/catalog"
)

const revisionKind = "DefinitionRevision"

func (s *scope) loadRevisions(ctx context.Context) error {
	sameName, err := s.revisions.Of(ctx, s.request.NamespacedName)
	s.stored = slices.DeleteFunc(sameName, func(revision *v1beta1.DefinitionRevision) bool {
		return !catalog.IsRevisionOf(revision, s.request.Type, s.request.Name)
	})
	slices.SortFunc(s.stored, catalog.OldestFirst)
	return err
}

// recordRevision finds or makes the revision that holds the spec.
func (s *scope) recordRevision(ctx context.Context) (err error) {
	if err := s.definition.CheckVersion(); err != nil {
		s.fault(err)
		return nil
	}
	if name := s.definition.NamedRevision(); name != "" {
		s.current, err = s.namedRevision(ctx, name)
	} else {
		s.current, err = s.countedRevision(ctx)
	}
	if s.current == nil {
		return err
	}
	s.cachedState.revision = s.current.Name
	s.definition.Status.LatestRevision = &v1beta1.RevisionReference{
		Name: s.current.Name, Revision: s.current.Spec.Revision, RevisionHash: s.current.Spec.RevisionHash,
	}
	return nil
}

func (s *scope) namedRevision(ctx context.Context, name string) (*v1beta1.DefinitionRevision, error) {
	existing, err := s.revisionNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	if existing == nil {
		ref := v1beta1.RevisionReference{Name: name, Revision: s.nextNumber(), RevisionHash: spechash.Definition(s.definition.Object)}
		if latest := s.definition.Status.LatestRevision; latest != nil && latest.Name == name && s.isUnchangedSince(latest) {
			ref = *latest
		}
		return s.createRevision(ctx, ref)
	}
	if err := s.definition.CheckRevision(existing); err != nil {
		s.fault(err)
		return nil, nil
	}
	return existing, nil
}

func (s *scope) countedRevision(ctx context.Context) (*v1beta1.DefinitionRevision, error) {
	latest := s.definition.Status.LatestRevision
	if latest != nil {
		existing, err := s.revisionNamed(ctx, latest.Name)
		switch {
		case err != nil:
			return nil, err
		case existing == nil && s.isUnchangedSince(latest):
			return s.createRevision(ctx, *latest)
		case existing != nil && s.definition.CheckRevision(existing) == nil && !s.hasNewerThan(latest):
			return existing, nil
		}
	}
	// Status may not name the newest revision: its last write may have failed, or the definition may have been deleted and
	// created again.
	isStatusBehind := latest == nil || s.hasNewerThan(latest)
	if n := len(s.stored); n > 0 && isStatusBehind && s.definition.Matches(s.stored[n-1]) {
		return s.stored[n-1], nil
	}
	// A number is skipped if a named revision, or a definition of another kind, has its name.
	for number := s.nextNumber(); ; number++ {
		name := catalog.RevisionName(s.request.Name, strconv.FormatInt(number, 10))
		if taken, err := s.revisionNamed(ctx, name); err != nil {
			return nil, err
		} else if taken == nil {
			return s.createRevision(ctx, v1beta1.RevisionReference{Name: name, Revision: number, RevisionHash: spechash.Definition(s.definition.Object)})
		}
	}
}

// hasNewerThan reports whether a revision was made after the one that status names.
func (s *scope) hasNewerThan(latest *v1beta1.RevisionReference) bool {
	return len(s.stored) > 0 && s.stored[len(s.stored)-1].Spec.Revision > latest.Revision
}

// isUnchangedSince reports whether a deleted revision is known to have held the current spec. If that is not certain, its name
// is not used again, since a pin must never come to mean another spec.
func (s *scope) isUnchangedSince(latest *v1beta1.RevisionReference) bool {
	return s.cachedState.revision == latest.Name || s.definition.Object.GetGeneration() == 1 || latest.RevisionHash == spechash.Definition(s.definition.Object)
}

func (s *scope) nextNumber() int64 {
	var highest int64
	if latest := s.definition.Status.LatestRevision; latest != nil {
		highest = latest.Revision
	}
	for _, revision := range s.stored {
		highest = max(highest, revision.Spec.Revision)
	}
	return highest + 1
}

// revisionNamed returns the definition's revision of that name, another definition's, or nil.
func (s *scope) revisionNamed(ctx context.Context, name string) (*v1beta1.DefinitionRevision, error) {
	if i := slices.IndexFunc(s.stored, func(revision *v1beta1.DefinitionRevision) bool { return revision.Name == name }); i >= 0 {
		return s.stored[i], nil
	}
	other := &v1beta1.DefinitionRevision{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: s.request.Namespace, Name: name}, other); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if catalog.IsRevisionOf(other, s.request.Type, s.request.Name) {
		return nil, nil // The cache was behind at the start, and the create will fail with AlreadyExists.
	}
	return other, nil
}

func (s *scope) createRevision(ctx context.Context, ref v1beta1.RevisionReference) (*v1beta1.DefinitionRevision, error) {
	revision := &v1beta1.DefinitionRevision{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.request.Namespace, Name: ref.Name, Labels: s.labelsWith(catalog.RevisionLabel(s.request.Type), s.request.Name)},
		Spec:       v1beta1.DefinitionRevisionSpec{Revision: ref.Revision, RevisionHash: ref.RevisionHash, DefinitionType: s.request.Type},
	}
	dropTrackingLabels(&revision.ObjectMeta)
	switch frozen := s.definition.Frozen().(type) {
	case *v1beta1.ComponentDefinition:
		revision.Spec.ComponentDefinition = frozen
	case *v1beta1.TraitDefinition:
		revision.Spec.TraitDefinition = frozen
	case *v1beta1.PolicyDefinition:
		revision.Spec.PolicyDefinition = frozen
	case *v1beta1.WorkflowStepDefinition:
		revision.Spec.WorkflowStepDefinition = frozen
	}
	if err := s.client.Create(ctx, revision); apierrors.IsInvalid(err) {
		s.fault(err)
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("creating revision %s: %w", ref.Name, err)
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Recorded a revision", "revision", ref.Name)
	s.revisions.Wrote(revision)
	s.stored = append(s.stored, revision)
	return revision, nil
}

func (s *scope) asOwner() metav1.OwnerReference {
	return ownerReference(catalog.KindOf(s.request.Type), s.definition.Object)
}

// labelsWith returns the definition's labels and one that holds a name, unless the name is too long for a label.
func (s *scope) labelsWith(key, name string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, s.definition.Object.GetLabels())
	delete(labels, key)
	if len(name) <= validation.LabelValueMaxLength {
		labels[key] = name
	}
	return labels
}
