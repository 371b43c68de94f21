// Package catalog finds the definitions and objects that an Application names, and holds the rules for naming the revisions of definitions.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
)

// NotFoundError reports a type that no definition or revision provides, or a Workflow or Policy that does not exist.
type NotFoundError struct {
	Kind, Type string
	Namespaces []string
	// Revisions are the pins that would have worked, such as v3. It is filled in for a pinned type.
	Revisions []string
}

func (e *NotFoundError) Error() string {
	missing := fmt.Sprintf("%s %q not found in namespace %s", e.Kind, e.Type, strings.Join(e.Namespaces, " or "))
	switch name, _, pinned := strings.Cut(e.Type, "@"); {
	case e.Kind == KindOf(v1beta1.DefinitionComponent) && support.IsInstaller(name):
		return fmt.Sprintf("%s: KubeVela's component type %s is not supported", missing, name)
	case !pinned || !strings.HasSuffix(e.Kind, "Definition"):
		return missing
	case len(e.Revisions) == 0:
		return fmt.Sprintf("%s: %q has no revisions", missing, name)
	default:
		return fmt.Sprintf("%s: the revisions of %q are %s", missing, name, strings.Join(e.Revisions, ", "))
	}
}

// Catalog looks in an Application's own namespace, and then in the system's.
type Catalog struct {
	reader          client.Reader
	systemNamespace string
}

// New returns a Catalog that reads through reader.
func New(reader client.Reader, systemNamespace string) *Catalog {
	return &Catalog{reader: reader, systemNamespace: systemNamespace}
}

// Resolve returns today's definitions for a spec, as a revision stores them.
func (c *Catalog) Resolve(ctx context.Context, app *v1beta1.Application) (v1beta1.Definitions, error) {
	return c.ResolveUses(ctx, app, Uses(&app.Spec))
}

// ResolveUses is Resolve for those uses, whatever the spec of app has.
func (c *Catalog) ResolveUses(ctx context.Context, app *v1beta1.Application, uses []Use) (v1beta1.Definitions, error) {
	s := c.searchFor(ctx, app)
	var found v1beta1.Definitions
	keys := snapshotKeys(uses)
	for _, use := range uses {
		key, due := keys[use.variant()]
		if !due {
			continue
		}
		delete(keys, use.variant())
		definition, err := s.find(ctx, use)
		if isMissing(err) && use.Kind == v1beta1.DefinitionPolicy && render.IsBuiltInPolicy(use.Type) {
			continue
		}
		if err != nil {
			return v1beta1.Definitions{}, use.blame(err)
		}
		file(&found, key, definition)
	}
	return found, nil
}

// Blank returns an empty definition of a type.
func Blank(typ v1beta1.DefinitionType) client.Object {
	switch typ {
	case v1beta1.DefinitionComponent:
		return &v1beta1.ComponentDefinition{}
	case v1beta1.DefinitionTrait:
		return &v1beta1.TraitDefinition{}
	case v1beta1.DefinitionPolicy:
		return &v1beta1.PolicyDefinition{}
	default:
		return &v1beta1.WorkflowStepDefinition{}
	}
}

func file(into *v1beta1.Definitions, key string, definition client.Object) {
	switch d := definition.(type) {
	case *v1beta1.ComponentDefinition:
		put(&into.ComponentDefinitions, key, d)
	case *v1beta1.WorkloadDefinition:
		put(&into.WorkloadDefinitions, key, d)
	case *v1beta1.TraitDefinition:
		put(&into.TraitDefinitions, key, d)
	case *v1beta1.PolicyDefinition:
		put(&into.PolicyDefinitions, key, d)
	case *v1beta1.WorkflowStepDefinition:
		put(&into.WorkflowStepDefinitions, key, d)
	}
}

func put[D any](into *map[string]*D, key string, definition *D) {
	if *into == nil {
		*into = map[string]*D{}
	}
	(*into)[key] = definition
}

func isMissing(err error) bool {
	_, missing := errors.AsType[*NotFoundError](err)
	return missing
}

type search struct {
	reader     client.Reader
	namespaces []string
	partial    bool
	// untrusted is a namespace whose definitions may not be used, or empty.
	untrusted string
}

// searchFor returns the search for an Application's definitions. An Application that acts as the controller's trusted identity
// may use only those in the system namespace. Tenants can write the definitions in its own namespace, and their templates must
// not run with those rights.
func (c *Catalog) searchFor(ctx context.Context, app *v1beta1.Application) search {
	s := search{reader: c.reader, namespaces: slices.Compact([]string{app.Namespace, c.systemNamespace}), partial: revision.FollowsDefinitions(app)}
	if tenancy.ActsAsTrusted(ctx) && app.Namespace != c.systemNamespace {
		s.untrusted = app.Namespace
	}
	return s
}

func (s search) permit(namespace, kind, name string) error {
	if s.untrusted == "" || namespace != s.untrusted {
		return nil
	}
	return fmt.Errorf("%s %s/%s is not used with the controller's rights, since tenants can write it; "+
		"read it, and then remove the Application's annotations %s and %s to become its author", kind, namespace, name, oam.AnnotationUsername, oam.AnnotationGroup)
}

func (s search) find(ctx context.Context, use Use) (client.Object, error) {
	if use.Pinned() {
		return s.pinned(ctx, use)
	}
	definition := Blank(use.Kind)
	err := s.get(ctx, KindOf(use.Kind), use.Type, definition)
	if err == nil {
		return View(definition).Frozen(), nil
	}
	if !isMissing(err) || use.Kind != v1beta1.DefinitionComponent {
		return nil, err
	}
	legacy := &v1beta1.WorkloadDefinition{}
	if legacyErr := s.get(ctx, "WorkloadDefinition", use.Type, legacy); isMissing(legacyErr) {
		return nil, err
	} else if legacyErr != nil {
		return nil, legacyErr
	}
	legacy.ObjectMeta, legacy.Status = identity(legacy.ObjectMeta), v1beta1.WorkloadDefinitionStatus{}
	legacy.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("WorkloadDefinition"))
	return legacy, nil
}

func (s search) get(ctx context.Context, kind, name string, into client.Object, options ...client.GetOption) error {
	// A client refuses some impossible names with an error that looks like a failure of the server.
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		for _, namespace := range s.namespaces {
			if err := s.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into, options...); !apierrors.IsNotFound(err) {
				return cmp.Or(err, s.permit(namespace, kind, name))
			}
		}
	}
	return &NotFoundError{Kind: kind, Type: name, Namespaces: s.namespaces}
}

func (s search) pinned(ctx context.Context, use Use) (client.Object, error) {
	missing := &NotFoundError{Kind: KindOf(use.Kind), Type: use.Type, Namespaces: s.namespaces}
	for _, namespace := range s.namespaces {
		revisions, err := s.revisions(ctx, namespace, use)
		if err != nil {
			return nil, err
		}
		if picked := use.Pick(revisions, s.partial); picked != nil {
			held, _ := HeldBy(picked)
			return held.Frozen(), s.permit(namespace, "DefinitionRevision", picked.Name)
		}
		for _, revision := range revisions {
			if pin := strings.TrimPrefix(revision.Name, use.Name()+"-"); !slices.Contains(missing.Revisions, pin) {
				missing.Revisions = append(missing.Revisions, pin)
			}
		}
	}
	return nil, missing
}

// revisions lists those of one definition, oldest first. They may be shared with a cache.
func (s search) revisions(ctx context.Context, namespace string, use Use) ([]*v1beta1.DefinitionRevision, error) {
	var list v1beta1.DefinitionRevisionList
	if err := s.reader.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing DefinitionRevisions: %w", err)
	}
	var revisions []*v1beta1.DefinitionRevision
	for i := range list.Items {
		if IsRevisionOf(&list.Items[i], use.Kind, use.Name()) {
			revisions = append(revisions, &list.Items[i])
		}
	}
	slices.SortFunc(revisions, OldestFirst)
	return revisions, nil
}

// OldestFirst orders the revisions of a definition by their counter.
func OldestFirst(a, b *v1beta1.DefinitionRevision) int {
	return cmp.Or(cmp.Compare(a.Spec.Revision, b.Spec.Revision), cmp.Compare(a.Name, b.Name))
}
