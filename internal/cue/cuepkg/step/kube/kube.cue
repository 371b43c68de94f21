package kube

#Filter: {
	namespace?: string
	matchingLabels?: [string]: string
}

// Apply creates or updates an object, which the Application then owns. Its namespace defaults to "default".
#Apply: {
	#provider: "kube"
	#do:       "apply"
	$params: {
		cluster: *"" | string
		value: {...}
		// Accepted and ignored. See Patch.
		patch?: {...}
	}
	$returns?: {
		value?: {...}
		// Never set, since a failure fails the step.
		err?: string
	}
	...
}

// ApplyInParallel is Apply for many objects.
#ApplyInParallel: {
	#provider: "kube"
	#do:       "apply-in-parallel"
	$params: {
		cluster: *"" | string
		value: [...{...}]
	}
	$returns?: value?: [...{...}]
	...
}

// Patch changes the live object that value names, as a trait's patch would, and applies the outcome.
#Patch: {
	#provider: "kube"
	#do:       "patch"
	$params: {
		cluster: *"" | string
		value: {...}
		patch: {...}
	}
	$returns?: result?: {...}
	...
}

// Read gives the object that value names. If there is none, it sets err and gives value back.
#Read: {
	#provider: "kube"
	#do:       "read"
	$params: {
		cluster: *"" | string
		value: {...}
	}
	$returns?: {
		value?: {...}
		err?: string
	}
	...
}

// List gives the objects of one kind, from all namespaces unless the filter names one.
#List: {
	#provider: "kube"
	#do:       "list"
	$params: {
		cluster: *"" | string
		// Either of these names the apiVersion and the kind.
		resource?: {...}
		value?: {...}
		filter?: #Filter
	}
	$returns?: {
		values?: {...}
		err?: string
	}
	...
}

// Delete removes the object that value names or, given a filter, each match of that kind.
#Delete: {
	#provider: "kube"
	#do:       "delete"
	$params: {
		cluster: *"" | string
		value: {
			apiVersion: string
			kind:       string
			metadata: {
				name?:      string
				namespace?: string
				...
			}
			...
		}
		filter?: #Filter
	}
	$returns?: {
		value?: {...}
		err?: string
	}
	...
}
