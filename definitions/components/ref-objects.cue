"ref-objects": {
	type:        "component"
	description: "Copies of objects that exist in a cluster or at a URL. The first one is the workload that traits patch."
	labels:      _hiddenInUIs
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			healthPolicy: {
				if _isDeployment {
					_rollout
					isHealth: rolledOut && _workloadsReady
				}
				if !(_isDeployment) {isHealth: _workloadsReady}
			}
			customStatus: {
				if _isDeployment {
					_rollout
					message: [if rolledOut && !_workloadsReady {_workloadsMessage}, _readyMessage][0]
				}
				if !(_isDeployment) {message: _workloadsMessage}
			}
		}
	}
}

template: {
	// By the time of rendering, the controller has put the objects in place of the references to them.
	let fetched = [if parameter.objects != _|_ for object in parameter.objects if object.kind != _|_ {object}]

	_manifestOutputs

	errs: [if len(fetched) == 0 {"objects: there are none; only a deploy step delivers them, and a labelSelector must match"}]

	parameter: {
		// +usage=The objects to copy, each chosen by name or by labels
		objects?: [...{
			// +usage=The resource, such as deployment or configmaps
			resource?: string
			// +usage=Its API group
			group?: string
			// +usage=The object's name; by default the component's, unless labelSelector is set
			name?: string
			// +usage=Labels that the objects must have, in place of a name
			labelSelector?: [string]: string
			// +usage=The namespace to look in; by default the Application's
			namespace?: string
			// +usage=The cluster to look in; by default the hub cluster
			cluster?: string
			...
		}]
		// +usage=URLs of files with manifests
		urls?: [...string]
	}
}

_manifests:    fetched
_isDeployment: context.output.apiVersion == "apps/v1" && context.output.kind == "Deployment"
