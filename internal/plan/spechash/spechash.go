// Package spechash computes the hashes that vela-core stores and later compares. With any other value it would
// take a revision of Mizzen's for a different one, and run the Application again after a swap back.
//
// The format is hashstructure's second. It takes in the names of types, and the names and order of their fields,
// so the types of this package are part of it and must stay as they are.
package spechash

import (
	"strconv"

	"github.com/mitchellh/hashstructure/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Component hashes an entry of an Application's components.
func Component(component v1beta1.Component) string { return sum(componentOf(component)) }

// Definition hashes the spec of a definition of any kind, without its restrictions. It is empty for anything else.
func Definition(definition runtime.Object) string {
	switch d := definition.(type) {
	case *v1beta1.ComponentDefinition:
		return withLaterFields(sum(componentDefinitionOf(&d.Spec)), d.Spec.CommonSpec, d.Spec.Inheritance)
	case *v1beta1.WorkloadDefinition:
		return sum(workloadDefinitionOf(&d.Spec))
	case *v1beta1.TraitDefinition:
		return withLaterFields(sum(traitDefinitionOf(&d.Spec)), d.Spec.CommonSpec, d.Spec.Inheritance)
	case *v1beta1.PolicyDefinition:
		return withLaterFields(sum(policyDefinitionOf(&d.Spec)), d.Spec.CommonSpec, v1beta1.Inheritance{})
	case *v1beta1.WorkflowStepDefinition:
		return withLaterFields(sum(stepDefinitionOf(&d.Spec)), d.Spec.CommonSpec, v1beta1.Inheritance{})
	default:
		return ""
	}
}

// withLaterFields adds the fields that the format lacks to a hash, if any is set.
func withLaterFields(hash string, common v1beta1.CommonSpec, inheritance v1beta1.Inheritance) string {
	if common.Crate+common.Module+common.APIVersion == "" && len(common.Unknown) == 0 && inheritance == (v1beta1.Inheritance{}) {
		return hash
	}
	return sum([]string{hash, common.Crate, common.Module, common.APIVersion, sum(common.Unknown), inheritance.Extends, strconv.FormatBool(inheritance.Abstract)})
}

// Snapshot hashes the content of an ApplicationRevision, but for the mode of its Workflow object.
func Snapshot(snapshot *v1beta1.Snapshot) string {
	var parts struct { // the type has no name in the format
		ApplicationSpecHash string

		WorkloadDefinitionHash, ComponentDefinitionHash, TraitDefinitionHash, ScopeDefinitionHash map[string]string
		PolicyDefinitionHash, WorkflowStepDefinitionHash, PolicyHash                              map[string]string

		WorkflowHash, ReferredObjectsHash string
	}
	parts.ApplicationSpecHash = sum(specOf(&snapshot.Application.Spec))
	parts.WorkloadDefinitionHash = byName(snapshot.WorkloadDefinitions)
	parts.ComponentDefinitionHash = byName(snapshot.ComponentDefinitions)
	parts.TraitDefinitionHash = byName(snapshot.TraitDefinitions)
	parts.PolicyDefinitionHash = byName(snapshot.PolicyDefinitions)
	parts.WorkflowStepDefinitionHash = byName(snapshot.WorkflowStepDefinitions)
	parts.PolicyHash = map[string]string{}
	for key, policy := range snapshot.Policies {
		parts.PolicyHash[key] = sum(policy.Properties) + policy.Type
	}
	if snapshot.Workflow != nil {
		parts.WorkflowHash = sum(each(snapshot.Workflow.Steps, stepOf))
	}
	parts.ReferredObjectsHash = sum(snapshot.ReferredObjects)
	return sum(parts)
}

func byName[D interface {
	comparable
	runtime.Object
}](definitions map[string]D) map[string]string {
	var absent D
	hashes := make(map[string]string, len(definitions))
	for name, definition := range definitions {
		if definition != absent {
			hashes[name] = Definition(definition)
		}
	}
	return hashes
}

func sum[Shape any](value Shape) string {
	hash, _ := hashstructure.Hash(value, hashstructure.FormatV2, nil) // only a function or a channel has no hash
	return strconv.FormatUint(hash, 16)
}

func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
