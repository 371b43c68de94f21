package spechash

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// The hashed shapes of definitions.
//
//nolint:revive // They are exported only because the format spells their names so.
type (
	ComponentDefinitionSpec struct {
		Version                    string
		Workload                   WorkloadTypeDescriptor
		ChildResourceKinds         []v1beta1.ChildResourceKind
		RevisionLabel, PodSpecPath string
		Status                     *Status
		Schematic                  *Schematic
		Extension                  *runtime.RawExtension
	}
	WorkloadDefinitionSpec struct {
		Reference                  v1beta1.DefinitionReference
		ChildResourceKinds         []v1beta1.ChildResourceKind
		RevisionLabel, PodSpecPath string
		Status                     *Status
		Schematic                  *Schematic
		Extension                  *runtime.RawExtension
	}
	TraitDefinitionSpec struct {
		Reference                         v1beta1.DefinitionReference
		RevisionEnabled                   bool
		WorkloadRefPath                   string
		PodDisruptive                     bool
		AppliesToWorkloads, ConflictsWith []string
		Schematic                         *Schematic
		Status                            *Status
		Extension                         *runtime.RawExtension
		ManageWorkload, ControlPlaneOnly  bool
		Stage                             v1beta1.Stage
		Version                           string
	}
	PolicyDefinitionSpec struct {
		Reference         v1beta1.DefinitionReference
		Schematic         *Schematic
		ManageHealthCheck bool
		Version, Scope    string
		Global            bool
		Priority          int32
	}
	WorkflowStepDefinitionSpec struct {
		Reference v1beta1.DefinitionReference
		Schematic *Schematic
		Version   string
	}
	WorkloadTypeDescriptor struct {
		Type       string
		Definition WorkloadGVK
	}
	Schematic struct {
		CUE       *CUE
		Terraform *Terraform
	}
	Terraform struct {
		Configuration, Type, Path        string
		WriteConnectionSecretToReference *SecretReference
		ProviderReference                *Reference
		DeleteResource                   bool
		Region                           string
		GitCredentialsSecretReference    *corev1.SecretReference
	}
	WorkloadGVK     v1beta1.WorkloadKind
	Status          v1beta1.StatusSnippets
	CUE             v1beta1.CUESchematic
	SecretReference v1beta1.ConnectionSecretReference
	Reference       v1beta1.ProviderReference
)

func componentDefinitionOf(s *v1beta1.ComponentDefinitionSpec) ComponentDefinitionSpec {
	return ComponentDefinitionSpec{
		s.Version, WorkloadTypeDescriptor{s.Workload.Type, WorkloadGVK(s.Workload.Definition)}, s.ChildResourceKinds,
		s.RevisionLabel, s.PodSpecPath, (*Status)(s.Status), schematicOf(s.Schematic), s.Extension,
	}
}

func workloadDefinitionOf(s *v1beta1.WorkloadDefinitionSpec) WorkloadDefinitionSpec {
	hashed := WorkloadDefinitionSpec{s.DefinitionRef, s.ChildResourceKinds, s.RevisionLabel, s.PodSpecPath, (*Status)(s.Status), nil, s.Extension}
	if s.Schematic != nil {
		hashed.Schematic = schematicOf(&s.Schematic.Schematic)
	}
	return hashed
}

func traitDefinitionOf(s *v1beta1.TraitDefinitionSpec) TraitDefinitionSpec {
	return TraitDefinitionSpec{
		s.DefinitionRef, s.RevisionEnabled, s.WorkloadRefPath, s.PodDisruptive, s.AppliesToWorkloads, s.ConflictsWith,
		schematicOf(s.Schematic), (*Status)(s.Status), s.Extension, s.ManageWorkload, s.ControlPlaneOnly, s.Stage, s.Version,
	}
}

func policyDefinitionOf(s *v1beta1.PolicyDefinitionSpec) PolicyDefinitionSpec {
	return PolicyDefinitionSpec{s.DefinitionRef, schematicOf(s.Schematic), s.ManageHealthCheck, s.Version, s.Scope, s.Global, s.Priority}
}

func stepDefinitionOf(s *v1beta1.WorkflowStepDefinitionSpec) WorkflowStepDefinitionSpec {
	return WorkflowStepDefinitionSpec{s.DefinitionRef, schematicOf(s.Schematic), s.Version}
}

func schematicOf(s *v1beta1.Schematic) *Schematic {
	if s == nil {
		return nil
	}
	hashed := &Schematic{CUE: (*CUE)(s.CUE)}
	if t := s.Terraform; t != nil {
		hashed.Terraform = &Terraform{
			t.Configuration, t.Type, t.Path, (*SecretReference)(t.WriteConnectionSecretToRef), (*Reference)(t.ProviderRef),
			ptr.Deref(t.DeleteResource, false), t.CustomRegion, t.GitCredentialsSecretReference,
		}
	}
	return hashed
}
