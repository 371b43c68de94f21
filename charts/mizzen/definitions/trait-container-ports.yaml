# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Adds ports to the workload's containers, and binds
      them to ports of the node.
  name: container-ports
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  - jobs.batch
  podDisruptive: true
  schematic:
    cue:
      template: |
        import "list"

        let existing = context.output.spec.template.spec.containers
        let edits = [
          for e in [if parameter["containers"] != _|_ {parameter["containers"]}, [parameter]][0] {
            edit: e
            target: [if e.containerName != "" {e.containerName}, if parameter["containers"] == _|_ {context.name}, ""][0]
          },
        ]

        patch: spec: template: spec: {
          // +patchKey=name
          containers: [
            for entry in edits
            for c in existing if c.name == entry.target
            let e = entry.edit {
              name: c.name
              let old = [if c.ports != _|_ for p in c.ports {
                port: p
                id:   "\(p.containerPort)/\(*p.protocol | "TCP")"
              }]
              let given = {for p in e.ports {("\(p.containerPort)/\(p.protocol)"): p}}

              // +patchStrategy=replace
              ports: [
                for o in old {
                  if given[o.id] == _|_ {o.port}
                  if given[o.id] != _|_ {
                    for k, v in o.port if k != "hostPort" && k != "hostIP" {(k): v}
                    given[o.id]
                  }
                },
                for p in e.ports if !list.Contains([for o in old {o.id}], "\(p.containerPort)/\(p.protocol)") {p},
              ]
            },
          ]
        }

        errs: [
          for entry in edits if len([for c in existing if c.name == entry.target {c.name}]) == 0 {
            if entry.target == "" {"\("containers"): each entry needs a containerName"}
            if entry.target != "" {"containerName: the workload has no container \"\(entry.target)\""}
          },
          for entry in edits for e in [entry.edit] for problem in [] {problem},
        ]

        parameter: *close({
          // +usage=The container to edit; by default the one named after the component
          containerName: *"" | string
          // +usage=The ports. One that the container has, by number and protocol, gets the new binding
          ports: *[] | [...{
            // +usage=The container's port
            containerPort: int
            // +usage=The transport protocol
            protocol: *"TCP" | "UDP" | "SCTP"

            // +usage=The node's port to bind it to
            hostPort?: int
            // +usage=The node's address to bind it to; by default all
            hostIP?: string
          }]
        }) | close({
          // +usage=Edits for several containers, each of which must be named
          "containers": [...close({
            // +usage=The container to edit; by default the one named after the component
            containerName: *"" | string
            // +usage=The ports. One that the container has, by number and protocol, gets the new binding
            ports: *[] | [...{
              // +usage=The container's port
              containerPort: int
              // +usage=The transport protocol
              protocol: *"TCP" | "UDP" | "SCTP"

              // +usage=The node's port to bind it to
              hostPort?: int
              // +usage=The node's address to bind it to; by default all
              hostIP?: string
            }]
          })]
        })
