topologyspreadconstraints: {
	type:        "trait"
	description: "Spreads the workload's pods evenly over zones, nodes or other domains."
	attributes:  _podTraitAttributes
}

template: {
	patch: spec: template: spec: topologySpreadConstraints: [for c in parameter.constraints {
		maxSkew:           c.maxSkew
		topologyKey:       c.topologyKey
		whenUnsatisfiable: c.whenUnsatisfiable
		labelSelector:     c.labelSelector
		for field in ["minDomains", "matchLabelKeys", "nodeAffinityPolicy", "nodeTaintsPolicy"] if c[field] != _|_ {(field): c[field]}
	}]

	parameter: {
		// +usage=The constraints, all of which apply
		constraints: [...{
			_topologyKeyParameter

			// +usage=By how many pods two domains may differ
			maxSkew: int
			// +usage=Whether a pod that would break the constraint waits, or is placed as well as can be
			whenUnsatisfiable: *"DoNotSchedule" | "ScheduleAnyway"
			// +usage=The pods to count; by default all in the namespace
			labelSelector: _labelSelector
			// +usage=Keys of labels whose values the counted pods must share with the new one
			matchLabelKeys?: [...string]
			// +usage=The fewest domains to spread over
			minDomains?: int
			// +usage=Whether to count only the nodes that the pod's affinity allows
			nodeAffinityPolicy?: *"Honor" | "Ignore"
			// +usage=Whether to count only the nodes whose taints the pod tolerates
			nodeTaintsPolicy?: *"Honor" | "Ignore"
		}]
	}
}
