package ql

import "vela/query"

#ListResourcesInApp: {
	#provider: "ql"
	#do:       "listResourcesInApp"
	query.#ListResourcesInApp.$params
	query.#Listing
	...
}

#ListAppliedResources: {
	#provider: "ql"
	#do:       "listAppliedResources"
	query.#ListAppliedResources.$params
	query.#Listing
	...
}

#GetApplicationTree: {
	#provider: "ql"
	#do:       "listAppliedResources"
	query.#GetApplicationTree.$params
	query.#Listing
	...
}

#CollectPods: {
	#provider: "ql"
	#do:       "collectResources"
	query.#CollectPods.$params
	query.#Listing
	...
}

#CollectServices: {
	#provider: "ql"
	#do:       "collectResources"
	query.#CollectServices.$params
	query.#Listing
	...
}

#CollectServiceEndpoints: {
	#provider: "ql"
	#do:       "collectServiceEndpoints"
	query.#CollectServiceEndpoints.$params
	query.#Listing
	...
}

#SearchEvents: {
	#provider: "ql"
	#do:       "searchEvents"
	query.#SearchEvents.$params
	query.#Listing
	...
}

#CollectLogsInPod: {
	#provider: "ql"
	#do:       "collectLogsInPod"
	query.#CollectLogsInPod.$params
	outputs?: query.#Logs
	...
}
