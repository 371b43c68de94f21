# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: v1
data:
  template: |
    // The addresses of an Application's Services, Ingresses and HTTPRoutes.
    import "vela/ql"

    parameter: {
      appName: string | number | bool
      appNs:   string | number | bool
      // A component's name.
      name?:      string | number | bool
      cluster?:   string | number | bool
      clusterNs?: string | number | bool
    }

    query: ql.#CollectServiceEndpoints & {app: {
      name:      "\(parameter.appName)"
      namespace: "\(parameter.appNs)"
      filter: {
        if parameter.name != _|_ {components: ["\(parameter.name)"]}
        if parameter.cluster != _|_ {cluster: "\(parameter.cluster)"}
        if parameter.clusterNs != _|_ {clusterNamespace: "\(parameter.clusterNs)"}
      }
    }}

    status: {
      if query.err != _|_ {"error": query.err}
      if query.err == _|_ {endpoints: [if query.list != _|_ for item in query.list {item}]}
    }
kind: ConfigMap
metadata:
  name: service-endpoints-view
