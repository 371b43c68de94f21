package definition

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// generateWorkload creates the WorkloadDefinition that workload.definition implies. Several
// definitions may imply the same one, so none owns it, and one that exists is left as it is.
func (s *scope) generateWorkload(ctx context.Context) error {
	spec, isComponent := s.definition.Spec.(*v1beta1.ComponentDefinitionSpec)
	if !isComponent || !s.options.GenerateWorkloadDefinitions || spec.Workload.Definition.Kind == "" {
		return nil
	}
	kind := schema.FromAPIVersionAndKind(spec.Workload.Definition.APIVersion, spec.Workload.Definition.Kind)
	mapping, err := s.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// This is not an error: the CRD may be installed later, or exist only in member clusters.
		s.backOff(s.definition.Object.GetCreationTimestamp())
		return nil
	} else if err != nil {
		return fmt.Errorf("looking up workload.definition: %w", err)
	}
	name := mapping.Resource.GroupResource().String()
	if spec.Workload.Type != "" && spec.Workload.Type != name {
		return nil
	}
	workload := &v1beta1.WorkloadDefinition{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.request.Namespace, Name: name},
		Spec:       v1beta1.WorkloadDefinitionSpec{DefinitionRef: v1beta1.DefinitionReference{Name: name, Version: mapping.Resource.Version}},
	}
	if err := s.client.Get(ctx, client.ObjectKeyFromObject(workload), &v1beta1.WorkloadDefinition{}); !apierrors.IsNotFound(err) {
		return err
	}
	if err := s.client.Create(ctx, workload); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating WorkloadDefinition %s: %w", name, err)
	}
	return nil
}
