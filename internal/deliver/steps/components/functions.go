// Package components answers the calls of steps that deliver an Application's components:
// those of vela/oam, vela/multicluster and vela/terraform, and their flat spellings.
package components

import (
	"mizzen.dev/mizzen/internal/deliver/steps/call"
)

// Options say where components may go.
type Options struct {
	// DeprecatedPolicySpec is the gate of that name.
	DeprecatedPolicySpec bool
}

// Functions returns the functions by name.
func Functions(o Options) call.Table {
	table := call.Table{}
	for provider, functions := range map[string]map[string]call.Function{
		"oam": {
			"component-apply":     call.Of(applyComponent),
			"component-render":    call.Of(renderComponent),
			"apply-components":    call.Of(applyAll),
			"restart-workflow":    call.Of(restartWorkflow),
			"load":                call.Typed(loadByName),
			"load-comps-in-order": call.Typed(loadInOrder),
			"load-policies":       call.Typed(loadPolicies),
		},
		"multicluster": {
			"deploy":                                call.Of(o.deploy),
			"deploy-components":                     call.Of(o.deployComponents),
			"get-placements-from-topology-policies": call.Typed(o.placements),
			"move-state":                            call.Of(moveState),
			"list-clusters":                         call.Typed(o.listClusters),
		},
		"terraform": {
			"load-terraform-components": call.Typed(loadTerraform),
			"get-connection-status":     call.Typed(connectionStatus),
		},
		call.ProviderOp: {
			"apply-component-remaining": call.Of(applyRemainingObjects),
			"prepare-env-binding":       call.Typed(prepareEnvironment),
			"apply-env-binding":         call.Of(applyEnvironment),
			"deploy-cloud-resource":     call.Of(deployCloudResources),
			"share-cloud-resource":      call.Of(shareCloudResources),
		},
	} {
		for name, function := range functions {
			table[call.Name{Provider: provider, Function: name}] = function
			table[call.Name{Provider: call.ProviderOp, Function: name}] = function
		}
	}
	return table
}

// value and outputs are the fields under which functions give their results.
type (
	value[T any] struct {
		Value T `json:"value"`
	}
	outputs[T any] struct {
		Outputs T `json:"outputs"`
	}
)
