// The objects that an Application has on record.
import "vela/ql"

parameter: _queryParameters

query: ql.#ListAppliedResources & {app: _queriedApp}

status: _queryStatus

_listName: resources
