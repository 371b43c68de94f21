import "list"

"container-ports": {
	type:        "trait"
	description: "Adds ports to the workload's containers, and binds them to ports of the node."
	attributes:  _podTraitAttributes
}

template: {
	_containerEdits
}

_edited: {
	let old = [if c.ports != _|_ for p in c.ports {
		port: p
		id:   "\(p.containerPort)/\(*p.protocol | "TCP")"
	}]
	let given = {for p in e.ports {(_givenID): p}}

	// +patchStrategy=replace
	ports: [
		for o in old {
			if given[o.id] == _|_ {o.port}
			if given[o.id] != _|_ {
				for k, v in o.port if k != "hostPort" && k != "hostIP" {(k): v}
				given[o.id]
			}
		},
		for p in e.ports if !list.Contains([for o in old {o.id}], _givenID) {p},
	]
}

_givenID: "\(p.containerPort)/\(p.protocol)"

_editParameters: {
	// +usage=The ports. One that the container has, by number and protocol, gets the new binding
	ports: *[] | [...{
		// +usage=The container's port
		containerPort: int
		_protocolParameter

		// +usage=The node's port to bind it to
		hostPort?: int
		// +usage=The node's address to bind it to; by default all
		hostIP?: string
	}]
}
