package multicluster

// Deploy delivers the components as topology, override and replication policies say, and waits for their health.
#Deploy: {
	#provider: "multicluster"
	#do:       "deploy"
	$params: {
		policies: [...string]
		inlinePolicies: *[] | [...{...}]
		parallelism:              int
		ignoreTerraformComponent: bool
	}
	$returns?: {...}
}

// DeployComponents delivers each component to the places of its own topology policies, and waits for their health.
#DeployComponents: {
	#provider: "multicluster"
	#do:       "deploy-components"
	$params: components: [...{name: string, policies: [...string]}]
	$returns?: {...}
}

// MoveState waits until operators have handed over the registered resources on one cluster, and their state is saved for another.
#MoveState: {
	#provider: "multicluster"
	#do:       "move-state"
	$params: {from: string, to: string, force: *false | bool}
	$returns?: {...}
}

#GetPlacementsFromTopologyPolicies: {
	#provider: "multicluster"
	#do:       "get-placements-from-topology-policies"
	$params: policies: [...string]
	$returns?: placements: [...{cluster: string, namespace: string}]
}

// ListClusters names the member clusters, so not local.
#ListClusters: {
	#provider: "multicluster"
	#do:       "list-clusters"
	$returns?: outputs: clusters: [...string]
}
