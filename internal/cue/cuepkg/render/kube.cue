package kube

#Type: {
	apiVersion: string
	kind:       string
	...
}

#Named: #Type & {
	metadata: {
		name:       string
		namespace?: string
		...
	}
}

// Get reads one object. It fails if there is none.
#Get: {
	#provider: "kube"
	#do:       "get"
	$params: {
		cluster:  *"" | string
		resource: #Named
	}
	$returns?: {...}
}

// List reads the objects of one kind, from all namespaces unless the filter names one.
#List: {
	#provider: "kube"
	#do:       "list"
	$params: {
		cluster:  *"" | string
		resource: #Type
		filter?: {
			namespace?: string
			matchingLabels?: [string]: string
		}
	}
	$returns?: {...}
}

// Apply creates or updates an object, which no Application then owns.
#Apply: {
	#provider: "kube"
	#do:       "apply"
	$params: {
		cluster:  *"" | string
		resource: #Named
		options?: threeWayMergePatch?: {
			// With false, fields that an earlier call set and this one leaves out are kept.
			enabled?: bool
			...
		}
	}
	$returns?: {...}
}

// Patch changes an object that exists.
#Patch: {
	#provider: "kube"
	#do:       "patch"
	$params: {
		cluster:  *"" | string
		resource: #Named
		patch: {
			type: "merge" | "json" | *"strategic"
			data: _
		}
	}
	$returns?: {...}
}
