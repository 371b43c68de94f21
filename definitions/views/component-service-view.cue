// An Application's Services.
import "vela/ql"

parameter: _queryParameters

query: ql.#CollectServices & {app: _queriedApp}

status: _queryStatus

_listName: services
