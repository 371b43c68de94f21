package catalog

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Definition is a view of what the four kinds that have revisions share. It points into Object.
type Definition struct {
	Object client.Object
	Type   v1beta1.DefinitionType
	// Spec points at the spec of the object's own kind.
	Spec      any
	Common    *v1beta1.CommonSpec
	Version   string
	Schematic *v1beta1.Schematic
	Extension *runtime.RawExtension
	Status    *v1beta1.DefinitionStatus

	meta *metav1.ObjectMeta
}

// View returns the view of a component, trait, policy or step definition, and the zero Definition for anything else.
func View(object client.Object) Definition {
	switch d := object.(type) {
	case *v1beta1.ComponentDefinition:
		return Definition{d, v1beta1.DefinitionComponent, &d.Spec, &d.Spec.CommonSpec, d.Spec.Version, d.Spec.Schematic, d.Spec.Extension, &d.Status, &d.ObjectMeta}
	case *v1beta1.TraitDefinition:
		return Definition{d, v1beta1.DefinitionTrait, &d.Spec, &d.Spec.CommonSpec, d.Spec.Version, d.Spec.Schematic, d.Spec.Extension, &d.Status, &d.ObjectMeta}
	case *v1beta1.PolicyDefinition:
		return Definition{d, v1beta1.DefinitionPolicy, &d.Spec, &d.Spec.CommonSpec, d.Spec.Version, d.Spec.Schematic, nil, &d.Status, &d.ObjectMeta}
	case *v1beta1.WorkflowStepDefinition:
		return Definition{d, v1beta1.DefinitionWorkflowStep, &d.Spec, &d.Spec.CommonSpec, d.Spec.Version, d.Spec.Schematic, nil, &d.Status, &d.ObjectMeta}
	default:
		return Definition{}
	}
}

// HeldBy returns the definition in a revision, or false if the field that its type names is empty.
func HeldBy(revision *v1beta1.DefinitionRevision) (Definition, bool) {
	switch spec := &revision.Spec; {
	case spec.DefinitionType == v1beta1.DefinitionComponent && spec.ComponentDefinition != nil:
		return View(spec.ComponentDefinition), true
	case spec.DefinitionType == v1beta1.DefinitionTrait && spec.TraitDefinition != nil:
		return View(spec.TraitDefinition), true
	case spec.DefinitionType == v1beta1.DefinitionPolicy && spec.PolicyDefinition != nil:
		return View(spec.PolicyDefinition), true
	case spec.DefinitionType == v1beta1.DefinitionWorkflowStep && spec.WorkflowStepDefinition != nil:
		return View(spec.WorkflowStepDefinition), true
	default:
		return Definition{}, false
	}
}

// KindOf returns the ComponentDefinition of Component, and so on.
func KindOf(typ v1beta1.DefinitionType) string { return string(typ) + "Definition" }

// Template returns the definition's CUE, or "" if it has none.
func (d Definition) Template() string { return Template(d.Schematic, d.Extension) }

// Template returns the CUE of a schematic, or else that of an extension, where old definitions have it.
func Template(schematic *v1beta1.Schematic, extension *runtime.RawExtension) string {
	var cue v1beta1.CUESchematic
	if schematic != nil && schematic.CUE != nil {
		cue = *schematic.CUE
	}
	if cue.Template == "" && extension != nil {
		_ = json.Unmarshal(extension.Raw, &cue) // An extension may hold anything.
	}
	return cue.Template
}

// Frozen returns a copy of the object as revisions keep it: without status, and without what the server adds to metadata.
func (d Definition) Frozen() client.Object {
	frozen := View(d.Object.DeepCopyObject().(client.Object))
	*frozen.meta, *frozen.Status = identity(*frozen.meta), v1beta1.DefinitionStatus{}
	frozen.Object.GetObjectKind().SetGroupVersionKind(v1beta1.GroupVersion.WithKind(KindOf(d.Type)))
	return frozen.Object
}

// Matches reports whether a revision holds this very spec, restrictions aside. It compares content, because vela-core's hashes
// are not ours.
func (d Definition) Matches(revision *v1beta1.DefinitionRevision) bool {
	held, ok := HeldBy(revision)
	return ok && d.HasContentOf(held)
}

// HasContentOf reports whether two specs differ in their restrictions at most.
func (d Definition) HasContentOf(other Definition) bool {
	return equality.Semantic.DeepEqual(d.unrestricted().Spec, other.unrestricted().Spec)
}

func (d Definition) unrestricted() Definition {
	if d.Common.Restrictions != nil {
		d = View(d.Object.DeepCopyObject().(client.Object))
		d.Common.Restrictions = nil
	}
	return d
}

// identity is the metadata that a revision keeps of a definition.
func identity(meta metav1.ObjectMeta) metav1.ObjectMeta {
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	return metav1.ObjectMeta{Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations}
}
