# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: v1
data:
  template: |
    // The objects that an Application has on record, each with those that it owns.
    import "vela/ql"

    parameter: {
      appName: string | number | bool
      appNs:   string | number | bool
      // A component's name.
      name?:      string | number | bool
      cluster?:   string | number | bool
      clusterNs?: string | number | bool

      // Whether to leave out what only earlier revisions have delivered.
      queryNewest?: bool
    }

    query: ql.#GetApplicationTree & {
      app: {
        name:      "\(parameter.appName)"
        namespace: "\(parameter.appNs)"
        filter: {
          if parameter.name != _|_ {components: ["\(parameter.name)"]}
          if parameter.cluster != _|_ {cluster: "\(parameter.cluster)"}
          if parameter.clusterNs != _|_ {clusterNamespace: "\(parameter.clusterNs)"}
        }
      }
      if parameter.queryNewest != _|_ {app: filter: queryNewest: parameter.queryNewest}
    }

    status: {
      if query.err != _|_ {"error": query.err}
      if query.err == _|_ {resources: [if query.list != _|_ for item in query.list {item}]}
    }
kind: ConfigMap
metadata:
  name: application-resource-tree-view
