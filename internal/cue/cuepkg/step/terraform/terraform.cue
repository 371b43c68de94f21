package terraform

#LoadTerraformComponents: {
	#provider: "terraform"
	#do:       "load-terraform-components"
	$returns: outputs: components: [...{...}]
}

// GetConnectionStatus says whether a component that the run has applied is healthy.
#GetConnectionStatus: {
	#provider: "terraform"
	#do:       "get-connection-status"
	$params: inputs: componentName: string
	$returns: outputs: healthy?:    bool
}
