import "vela/helm"

helmchart: {
	type:        "component"
	description: "A Helm release, of a chart from a repository, an OCI registry or a URL."
	labels: "custom.definition.oam.dev/category": "helm"
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			healthPolicy: {
				_problems
				isHealth: len(problems) == 0
			}
			customStatus: {
				_problems
				if len(problems) == 0 {message: "Deployed"}
				if len(problems) > 0 {message: problems[0]}
			}
		}
	}
}

template: {
	let releaseName = [if parameter.release.name != _|_ {parameter.release.name}, context.name][0]
	let releaseNamespace = [if parameter.release.namespace != _|_ {parameter.release.namespace}, context.namespace][0]
	let caller = {appName: context.appName, appNamespace: context.namespace, name: context.name, namespace: context.namespace}

	_release: helm.#Render & {
		$params: {
			chart: parameter.chart
			release: {name: releaseName, namespace: releaseNamespace}
			if parameter.values != _|_ {values: parameter.values}
			if parameter.valuesFrom != _|_ {valuesFrom: parameter.valuesFrom}
			if parameter.options != _|_ {options: parameter.options}
			context: caller
		}
	}

	// A chart has no one main object, so the workload is a summary of the release.
	output: {
		apiVersion: "v1"
		kind:       "ConfigMap"
		metadata: {
			name:      "\(releaseName)-helm-release"
			namespace: releaseNamespace
			annotations: "helm.oam.dev/chart": parameter.chart.source
			if len(parameter.chart.source) < 64 && parameter.chart.source =~ #"^[[:alnum:]]([\w.-]*[[:alnum:]])?$"# {
				labels: "helm.oam.dev/chart": parameter.chart.source
			}
		}
		data: {
			"releaseName":      releaseName
			"releaseNamespace": releaseNamespace
			chartSource:        parameter.chart.source
			if parameter.chart.repoURL != _|_ {repoURL: parameter.chart.repoURL}
			if parameter.chart.version != _|_ {chartVersion: parameter.chart.version}
			resourceCount: "\(len(_release.$returns.resources))"
		}
	}
	outputs: {
		if _release.$returns != _|_ for position, object in _release.$returns.resources {"helm-resource-\(position)": object}
	}

	parameter: {
		// +usage=Where the chart comes from
		chart: {
			// +usage=An oci:// address, the URL of an archive, or the chart's name in repoURL
			source: string
			// +usage=The chart repository, if source is a name
			repoURL?: string
			// +usage=A version, a range such as ^1.2, or a tag; latest is the newest that is no pre-release
			version?: *"latest" | string
			// +usage=How to log in
			auth?: {
				// +usage=A Secret of type Opaque, basic-auth, dockerconfigjson or tls
				secretRef?: {
					// +usage=Its name
					name: string
					// +usage=The release's namespace, which is the default, or the Application's
					namespace?: string
				}
			}
		}
		// +usage=What the release is called, and where it goes
		release?: {
			// +usage=By default the component's name
			name?: string
			// +usage=By default the component's namespace
			namespace?: string
		}
		// +usage=The chart's values; they win over valuesFrom
		values?: {...}
		// +usage=Values in Secrets and ConfigMaps, of which the later win. A change of their data starts a run
		valuesFrom?: [...{
			// +usage=The kind of the object
			kind: "Secret" | "ConfigMap"
			// +usage=Its name
			name: string
			// +usage=The release's namespace, which is the default, or the Application's
			namespace?: string
			// +usage=The key that holds the YAML; by default values.yaml
			key?: string
			// +usage=Go on without it if the object or the key is missing
			optional?: *false | bool
		}]
		// +usage=Conditions that the release's objects must have for the component to be healthy. Its workloads must be ready in any case
		healthStatus?: [...{
			// +usage=The object to look at
			resource: {
				// +usage=Its kind
				kind: string
				// +usage=Its name; without one, any object of the kind will do
				name?: string
			}
			// +usage=An entry of its status.conditions
			condition: {
				// +usage=Such as Available or Complete
				type: string
				// +usage=By default True
				status?: "True" | "False"
			}
		}]
		// +usage=How the release is installed
		options?: {
			// +usage=What to do with the chart's crds/: nothing, create those that are missing (the default), or also upgrade those that exist
			crds?: "Skip" | "Create" | "CreateReplace"
			// +usage=false is the same as crds: Skip
			includeCRDs?: *true | bool
			// +usage=Has no effect: test hooks run only under helm test
			skipTests?: *true | bool
			// +usage=Run no hooks
			skipHooks?: *false | bool
			// +usage=Create the release's namespace if it is missing
			createNamespace?: *true | bool
			// +usage=How long each hook may take, and the objects to get ready under wait
			timeout?: *"5m" | string
			// +usage=How many revisions Helm's history keeps
			maxHistory?: *10 | int
			// +usage=As wait, and after a failed hook or a time-out put the last deployed revision back
			atomic?: *false | bool
			// +usage=Run the post hooks, and count the release as deployed, only once its objects are ready
			wait?: *false | bool
			// +usage=Has no effect: the chart's fields are always taken from other writers
			force?: *false | bool
			// +usage=Roll the pods of Deployments, StatefulSets and DaemonSets at each revision
			recreatePods?: *false | bool
			// +usage=Delete what an upgrade has added if a hook fails or time runs out
			cleanupOnFail?: *false | bool
			// +usage=How long a downloaded chart is used
			cache?: {
				// +usage=Components share downloads only if this is the same
				key?: string
				// +usage=For any version, in place of the two below; 0 turns the cache off
				ttl?: string
				// +usage=For an exact version that is no pre-release
				immutableTTL?: *"24h" | string
				// +usage=For any other version, and for a URL
				mutableTTL?: *"5m" | string
			}
		}
	}
}

_problems: {
	// Mizzen supplies context.conditions, and then leaves out the outputs. Under vela-core the same list is made from those.
	let conditions = [
		if context.conditions != _|_ {context.conditions},
		[
			if context.outputs != _|_ for _, object in context.outputs if object.status.conditions != _|_
			for has in object.status.conditions {kind: object.kind, name: object.metadata.name, type: has.type, status: has.status},
		],
	][0]
	let waitsForWorkloads = context.output.metadata.annotations["app.oam.dev/disable-health-check"] == _|_
	problems: [
		if parameter.healthStatus != _|_ for wanted in parameter.healthStatus
		let status = [if wanted.condition.status != _|_ {wanted.condition.status}, "True"][0]
		let name = [if wanted.resource.name != _|_ {wanted.resource.name}, ""][0]
		let good = [for has in conditions if has.kind == wanted.resource.kind if name == "" || has.name == name if has.type == wanted.condition.type && has.status == status {true}]
		if len(good) == 0 {"Waiting for \(wanted.condition.type)=\(status) on \(wanted.resource.kind)" + [if name != "" {" \(name)"}, ""][0]},
		if waitsForWorkloads && !_workloadsReady {_workloadsMessage},
	]
}
