# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: v1
data:
  template: |
    // An Application's pods, in brief.
    import "vela/ql"

    parameter: {
      appName: string | number | bool
      appNs:   string | number | bool
      // A component's name.
      name?:      string | number | bool
      cluster?:   string | number | bool
      clusterNs?: string | number | bool
    }

    query: ql.#CollectPods & {app: {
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
      if query.err == _|_ {
        podList: [if query.list != _|_ for item in query.list if item.object != _|_ {
          for field in ["cluster", "component", "workload"] if item[field] != _|_ {(field): item[field]}
          metadata: {
            for field in ["name", "namespace", "labels"] if item.object.metadata[field] != _|_ {(field): item.object.metadata[field]}
            creationTime: item.object.metadata.creationTimestamp
            version: {
              for field in ["publishVersion", "deployVersion"] {(field): [if item[field] != _|_ {item[field]}, ""][0]}
            }
          }
          status: {
            phase: item.object.status.phase
            if item.object.status.phase != "Pending" && item.object.status.phase != "Unknown" {
              for field in ["podIP", "hostIP"] if item.object.status[field] != _|_ {(field): item.object.status[field]}
              if item.object.spec.nodeName != _|_ {nodeName: item.object.spec.nodeName}
            }
          }
        }]
      }
    }
kind: ConfigMap
metadata:
  name: component-pod-view
