package helm

// Render gives the objects of a Helm release.
//
// In a component the release is installed when they are delivered, so all of them belong in the outputs.
// In a workflow step the call installs it, and the step waits for its hooks.
#Render: {
	#provider: "helm"
	#do:       "render"
	$params: {
		chart: {
			// An oci:// address, the URL of an archive, or a name in repoURL
			source:   string
			repoURL?: string
			version?: string
			auth?: secretRef?: {name: string, namespace?: string}
		}
		release?: {name?: string, namespace?: string}
		values?: {...}
		valuesFrom?: [...{kind: "Secret" | "ConfigMap", name: string, namespace?: string, key?: string, optional?: bool}]
		// appNamespace is the default of release.namespace.
		context?: {appNamespace?: string, ...}
		// Those of the helmchart component
		options?: {...}
	}
	$returns?: {
		resources: [...{...}]
		notes?: string
	}
	...
}
