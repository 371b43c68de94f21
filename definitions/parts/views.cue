// The clients take an argument that looks like a number or a boolean for one, though it is a name.
_argument: string | number | bool

_queryParameters: {
	appName: _argument
	appNs:   _argument
	// A component's name.
	name?:      _argument
	cluster?:   _argument
	clusterNs?: _argument
}

// The filter is there even if it is empty, since the functions that collect pods and Services put their kind into it.
_queriedApp: {
	name:      "\(parameter.appName)"
	namespace: "\(parameter.appNs)"
	filter: {
		if parameter.name != _|_ {components: ["\(parameter.name)"]}
		if parameter.cluster != _|_ {cluster: "\(parameter.cluster)"}
		if parameter.clusterNs != _|_ {clusterNamespace: "\(parameter.clusterNs)"}
	}
}

// What the call named query has found, under _listName, or else why it has failed.
_queryStatus: {
	if query.err != _|_ {"error": query.err}
	if query.err == _|_ {_listName: [if query.list != _|_ for item in query.list {item}]}
}
