// One ApplicationRevision, whole.
import "vela/ql"

parameter: {
	name:      _argument
	namespace: *"default" | _argument
}

query: ql.#Read & {
	value: {
		apiVersion: "core.oam.dev/v1beta1"
		kind:       "ApplicationRevision"
		metadata: {name: "\(parameter.name)", namespace: "\(parameter.namespace)"}
	}
}

// The command line takes a value without a creation time for a revision that does not exist.
// So any other failure is made a conflict, which fails the query and quotes the cause.
status: query.value
if query.err != _|_ if query.err !~ "not found$" {status: query.err}
