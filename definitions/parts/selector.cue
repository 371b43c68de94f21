_labelSelector: close({
	// +usage=Labels with their exact values
	matchLabels?: [string]: string
	// +usage=Conditions on labels, all of which must hold
	matchExpressions?: [...{
		// +usage=The label's key
		key: string
		// +usage=How the label relates to the values
		operator: *"In" | "NotIn" | "Exists" | "DoesNotExist"
		// +usage=The values for In and NotIn
		values?: [...string]
	}]
})

_topologyKeyParameter: {
	// +usage=The node label whose values are the domains, such as topology.kubernetes.io/zone
	topologyKey: string
}
