// The spec of the PersistentVolumeClaim for the parameters v.
_claim: {
	accessModes: _accessModes
	volumeMode:  v.volumeMode
	if v.resources == _|_ {resources: requests: storage: "8Gi"}
	if v.resources != _|_ {
		resources: requests: storage: v.resources.requests.storage
		if v.resources.limits != _|_ {resources: limits: storage: v.resources.limits.storage}
	}
	if v.storageClassName != _|_ {storageClassName: v.storageClassName}
	if v.volumeName != _|_ {volumeName: v.volumeName}
	if v.dataSource != _|_ {dataSource: v.dataSource}
	if v.dataSourceRef != _|_ {dataSourceRef: v.dataSourceRef}
	if v.selector.matchLabels != _|_ {selector: matchLabels: v.selector.matchLabels}
	if v.selector.matchExpressions != _|_ {selector: matchExpressions: [v.selector.matchExpressions]}
}

// For a definition to override.
_accessModes: v.accessModes

_claimSourceParameters: {
	// +usage=An existing PersistentVolume to bind to
	volumeName?: string
	// +usage=Labels that an existing PersistentVolume must have
	selector?: {
		// +usage=Labels with their exact values
		matchLabels?: [string]: string
		// +usage=One condition on a label
		matchExpressions?: {
			// +usage=The label's key
			key: string
			// +usage=In, NotIn, Exists or DoesNotExist
			operator: string
			// +usage=The values for In and NotIn
			values: [...string]
		}
	}
	// +usage=A snapshot or claim to fill the volume from
	dataSource?: _dataSource
	// +usage=Any object that a volume populator can fill the volume from
	dataSourceRef?: _dataSource
}

_size: {
	// +usage=A whole number with a unit, such as 10Gi
	storage: _byteQuantity
}

_dataSource: {
	// +usage=The source's API group; empty for a claim
	apiGroup: string
	// +usage=Its kind
	kind: string
	// +usage=Its name
	name: string
}
