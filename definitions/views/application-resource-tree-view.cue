// The objects that an Application has on record, each with those that it owns.
import "vela/ql"

parameter: {
	_queryParameters

	// Whether to leave out what only earlier revisions have delivered.
	queryNewest?: bool
}

query: ql.#GetApplicationTree & {
	app: _queriedApp
	if parameter.queryNewest != _|_ {app: filter: queryNewest: parameter.queryNewest}
}

status: _queryStatus

_listName: resources
