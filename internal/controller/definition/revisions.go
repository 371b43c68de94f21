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

func (p *pass) loadRevisions(ctx context.Context) error {
	namesakes, err := p.revisions.Of(ctx, p.request.NamespacedName)
	p.stored = slices.DeleteFunc(namesakes, func(revision *v1beta1.DefinitionRevision) bool {
		return !catalog.IsRevisionOf(revision, p.request.Type, p.request.Name)
	})
	slices.SortFunc(p.stored, catalog.OldestFirst)
	return err
}

// recordRevision finds or makes the revision that holds the spec.
func (p *pass) recordRevision(ctx context.Context) (err error) {
	if err := p.definition.CheckVersion(); err != nil {
		p.fault(err)
		return nil
	}
	if name := p.definition.NamedRevision(); name != "" {
		p.current, err = p.namedRevision(ctx, name)
	} else {
		p.current, err = p.countedRevision(ctx)
	}
	if p.current == nil {
		return err
	}
	p.memory.revision = p.current.Name
	p.definition.Status.LatestRevision = &v1beta1.RevisionReference{
		Name: p.current.Name, Revision: p.current.Spec.Revision, RevisionHash: p.current.Spec.RevisionHash,
	}
	return nil
}

func (p *pass) namedRevision(ctx context.Context, name string) (*v1beta1.DefinitionRevision, error) {
	existing, err := p.revisionNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	if existing == nil {
		ref := v1beta1.RevisionReference{Name: name, Revision: p.nextNumber(), RevisionHash: spechash.Definition(p.definition.Object)}
		if latest := p.definition.Status.LatestRevision; latest != nil && latest.Name == name && p.isUnchangedSince(latest) {
			ref = *latest
		}
		return p.createRevision(ctx, ref)
	}
	if err := p.definition.CheckRevision(existing); err != nil {
		p.fault(err)
		return nil, nil
	}
	return existing, nil
}

func (p *pass) countedRevision(ctx context.Context) (*v1beta1.DefinitionRevision, error) {
	latest := p.definition.Status.LatestRevision
	if latest != nil {
		existing, err := p.revisionNamed(ctx, latest.Name)
		switch {
		case err != nil:
			return nil, err
		case existing == nil && p.isUnchangedSince(latest):
			return p.createRevision(ctx, *latest)
		case existing != nil && p.definition.CheckRevision(existing) == nil && !p.overtakes(latest):
			return existing, nil
		}
	}
	// Status may have missed the newest, or have been lost with an earlier object of this name.
	if n := len(p.stored); n > 0 && (latest == nil || p.overtakes(latest)) && p.definition.Matches(p.stored[n-1]) {
		return p.stored[n-1], nil
	}
	// A number is skipped if a named revision, or a definition of another kind, has its name.
	for number := p.nextNumber(); ; number++ {
		name := catalog.RevisionName(p.request.Name, strconv.FormatInt(number, 10))
		if taken, err := p.revisionNamed(ctx, name); err != nil {
			return nil, err
		} else if taken == nil {
			return p.createRevision(ctx, v1beta1.RevisionReference{Name: name, Revision: number, RevisionHash: spechash.Definition(p.definition.Object)})
		}
	}
}

// overtakes reports whether a revision was made after the one that status names.
func (p *pass) overtakes(latest *v1beta1.RevisionReference) bool {
	return len(p.stored) > 0 && p.stored[len(p.stored)-1].Spec.Revision > latest.Revision
}

// isUnchangedSince reports whether a revision that is gone is known to have held this spec. In doubt
// its name is not used again, since a pin must never come to mean something else.
func (p *pass) isUnchangedSince(latest *v1beta1.RevisionReference) bool {
	return p.memory.revision == latest.Name || p.definition.Object.GetGeneration() == 1 || latest.RevisionHash == spechash.Definition(p.definition.Object)
}

func (p *pass) nextNumber() int64 {
	var highest int64
	if latest := p.definition.Status.LatestRevision; latest != nil {
		highest = latest.Revision
	}
	for _, revision := range p.stored {
		highest = max(highest, revision.Spec.Revision)
	}
	return highest + 1
}

// revisionNamed returns the definition's revision of that name, another definition's, or nil.
func (p *pass) revisionNamed(ctx context.Context, name string) (*v1beta1.DefinitionRevision, error) {
	if i := slices.IndexFunc(p.stored, func(revision *v1beta1.DefinitionRevision) bool { return revision.Name == name }); i >= 0 {
		return p.stored[i], nil
	}
	other := &v1beta1.DefinitionRevision{}
	if err := p.client.Get(ctx, client.ObjectKey{Namespace: p.request.Namespace, Name: name}, other); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if catalog.IsRevisionOf(other, p.request.Type, p.request.Name) {
		return nil, nil // The pass is out of date, and a create will say so.
	}
	return other, nil
}

func (p *pass) createRevision(ctx context.Context, ref v1beta1.RevisionReference) (*v1beta1.DefinitionRevision, error) {
	revision := &v1beta1.DefinitionRevision{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.request.Namespace, Name: ref.Name, Labels: p.labelsWith(catalog.RevisionLabel(p.request.Type), p.request.Name)},
		Spec:       v1beta1.DefinitionRevisionSpec{Revision: ref.Revision, RevisionHash: ref.RevisionHash, DefinitionType: p.request.Type},
	}
	dropTrackingLabels(&revision.ObjectMeta)
	switch frozen := p.definition.Frozen().(type) {
	case *v1beta1.ComponentDefinition:
		revision.Spec.ComponentDefinition = frozen
	case *v1beta1.TraitDefinition:
		revision.Spec.TraitDefinition = frozen
	case *v1beta1.PolicyDefinition:
		revision.Spec.PolicyDefinition = frozen
	case *v1beta1.WorkflowStepDefinition:
		revision.Spec.WorkflowStepDefinition = frozen
	}
	if err := p.client.Create(ctx, revision); apierrors.IsInvalid(err) {
		p.fault(err)
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("creating revision %s: %w", ref.Name, err)
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Recorded a revision", "revision", ref.Name)
	p.revisions.Wrote(revision)
	p.stored = append(p.stored, revision)
	return revision, nil
}

func (p *pass) asOwner() metav1.OwnerReference {
	return ownerReference(catalog.KindOf(p.request.Type), p.definition.Object)
}

// labelsWith returns the definition's labels and one that holds a name, unless the name is too long for a label.
func (p *pass) labelsWith(key, name string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, p.definition.Object.GetLabels())
	delete(labels, key)
	if len(name) <= validation.LabelValueMaxLength {
		labels[key] = name
	}
	return labels
}
