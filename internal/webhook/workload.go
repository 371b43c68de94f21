package webhook

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

const (
	autodetect  = "autodetects.core.oam.dev"
	typePointer = "/spec/workload/type"
)

var workloadPath = specPath.Child("workload")

func (a *admitter) defaultWorkload(ctx context.Context, r request[v1beta1.ComponentDefinition], v *result) error {
	d, old := r.object, r.old
	if old != nil && (old.DeletionTimestamp != nil || equality.Semantic.DeepEqual(d.Spec, old.Spec)) {
		return nil
	}
	workload := d.Spec.Workload
	switch hasKind := workload.Definition != (v1beta1.WorkloadKind{}); {
	case workload.Type == autodetect:
		return nil
	case hasKind:
		// After kubectl apply, the type that was defaulted for an earlier kind is still there.
		isStale := old != nil && old.Spec.Workload.Type == workload.Type && old.Spec.Workload.Definition != workload.Definition
		return a.deriveWorkloadType(ctx, r, workload.Type == "" || isStale, v)
	case workload.Type != "":
		return a.requireWorkloadDefinition(ctx, d.Namespace, workload.Type, v)
	case equality.Semantic.DeepEqual(d.Spec, v1beta1.ComponentDefinitionSpec{}):
		v.set("/spec", v1beta1.ComponentDefinitionSpec{Workload: v1beta1.WorkloadDescriptor{Type: autodetect}})
	default:
		v.set("/spec/workload", v1beta1.WorkloadDescriptor{Type: autodetect}) // The parent may be absent too.
	}
	return nil
}

func (a *admitter) deriveWorkloadType(ctx context.Context, r request[v1beta1.ComponentDefinition], setType bool, v *result) error {
	workload := r.object.Spec.Workload
	mapping, err := a.mappingOf(workload.Definition)
	if mapping == nil {
		// Its CRD may be later in the same apply.
		v.warn(workloadPath.Child("definition"), "the cluster has no %s of %s", workload.Definition.Kind, workload.Definition.APIVersion)
		return err
	}
	name := mapping.Resource.GroupResource().String()
	if setType {
		v.set(typePointer, name)
	}
	if r.dryRun || !a.GenerateWorkloadDefinitions || !setType && workload.Type != name {
		return nil
	}
	generated := &v1beta1.WorkloadDefinition{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.object.Namespace, Name: name},
		Spec:       v1beta1.WorkloadDefinitionSpec{DefinitionRef: v1beta1.DefinitionReference{Name: name, Version: mapping.Resource.Version}},
	}
	if a.client.Get(ctx, client.ObjectKeyFromObject(generated), &v1beta1.WorkloadDefinition{}) == nil {
		return nil
	}
	if err := a.client.Create(ctx, generated, client.FieldOwner(oam.FieldManager)); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating WorkloadDefinition %s: %w", name, err)
	}
	return nil
}

func (a *admitter) requireWorkloadDefinition(ctx context.Context, namespace, name string, v *result) error {
	for _, namespace := range slices.Compact([]string{namespace, a.SystemNamespace}) {
		if found, err := a.exists(ctx, namespace, name, &v1beta1.WorkloadDefinition{}); found || err != nil {
			return err
		}
	}
	v.refuse(workloadPath.Child("type"), "WorkloadDefinition %q not found; give spec.workload.definition, or the type %s", name, autodetect)
	return nil
}

func (a *admitter) checkWorkload(workload v1beta1.WorkloadDescriptor, v *result) error {
	if workload.Type == "" || workload.Type == autodetect {
		return nil
	}
	mapping, err := a.mappingOf(workload.Definition)
	if mapping == nil {
		return err
	}
	if name := mapping.Resource.GroupResource().String(); name != workload.Type {
		v.refuse(workloadPath.Child("type"), "it is %q, but spec.workload.definition means %q", workload.Type, name)
	}
	return nil
}
