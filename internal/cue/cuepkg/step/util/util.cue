package util

#ConvertString: {
	#provider: "util"
	#do:       "string"
	$params: bt:    bytes
	$returns?: str: string
	...
}

// PatchK8sObject patches a value as a trait would. It writes nothing.
#PatchK8sObject: {
	#provider: "util"
	#do:       "patch-k8s-object"
	$params: {value: {...}, patch: {...}}
	$returns?: {result?: {...}, err?: string}
	...
}

// Log writes data to the controller's log, and records where the step's other logs are.
#Log: {
	#provider: "util"
	#do:       "log"
	$params: {data?: string | {...}, level: *3 | int, source?: #LogSource}
}

#LogSource: {
	url?: string
	resources?: [...{cluster?: string, namespace?: string, name?: string, labelSelector?: {...}}]
}
