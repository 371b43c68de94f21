package config

// CreateConfig stores a config, or replaces it. The Application then owns it.
#CreateConfig: {
	#provider: "config"
	#do:       "create"
	$params: {
		name:      string
		namespace: string
		// "name" for a config template in the system namespace, or "namespace/name".
		template?: string
		config: {...}
	}
	...
}

// ReadConfig gives the properties that a config was made from.
#ReadConfig: {
	#provider: "config"
	#do:       "read"
	$params: {
		name:      string
		namespace: string
	}
	$returns?: config: {...}
	...
}

// ListConfig gives a namespace's configs of one template.
#ListConfig: {
	#provider: "config"
	#do:       "list"
	$params: {
		template:  string
		namespace: string
	}
	$returns?: configs: [...{...}]
	...
}

// DeleteConfig removes a config, with the objects that its template made.
#DeleteConfig: {
	#provider: "config"
	#do:       "delete"
	$params: {
		name:      string
		namespace: string
	}
	...
}
