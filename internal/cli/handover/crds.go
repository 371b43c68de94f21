package handover

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// planCRDs creates those that are missing, which an upgrade does not. The others stay: Mizzen runs with them already, and a newer
// KubeVela's have fields that the server would drop from every object.
func (p *planner) planCRDs(ctx context.Context) error {
	for _, file := range p.Chart.CRDObjects() {
		ours := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(file.File.Data, ours); err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		live, err := p.read(ctx, ours)
		if err != nil {
			return err
		}
		if live == nil {
			p.add(func(ctx context.Context) error { return p.client.Create(ctx, ours, client.FieldOwner(fieldManager)) }, "create %s", nameOf(ours))
			continue
		}
		var have, next apiextensionsv1.CustomResourceDefinition
		for from, into := range map[*unstructured.Unstructured]any{live: &have, ours: &next} {
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(from.Object, into); err != nil {
				return fmt.Errorf("%s: %w", nameOf(from), err)
			}
		}
		extra, missing := droppedFields(&have, &next), droppedFields(&next, &have)
		if len(extra) > 0 {
			p.warn("the cluster's CRD %s has fields that the chart's lacks (%s); when you upgrade later, do not apply the chart's over it", have.Name, some(extra))
		}
		restricts := slices.ContainsFunc(p.after.objects.ofKind(have.Spec.Names.Kind), func(definition *unstructured.Unstructured) bool {
			_, has, _ := unstructured.NestedFieldNoCopy(definition.Object, "spec", "restrictions")
			return has
		})
		if restricts && slices.Contains(missing, ".spec.restrictions") {
			p.block("the cluster's CRD %s has no spec.restrictions; apply the chart's CRDs first, or leave definitionRestrictions out", have.Name)
		} else if len(missing) > 0 {
			p.note("the cluster's CRD %s lacks fields of the chart's (%s), until you apply that", have.Name, some(missing))
		}
	}
	return nil
}

// droppedFields returns the paths that one CRD stores and another would not.
func droppedFields(have, next *apiextensionsv1.CustomResourceDefinition) (paths []string) {
	for _, version := range have.Spec.Versions {
		i := slices.IndexFunc(next.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version.Name })
		if version.Storage && i >= 0 && version.Schema != nil && next.Spec.Versions[i].Schema != nil {
			paths = droppedBelow("", version.Schema.OpenAPIV3Schema, next.Spec.Versions[i].Schema.OpenAPIV3Schema)
		}
	}
	return paths
}

func droppedBelow(path string, have, next *apiextensionsv1.JSONSchemaProps) (paths []string) {
	if have == nil || next == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(have.Properties)) {
		if kept, isKept := next.Properties[name]; isKept {
			paths = append(paths, droppedBelow(path+"."+name, new(have.Properties[name]), &kept)...)
		} else if !ptr.Deref(next.XPreserveUnknownFields, false) && next.AdditionalProperties == nil {
			paths = append(paths, path+"."+name)
		}
	}
	if have.Items != nil && next.Items != nil {
		paths = append(paths, droppedBelow(path+"[*]", have.Items.Schema, next.Items.Schema)...)
	}
	if have.AdditionalProperties != nil && next.AdditionalProperties != nil {
		paths = append(paths, droppedBelow(path+".*", have.AdditionalProperties.Schema, next.AdditionalProperties.Schema)...)
	}
	return paths
}
