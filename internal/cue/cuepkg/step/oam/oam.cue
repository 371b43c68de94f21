package oam

// #Order is a component, where it goes, and patches for its objects: workload and traits.<key of outputs>.
#Order: {
	value: {...}
	cluster:   *"" | string
	namespace: *"" | string
	env:       *"" | string
	patch?: {...}
	...
}

#Objects: {output?: {...}, outputs?: {...}}

// ApplyComponent keeps the step waiting until the component is healthy, and then gives its live objects.
#ApplyComponent: {
	#provider: "oam"
	#do:       "component-apply"
	$params: #Order & {waitHealthy: *true | bool}
	$returns: #Objects
	...
}

#RenderComponent: {
	#provider: "oam"
	#do:       "component-render"
	$params:   #Order
	$returns:  #Objects
	...
}

// These read the Application that is running, or another in its namespace. Templates use the misspelt names.
#LoadComponets: {#provider: "oam", #do: "load", $params: app?: string, $returns: value?: {...}, ...}
#LoadComponetsInOrder: {#provider: "oam", #do: "load-comps-in-order", $params: app?: string, $returns: value?: [...{...}], ...}
#LoadPolicies: {#provider: "oam", #do: "load-policies", $params: app?: string, $returns: value?: {...}, ...}

#ApplyApplicationInParallel: {#provider: "oam", #do: "apply-components", $params: waitHealthy: false, ...}

// RestartWorkflow has this Application's workflow run again: at a time in RFC 3339, after a delay, or with a period. Give exactly one.
#RestartWorkflow: {
	#provider: "oam"
	#do:       "restart-workflow"
	$params: {at?: string, after?: string, every?: string}
	$returns?: {...}
}
