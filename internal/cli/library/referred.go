package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/kube/manifests"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// AddReferred adds a Workflow or a Policy, to which Applications may refer. It reports false for any other document.
func (l *Library) AddReferred(doc *manifests.Document, namespace string, r *report.Report) bool {
	var object client.Object
	switch {
	case doc.APIVersion != v1alpha1.GroupVersion.String():
		return false
	case doc.Kind == "Workflow":
		object = &v1alpha1.Workflow{}
	case doc.Kind == "Policy":
		object = &v1alpha1.Policy{}
	default:
		return false
	}
	if wrong := r.Decode(doc, object, func(path string) string { return fmt.Sprintf("%s %q: %s", doc.Kind, object.GetName(), path) }); len(wrong) == 0 {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		l.add(given{object: object, at: doc.At("metadata.name")}, r)
	}
	return true
}

// References returns a snapshot of an Application with the Workflow and Policy objects that it names, and no definitions.
func (l *Library) References(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error) {
	return catalog.New(l.Installed(), l.store.systemNamespace).References(ctx, app)
}

// Installed returns the base as it would be with the files applied. Here an object serves only its own namespace.
func (l *Library) Installed() client.Reader {
	installed := l.store
	installed.exact = true
	return &installed
}

// Given returns the objects that came from files, in their order.
func (l *Library) Given() []client.Object {
	objects := make([]client.Object, len(l.given))
	for i, g := range l.given {
		objects[i] = g.object
	}
	return objects
}

// IsUnplaced reports whether a given object is from a manifest that names no namespace, which kubectl would put into that of its context.
func (l *Library) IsUnplaced(object client.Object) bool {
	return slices.ContainsFunc(l.given, func(g given) bool { return g.object == object && g.unplaced })
}
