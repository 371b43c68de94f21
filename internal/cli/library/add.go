package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/guard"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cue/deffile"
	"mizzen.dev/mizzen/internal/kube/manifests"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// given is an object from a file.
type given struct {
	object client.Object
	at     manifests.Position
	origin origin
	// duplicate is the position of an earlier, different definition of the same name, if there is one.
	duplicate *manifests.Position
	// unplaced is true for a manifest that names no namespace.
	unplaced bool
}

// definition returns the object or, if that is a DefinitionRevision, the definition in it.
func (g given) definition() client.Object {
	if revision, ok := g.object.(*v1beta1.DefinitionRevision); ok {
		if held, ok := catalog.HeldBy(revision); ok {
			return held.Object
		}
	}
	return g.object
}

// Holds reports whether a document is of a kind that belongs in a library.
func Holds(doc *manifests.Document) bool {
	group, _, _ := strings.Cut(doc.APIVersion, "/")
	return blank(doc.Kind) != nil && strings.HasSuffix(group, ".oam.dev")
}

// AddDocument adds a document that the library Holds.
func (l *Library) AddDocument(doc *manifests.Document, r *report.Report) {
	g := given{object: blank(doc.Kind), at: doc.At("metadata.name")}
	label := func(path string) string { return fmt.Sprintf("%s %q: %s", doc.Kind, g.object.GetName(), path) }
	if wrong := r.Decode(doc, g.object, label); len(wrong) > 0 {
		return
	}
	g.unplaced = g.object.GetNamespace() == ""
	_, path := templateOf(g.definition())
	if g.definition() != g.object {
		kind := kindOf(g.definition())
		path = "spec." + strings.ToLower(kind[:1]) + kind[1:] + "." + path
	}
	g.origin = func(line int) (manifests.Position, bool) { return doc.AtLine(path, line) }
	l.add(g, r)
}

// AddCUE adds the definition of a .cue file. It returns that as a manifest, or nil if the file cannot be read as one.
func (l *Library) AddCUE(ctx context.Context, file manifests.File, limits *guard.Guard, r *report.Report) *unstructured.Unstructured {
	text, textErr := file.Text()
	if textErr != nil {
		r.AddErrors(textErr)
		return nil
	}
	parsed, err := guard.Run(ctx, limits, func() (*unstructured.Unstructured, error) { return deffile.Parse(file.Name, []byte(text)) })
	g := given{at: manifests.Position{File: file.Name}}
	var mismatches []manifests.Mismatch
	if err == nil {
		g.object = blank(parsed.GetKind())
		mismatches, err = (&manifests.Document{Object: parsed.Object}).Decode(g.object)
	}
	switch placed, ok := errors.AsType[*deffile.Error](err); {
	case ok:
		r.Addf(report.Error, manifests.Position{File: file.Name, Line: placed.Line}, "%s", placed.Problem)
		return nil
	case err != nil:
		r.Addf(report.Error, g.at, "in the header: %v", err)
		return nil
	}
	for _, m := range mismatches {
		path := "attributes" + strings.TrimPrefix(m.Path, "spec")
		at := manifests.Position{File: file.Name, Line: deffile.HeaderLine([]byte(text), strings.Split(path, ".")...)}
		r.AddMismatch(at, g.object.GetName()+": "+path, m)
	}
	g.origin = func(line int) (manifests.Position, bool) {
		return manifests.Position{File: file.Name, Line: deffile.SourceLine([]byte(text), line)}, true
	}
	l.add(g, r)
	return parsed
}

func (l *Library) add(g given, r *report.Report) {
	kind, name := kindOf(g.object), g.object.GetName()
	if name == "" {
		r.Addf(report.Error, g.at, "the %s has no metadata.name", kind)
		return
	}
	g.object.SetNamespace(cmp.Or(g.object.GetNamespace(), l.Home, l.store.systemNamespace))
	for _, other := range l.given {
		if kindOf(other.object) != kind || client.ObjectKeyFromObject(other.object) != client.ObjectKeyFromObject(g.object) {
			continue
		}
		if equality.Semantic.DeepEqual(other.object, g.object) {
			return
		}
		// A folder may hold an old and a new version of a definition. That is an error only once an Application uses a type
		// that could mean either.
		view := catalog.View(g.object)
		if view.Object == nil || view.NamedRevision() != "" && view.NamedRevision() == catalog.View(other.object).NamedRevision() {
			r.Addf(report.Error, g.at, "%s %q is defined twice; the other is at %s", kind, name, other.at)
			return
		}
		g.duplicate = &other.at
	}
	l.given = append(l.given, g)
	// Of two with one name the first is found, so a revision that is given wins over one that is implied.
	l.store.objects = append([]client.Object{g.object}, l.store.objects...)
	if revision := impliedRevision(g.object); revision != nil {
		l.store.objects = append(l.store.objects, revision)
	}
}

// impliedRevision returns the revision that the controller would make of a definition that names it, or nil.
func impliedRevision(object client.Object) *v1beta1.DefinitionRevision {
	view := catalog.View(object)
	if view.Object == nil || view.NamedRevision() == "" {
		return nil
	}
	revision := &v1beta1.DefinitionRevision{Spec: v1beta1.DefinitionRevisionSpec{DefinitionType: view.Type}}
	revision.Name, revision.Namespace = view.NamedRevision(), object.GetNamespace()
	revision.Spec.ComponentDefinition, _ = object.(*v1beta1.ComponentDefinition)
	revision.Spec.TraitDefinition, _ = object.(*v1beta1.TraitDefinition)
	revision.Spec.PolicyDefinition, _ = object.(*v1beta1.PolicyDefinition)
	revision.Spec.WorkflowStepDefinition, _ = object.(*v1beta1.WorkflowStepDefinition)
	return revision
}
