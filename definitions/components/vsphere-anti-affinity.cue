"vsphere-anti-affinity": {
	type:        "component"
	description: "Asks vCenter to keep groups of nodes on different hosts, by a VSphereAntiAffinity in the hub cluster."
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			healthPolicy: {
				let faults = [for c in _currentConditions if c.status != "True" && c.reason != "ManagedByCAPV" && c.reason != "Paused" {c}]
				isHealth: (_surveyed) && len(faults) == 0
			}
			customStatus: {
				message: [for text in _conditionMessages {text}, if _surveyed {"No group needs a module"}, "Not yet seen by the controller of anti-affinity groups"][0]
			}
		}
	}
}

template: {
	output: {
		apiVersion: "extensions.mizzen.dev/v1alpha1"
		kind:       "VSphereAntiAffinity"
		metadata:   _externalMetadata
		spec: {
			providerRef: parameter.provider
			if parameter.clusterAPI != _|_ {clusterAPI: parameter.clusterAPI}
			if parameter.nodeGroups != _|_ {nodeGroups: parameter.nodeGroups}
			if parameter.adopt {adopt: true}
		}
	}

	errs: [if (parameter.clusterAPI == _|_) == (parameter.nodeGroups == _|_) {"give either clusterAPI or nodeGroups"}]

	parameter: {
		_externalParameters

		// +usage=One group for a Cluster API cluster's control plane, and one for each of its MachineDeployments
		clusterAPI?: {
			// +usage=A Cluster in this namespace
			clusterName: string
		}
		// +usage=Groups of nodes, for clusters without Cluster API
		nodeGroups?: [...{
			// +usage=The group's name
			name: string
			// +usage=The member cluster that has the nodes; by default the control plane
			cluster?: string
			// +usage=A label selector, with matchLabels or matchExpressions
			nodeSelector: {...}
		}]
		// +usage=Take over the modules that CAPV has left behind
		adopt: *false | bool
	}
}

_surveyed: (*context.output.status.observedGeneration | 0) == context.output.metadata.generation
