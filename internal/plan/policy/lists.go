package policy

import (
	"fmt"
	"strings"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// List is one list of policies' names in a step's properties.
type List struct {
	// Field is such as policies or components[1].policies.
	Field string
	Names []string
	// OnlyTopologies is true if no other type of policy has an effect there.
	OnlyTopologies bool
}

// ListsIn returns the policies that a deploy or deploy-components step delivers under, and none for any other step.
// Properties that cannot be read are left for the step to report.
func ListsIn(step v1alpha1.SubStep) (lists []List) {
	switch name, _, _ := strings.Cut(step.Type, "@"); name {
	case workflow.TypeDeploy:
		if deploy, err := DeployOf(step.Properties); err == nil || deploy.Policies != nil {
			lists = append(lists, List{Field: "policies", Names: deploy.Policies})
		}
	case workflow.TypeDeployComponents:
		deploy, _ := DeployComponentsOf(step.Properties)
		for i, component := range deploy.Components {
			lists = append(lists, List{Field: fmt.Sprintf("components[%d].policies", i), Names: component.Policies, OnlyTopologies: true})
		}
	}
	return lists
}
