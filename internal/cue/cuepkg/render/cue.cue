package cue

// StrategyUnify patches a value as a trait patches an object, directives included.
#StrategyUnify: {
	#provider: "cue"
	#do:       "strategyUnify"
	$params: {
		value: {...}
		patch: {...}
	}
	$returns?: {...}
}
