package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/fields"
)

// assembly turns the JSON of one component's objects into objects that can be applied.
type assembly struct {
	in *Input
	inheritance
	systemLabels map[string]string
	workload     *unstructured.Unstructured
	isLate       func(*v1beta1.Definitions, v1beta1.Trait) bool
	// sensitive says that any of the objects may hold a value from a Secret.
	sensitive bool
}

func (r *Renderer) assemble(in *Input, answer cueeval.ComponentAnswer) ([]*unstructured.Unstructured, error) {
	a := assembly{in: in, inheritance: newInheritance(in.Application), systemLabels: r.systemLabels(in), isLate: r.isLate}
	a.sensitive = in.Sensitive || answer.Sensitive || r.ReadsLiveSecret(*in)
	if err := a.setWorkload(answer.Workload); err != nil {
		return nil, in.invalid(cueeval.NoTrait, "output: "+err.Error())
	}
	objects := make([]*unstructured.Unstructured, 0, 1+len(answer.Outputs))
	if !WorkloadIsManaged(in.Definitions, in.Component) {
		objects = append(objects, a.workload)
	}
	for _, output := range answer.Outputs {
		obj, err := a.output(output)
		if err != nil {
			return nil, err
		}
		objects = append(objects, obj)
	}
	return objects, nil
}

func (r *Renderer) systemLabels(in *Input) map[string]string {
	labels := map[string]string{
		oam.LabelAppName:         in.Application.Name,
		oam.LabelAppNamespace:    in.Application.Namespace,
		oam.LabelComponent:       in.Component.Name,
		oam.LabelAppRevision:     RevisionLabel(in.Revision.Name),
		oam.LabelAppRevisionHash: in.Revision.RevisionHash,
	}
	if !r.options.OmitComponentRevisionLabel {
		labels[oam.LabelComponentRevision] = ""
	}
	return labels
}

func (a *assembly) setWorkload(data json.RawMessage) (err error) {
	a.workload, err = decode(data)
	if err != nil {
		return err
	}
	if a.workload.GetName() == "" {
		a.workload.SetName(a.in.Component.Name)
	}
	a.finish(a.workload, map[string]string{
		oam.LabelResourceType: oam.ResourceTypeWorkload,
		oam.LabelWorkloadType: ExposedType(a.in.Component.Type),
	})
	return nil
}

func (a *assembly) output(output cueeval.Output) (*unstructured.Unstructured, error) {
	invalid := func(err error) error {
		return a.in.invalid(output.Trait, fmt.Sprintf("outputs.%s: %v", output.Key, err))
	}
	obj, err := decode(output.Object)
	if err != nil {
		return nil, invalid(err)
	}
	component, traitType := a.in.Component, oam.AuxiliaryWorkload
	if output.Trait != cueeval.NoTrait {
		traitType = ExposedType(component.Traits[output.Trait].Type)
	}
	labels := map[string]string{
		oam.LabelAppName:       a.in.Application.Name,
		oam.LabelComponent:     component.Name,
		oam.LabelTraitType:     traitType,
		oam.LabelTraitResource: output.Key,
	}
	if obj.GetName() == "" {
		obj.SetLabels(merged(obj.GetLabels(), labels))
		if err := a.nameOutput(traitType, obj); err != nil {
			return nil, err
		}
	}
	// vela-core leaves the objects of PostDispatch traits without this label, and a swap is to change no object.
	if output.Trait == cueeval.NoTrait || !a.isLate(a.in.Definitions, component.Traits[output.Trait]) {
		labels[oam.LabelResourceType] = oam.ResourceTypeTrait
	}
	a.finish(obj, labels)
	if output.Trait == cueeval.NoTrait {
		return obj, nil
	}
	if err := a.finishTrait(obj, output.Trait); err != nil {
		return nil, invalid(err)
	}
	return obj, nil
}

// finish gives an object its labels, annotations and namespace.
func (a *assembly) finish(obj *unstructured.Unstructured, ownLabels map[string]string) {
	labels := merged(obj.GetLabels(), a.labels, a.systemLabels, ownLabels)
	labels[oam.LabelCluster] = cmp.Or(labels[oam.LabelCluster], a.in.Placement.Cluster)
	obj.SetLabels(labels)
	obj.SetAnnotations(a.annotate(obj.GetAnnotations()))
	obj.SetNamespace(cmp.Or(a.in.Placement.Namespace, obj.GetNamespace(), a.in.Application.Namespace))
}

// finishTrait does what the trait's definition asks for its objects.
func (a *assembly) finishTrait(obj *unstructured.Unstructured, index int) error {
	traits := a.in.Component.Traits
	def := FindTrait(a.in.Definitions, traits[index].Type)
	if isRepeated(traits, index) {
		obj.SetAnnotations(merged(obj.GetAnnotations(), map[string]string{oam.AnnotationTraitIndex: strconv.Itoa(index)}))
	}
	if def.ManageWorkload {
		obj.SetLabels(merged(obj.GetLabels(), map[string]string{oam.LabelManageWorkload: "true"}))
	}
	if def.ControlPlaneOnly {
		obj.SetLabels(merged(obj.GetLabels(), map[string]string{oam.LabelCluster: oam.LocalCluster}))
		obj.SetNamespace(a.in.Application.Namespace)
	}
	if def.WorkloadRefPath == "" {
		return nil
	}
	ref := map[string]any{"apiVersion": a.workload.GetAPIVersion(), "kind": a.workload.GetKind(), "name": a.workload.GetName()}
	if err := fields.SetPath(obj.Object, def.WorkloadRefPath, ref); err != nil {
		return fmt.Errorf("workloadRefPath %q: %w", def.WorkloadRefPath, err)
	}
	return nil
}

func isRepeated(traits []v1beta1.Trait, index int) bool {
	for i, trait := range traits {
		if i != index && ExposedType(trait.Type) == ExposedType(traits[index].Type) {
			return true
		}
	}
	return false
}

// merged returns a new map, in which later maps win.
func merged(all ...map[string]string) map[string]string {
	result := make(map[string]string, 16)
	for _, m := range all {
		maps.Copy(result, m)
	}
	return result
}

// decode reads numbers as the API server does: whole ones as int64, the rest as float64.
func decode(data json.RawMessage) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(data, &obj.Object); err != nil {
		return nil, err
	}
	if obj.GetAPIVersion() == "" || obj.GetKind() == "" {
		return nil, fmt.Errorf("an object needs an apiVersion and a kind, got %q and %q", obj.GetAPIVersion(), obj.GetKind())
	}
	return obj, checkMetadata(obj.Object)
}
