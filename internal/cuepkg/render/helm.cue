package helm

// Render stands for a Helm release. Templates that use it compile, but the call fails.
#Render: {
	#provider: "helm"
	#do:       "render"
	$params: {...}
	$returns?: {
		resources: [...{...}]
		notes?: string
	}
}
