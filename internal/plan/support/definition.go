package support

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// installers are the component types that install a package of definitions. Each is built on the CUE package of its name.
var installers = []string{"addon", "crate", "module"}

// IsInstaller reports whether KubeVela has a component type of that name which Mizzen lacks.
func IsInstaller(componentType string) bool { return slices.Contains(installers, componentType) }

// InDefinition looks at a component, trait, policy or step definition.
func InDefinition(definition runtime.Object) []Finding {
	_, findings := inDefinition(definition)
	return findings
}

// ThroughDefinition is InDefinition for a message about an Application, which has to name the definition.
func ThroughDefinition(definition Definition) []Finding {
	kind, findings := inDefinition(definition)
	return of(kind, definition.GetName(), findings)
}

// Definition is a definition of any kind.
type Definition interface {
	runtime.Object
	GetName() string
}

func inAll[D any, P interface {
	*D
	Definition
}](definitions map[string]P) (findings []Finding) {
	for _, definition := range definitions {
		if definition != nil {
			findings = append(findings, ThroughDefinition(definition)...)
		}
	}
	return findings
}

func inDefinition(definition runtime.Object) (kind string, _ []Finding) {
	switch d := definition.(type) {
	case *v1beta1.ComponentDefinition:
		return "ComponentDefinition", append(installerIn(d.Spec.Schematic), inDefinitionSpec(d.Spec.CommonSpec, d.Spec.Extends)...)
	case *v1beta1.TraitDefinition:
		return "TraitDefinition", inDefinitionSpec(d.Spec.CommonSpec, d.Spec.Extends)
	case *v1beta1.PolicyDefinition:
		return "PolicyDefinition", inDefinitionSpec(d.Spec.CommonSpec, "")
	case *v1beta1.WorkflowStepDefinition:
		return "WorkflowStepDefinition", inDefinitionSpec(d.Spec.CommonSpec, "")
	default:
		return "", nil
	}
}

func inDefinitionSpec(spec v1beta1.CommonSpec, extends string) (findings []Finding) {
	const noCrates = "the definitions of a crate or module are not supported"
	switch {
	case spec.Crate != "":
		findings = append(findings, Finding{Path: "spec.crate", Problem: noCrates})
	case spec.Module != "":
		findings = append(findings, Finding{Path: "spec.module", Problem: noCrates})
	case spec.APIVersion != "":
		findings = append(findings, Finding{Path: "spec.apiVersion", Problem: noCrates})
	}
	if extends != "" {
		findings = append(findings, Finding{Path: "spec.extends", Problem: "extends is not supported"})
	}
	return append(findings, unknownFields("spec.", spec.Unknown)...)
}

// installerIn goes by the template's imports, since users may have a definition of their own with such a name.
func installerIn(schematic *v1beta1.Schematic) []Finding {
	if schematic == nil || schematic.CUE == nil {
		return nil
	}
	for _, name := range installers {
		template, path := schematic.CUE.Template, "vela/"+name
		if strings.Contains(template, path) && slices.Contains(cueeval.Imports(template), path) {
			return []Finding{{Path: "spec.schematic.cue.template", Problem: fmt.Sprintf("the component type %s is not supported", name), Tolerated: true}}
		}
	}
	return nil
}

// Installation is what tells the objects of KubeVela's chart from those of users.
type Installation struct {
	SystemNamespace string
	// DenyListType is --workflow-http-deny-config-template-name, which the chart also gives to its ConfigTemplate.
	DenyListType string
}

// Ships reports whether an object of a kind that is not supported may be one that KubeVela's chart installs. Those do nothing
// until they are used, and refusing them would fail the chart's upgrade.
func (i Installation) Ships(kind string, object metav1.Object) bool {
	isSystems := object.GetNamespace() == i.SystemNamespace
	switch kind {
	case "SourceDefinition":
		return isSystems
	case "ConfigTemplate":
		return object.GetName() == i.DenyListType || isSystems && object.GetLabels()["app.kubernetes.io/managed-by"] == "Helm"
	default:
		return false
	}
}
