// Package library holds the definitions that a command works with: those from files, over the built-in ones or a cluster's. It
// resolves types with the controller's catalog, and knows which file and line each definition comes from.
package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// Kinds lists the kinds of definition.
var Kinds = []v1beta1.DefinitionType{
	v1beta1.DefinitionComponent, v1beta1.DefinitionTrait, v1beta1.DefinitionPolicy, v1beta1.DefinitionWorkflowStep,
}

// Library is a set of definitions, DefinitionRevisions and Packages.
type Library struct {
	// Home is the namespace of definitions whose files name none. Empty means the system namespace.
	Home string

	store store
	// given holds what came from files, in their order.
	given []given
}

// New returns a Library of the objects of base, to which files can be added.
func New(base client.Reader, systemNamespace string) *Library {
	return &Library{store: store{under: base, systemNamespace: systemNamespace}}
}

// BuiltIn returns the built-in definitions, as a base.
func BuiltIn(systemNamespace string) (client.Reader, error) {
	objects, err := definitions.Objects(systemNamespace)
	if err != nil {
		return nil, err
	}
	s := &store{systemNamespace: systemNamespace}
	for _, object := range objects {
		typed := blank(object.GetKind())
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
			return nil, fmt.Errorf("reading the built-in definition %s: %w", object.GetName(), err)
		}
		s.objects = append(s.objects, typed)
	}
	return s, nil
}

// UnknownTypeError reports a type that the library does not provide.
type UnknownTypeError struct {
	// DefinitionExists is true if the definition is known, and only the pinned revision is missing.
	DefinitionExists bool
	message          string
}

func (e *UnknownTypeError) Error() string { return e.message }

// Find returns what a type such as web or web@v3 means to an Application with the given metadata.
func (l *Library) Find(ctx context.Context, app metav1.ObjectMeta, kind v1beta1.DefinitionType, typ string) (*Definition, error) {
	use := catalog.Use{Kind: kind, Type: typ}
	object, err := l.resolve(ctx, app, use)
	if missing, ok := errors.AsType[*catalog.NotFoundError](err); ok {
		return nil, l.unknown(ctx, app.Namespace, use, missing.Revisions)
	}
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, l.unknown(ctx, app.Namespace, use, nil)
	}
	for _, g := range l.given {
		isAmbiguous := g.duplicate != nil && typ == g.object.GetName() && kindOf(g.object) == kindOf(object)
		if isAmbiguous && g.object.GetNamespace() == l.namespaceOf(g.object, app.Namespace) {
			return nil, fmt.Errorf("%s %q is defined twice, at %s and at %s", kindOf(object), typ, g.duplicate, g.at)
		}
	}
	return l.describe(kind, object), nil
}

// namespaceOf returns the namespace of the given object of that kind and name which an Application sees.
func (l *Library) namespaceOf(like client.Object, appNamespace string) string {
	picked, _ := l.store.pick(kindOf(like), client.ObjectKey{Namespace: appNamespace, Name: like.GetName()})
	if picked == nil {
		return ""
	}
	return picked.GetNamespace()
}

func (l *Library) unknown(ctx context.Context, namespace string, use catalog.Use, revisions []string) error {
	known, err := l.List(ctx, namespace, use.Kind)
	if err != nil {
		return err
	}
	message, names := fmt.Sprintf("there is no %s %q", catalog.KindOf(use.Kind), use.Type), Names(known)
	switch suggestion := report.Suggestion(use.Name(), names); {
	case use.Kind == v1beta1.DefinitionComponent && support.IsInstaller(use.Name()) && !slices.Contains(names, use.Name()):
		message += "; KubeVela's component type of that name is not supported"
	case len(revisions) > 0:
		message += "; the revisions at hand are " + strings.Join(revisions, ", ")
	case slices.Contains(names, use.Name()):
		message += "; a pin needs its DefinitionRevision, so give that with -d"
	default:
		message += cmp.Or(suggestion, "; give its file with -d")
	}
	return &UnknownTypeError{DefinitionExists: len(revisions) > 0 || slices.Contains(names, use.Name()), message: message}
}

// List returns the definitions that an Application of a namespace can use, by kind and then by name.
func (l *Library) List(ctx context.Context, namespace string, kinds ...v1beta1.DefinitionType) ([]*Definition, error) {
	var all []*Definition
	for _, kind := range kinds {
		byName := map[string]*Definition{}
		for _, namespace := range slices.Compact([]string{l.store.systemNamespace, namespace}) {
			list := blankList(kind)
			if err := l.store.List(ctx, list, client.InNamespace(namespace)); err != nil {
				return nil, fmt.Errorf("listing %ss: %w", catalog.KindOf(kind), err)
			}
			items, err := meta.ExtractList(list)
			if err != nil {
				return nil, err
			}
			for _, item := range items {
				definition := l.describe(kind, item.(client.Object))
				byName[definition.Name] = definition
			}
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			all = append(all, byName[name])
		}
	}
	return all, nil
}

// Packages returns the Packages that templates can import.
func (l *Library) Packages(ctx context.Context) ([]*cuev1alpha1.Package, error) {
	var list cuev1alpha1.PackageList
	if err := l.store.List(ctx, &list, client.InNamespace(l.store.systemNamespace)); err != nil {
		return nil, fmt.Errorf("listing Packages: %w", err)
	}
	packages := make([]*cuev1alpha1.Package, len(list.Items))
	for i := range list.Items {
		packages[i] = &list.Items[i]
	}
	return packages, nil
}

// blank returns an empty object of a kind that a library holds, or nil.
func blank(kind string) client.Object {
	switch kind {
	case "WorkloadDefinition":
		return &v1beta1.WorkloadDefinition{}
	case "DefinitionRevision":
		return &v1beta1.DefinitionRevision{}
	case "Package":
		return &cuev1alpha1.Package{}
	}
	for _, typ := range Kinds {
		if catalog.KindOf(typ) == kind {
			return catalog.Blank(typ)
		}
	}
	return nil
}

func blankList(kind v1beta1.DefinitionType) client.ObjectList {
	switch kind {
	case v1beta1.DefinitionComponent:
		return &v1beta1.ComponentDefinitionList{}
	case v1beta1.DefinitionTrait:
		return &v1beta1.TraitDefinitionList{}
	case v1beta1.DefinitionPolicy:
		return &v1beta1.PolicyDefinitionList{}
	default:
		return &v1beta1.WorkflowStepDefinitionList{}
	}
}
