_envVariable: {
	// +usage=The variable's name
	name: string
	// +usage=Its value, as plain text
	value?: string
	// +usage=Where to read its value, in place of plain text
	valueFrom?: {
		// +usage=An entry of a Secret in the pod's namespace
		secretKeyRef?: _entryReference
		// +usage=An entry of a ConfigMap in the pod's namespace
		configMapKeyRef?: _entryReference
		_moreEnvSources
	}
}

_entryReference: {
	// +usage=The object's name
	name: string
	// +usage=The entry's key
	key: string
}

// For a definition to override.
_moreEnvSources: {}
