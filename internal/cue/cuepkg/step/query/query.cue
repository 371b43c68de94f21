package query

// App names an Application, and narrows down its objects.
#App: {
	name:      string
	namespace: string
	filter?: {
		cluster?:          string
		clusterNamespace?: string
		components?: [...string]
		apiVersion?: string
		kind?:       string
		// Leave out what only earlier runs delivered.
		queryNewest?: bool
	}
	withStatus?: bool
	// Also find the objects that the delivered ones own, such as pods.
	withTree?: bool
}

#Listing: {
	list?: [...{...}]
	err?: string
}

_#AppQuery: {
	#provider: "query"
	$params: app: #App
	$returns?: #Listing
	...
}

// ListResourcesInApp gives the live objects that an Application has delivered.
#ListResourcesInApp: {
	_#AppQuery
	#do: "listResourcesInApp"
}

// ListAppliedResources gives what an Application has on record.
#ListAppliedResources: {
	_#AppQuery
	#do: "listAppliedResources"
}

// GetApplicationTree adds to each of those a resourceTree of what it owns.
#GetApplicationTree: #ListAppliedResources & {$params: app: withTree: true}

_#Collect: {
	_#AppQuery
	#do: "collectResources"
	$params: app: withTree: true
}

#CollectPods: _#Collect & {$params: app: filter: {apiVersion: "v1", kind: "Pod"}}
#CollectServices: _#Collect & {$params: app: filter: {apiVersion: "v1", kind: "Service"}}

// CollectServiceEndpoints gives the addresses of an Application's Services, Ingresses and HTTPRoutes.
#CollectServiceEndpoints: {
	_#AppQuery
	#do: "collectServiceEndpoints"
	$params: app: withTree: true
}

// SearchEvents gives the events about an object.
#SearchEvents: {
	#provider: "query"
	#do:       "searchEvents"
	$params: {
		cluster: *"" | string
		value: {...}
	}
	$returns?: #Listing
	...
}

#Logs: {
	logs?: string
	err?:  string
	info?: {fromDate: string, toDate: string}
	...
}

// CollectLogsInPod gives the log of one container.
#CollectLogsInPod: {
	#provider: "query"
	#do:       "collectLogsInPod"
	$params: {
		cluster:   *"" | string
		namespace: string
		pod:       string
		options: {
			container:    *"" | string
			previous:     *false | bool
			timestamps:   *false | bool
			sinceSeconds: *null | int
			sinceTime:    *null | string
			tailLines:    *null | int
			limitBytes:   *null | int
		}
	}
	$returns?: outputs?: #Logs
	...
}
