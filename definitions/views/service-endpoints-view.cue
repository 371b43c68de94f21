// The addresses of an Application's Services, Ingresses and HTTPRoutes.
import "vela/ql"

parameter: _queryParameters

query: ql.#CollectServiceEndpoints & {app: _queriedApp}

status: _queryStatus

_listName: endpoints
