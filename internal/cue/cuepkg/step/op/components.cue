// The flat spelling of vela/oam, vela/multicluster and vela/terraform, and the functions for env-binding policies.
package op

import "vela/oam"

#ApplyComponent: oam.#Order & {#provider: "op", #do: "component-apply", waitHealthy: *true | bool, ...}
#RenderComponent: oam.#Order & {#provider: "op", #do: "component-render", ...}

#Load: {#provider: "op", #do: "load", app?: string, value?: {...}, ...}
#LoadInOrder: {#provider: "op", #do: "load-comps-in-order", app?: string, value?: [...{...}], ...}
#LoadPolicies: {#provider: "op", #do: "load-policies", app?: string, value?: {...}, ...}
#LoadComponets:        #Load
#LoadComponetsInOrder: #LoadInOrder

// ApplyRemaining applies all components but the exceptions.
#ApplyRemaining: {#provider: "op", #do: "apply-components", exceptions: [...string], ...}
#ApplyApplication: {#provider: "op", #do: "apply-components", ...}
#ApplyApplicationInParallel: {#provider: "op", #do: "apply-components", waitHealthy: false, ...}

// ApplyComponentRemaining applies one component's objects, but for the outputs that exceptions names. It does not wait.
#ApplyComponentRemaining: {#provider: "op", #do: "apply-component-remaining", component: string, exceptions: [...string], ...}

#Deploy: {
	#provider: "op"
	#do:       "deploy"
	policies: [...string]
	inlinePolicies: *[] | [...{...}]
	parallelism:              int
	ignoreTerraformComponent: bool
}
#GetPlacementsFromTopologyPolicies: {#provider: "op", #do: "get-placements-from-topology-policies", policies: [...string], placements: [...#PlacementDecision]}
#ListClusters: {#provider: "op", #do: "list-clusters", outputs: clusters: [...string]}
#PlacementDecision: {cluster?: string, namespace?: string}

#LoadTerraformComponents: {#provider: "op", #do: "load-terraform-components", outputs: components: [...{...}]}
#GetConnectionStatus: {#provider: "op", #do: "get-connection-status", inputs: componentName: string, outputs: healthy?: bool}

// An empty policy means the first of the type env-binding.
#PrepareEnvBinding: {
	#provider: "op"
	#do:       "prepare-env-binding"
	inputs: {env: string, policy: string}
	outputs: {components: [...{...}], decisions: [...#PlacementDecision]}
}
#ApplyEnvBindApp: {#provider: "op", #do: "apply-env-binding", env: string, policy: string, app?: string, namespace?: string, parallel?: bool}
#DeployCloudResource: {#provider: "op", #do: "deploy-cloud-resource", env: string, policy: string, name?: string, namespace?: string}
#ShareCloudResource: {
	#provider:  "op"
	#do:        "share-cloud-resource"
	env:        string
	policy:     string
	name?:      string
	namespace?: string
	placements: [...#PlacementDecision]
}
