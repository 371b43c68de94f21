# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Gives containers a startup probe, which holds
      back their other probes until it passes.
  name: startup-probe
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
        let existing = context.output.spec.template.spec.containers
        let edits = [
          for e in [if parameter["probes"] != _|_ {parameter["probes"]}, [parameter]][0] {
            edit: e
            target: [if e.containerName != "" {e.containerName}, if parameter["probes"] == _|_ {context.name}, ""][0]
          },
        ]

        patch: spec: template: spec: {
          // +patchKey=name
          containers: [
            for entry in edits
            for c in existing if c.name == entry.target
            let e = entry.edit {
              name: c.name
              startupProbe: {for k, v in e if k != "containerName" {(k): v}}
            },
          ]
        }

        errs: [
          for entry in edits if len([for c in existing if c.name == entry.target {c.name}]) == 0 {
            if entry.target == "" {"\("probes"): each entry needs a containerName"}
            if entry.target != "" {"containerName: the workload has no container \"\(entry.target)\""}
          },
          for entry in edits for e in [entry.edit] for problem in [] {problem},
        ]

        parameter: *close({
          // +usage=The container to edit; by default the one named after the component
          containerName: *"" | string
          // +usage=Passes when a command in the container exits with 0
          exec?: {
            // +usage=The program and its arguments; no shell is involved
            command: [...string]
          }
          // +usage=Passes when an HTTP GET is answered with a status from 200 to 399
          httpGet?: {
            // +usage=The container's port
            port: int
            // +usage=The host to ask, in place of the pod's address
            host?: string

            // +usage=The path to request
            path?: string
            // +usage=The protocol
            scheme?: *"HTTP" | "HTTPS"
            // +usage=Headers to send
            httpHeaders?: [...{
              // +usage=The header's name
              name: string
              // +usage=Its value
              value: string
            }]
          }
          // +usage=Passes when a TCP connection can be opened
          tcpSocket?: {
            // +usage=The container's port
            port: int
            // +usage=The host to ask, in place of the pod's address
            host?: string
          }
          // +usage=Passes when the gRPC health service reports SERVING
          grpc?: {
            // +usage=The container's port
            port: int

            // +usage=The service to ask about; by default the whole server
            service?: string
          }
          // +usage=Seconds from the container's start to the first check
          initialDelaySeconds: *0 | int
          // +usage=Seconds between checks
          periodSeconds: *10 | int
          // +usage=Seconds to wait for an answer
          timeoutSeconds: *1 | int
          // +usage=Passes in a row that end a failure
          successThreshold: *1 | int
          // +usage=Failed checks in a row that count as a failure
          failureThreshold: *3 | int

          // +usage=Seconds that the container gets to stop after the probe fails; by default the pod's setting
          terminationGracePeriodSeconds?: int
        }) | close({
          // +usage=Edits for several containers, each of which must be named
          "probes": [...close({
            // +usage=The container to edit; by default the one named after the component
            containerName: *"" | string
            // +usage=Passes when a command in the container exits with 0
            exec?: {
              // +usage=The program and its arguments; no shell is involved
              command: [...string]
            }
            // +usage=Passes when an HTTP GET is answered with a status from 200 to 399
            httpGet?: {
              // +usage=The container's port
              port: int
              // +usage=The host to ask, in place of the pod's address
              host?: string

              // +usage=The path to request
              path?: string
              // +usage=The protocol
              scheme?: *"HTTP" | "HTTPS"
              // +usage=Headers to send
              httpHeaders?: [...{
                // +usage=The header's name
                name: string
                // +usage=Its value
                value: string
              }]
            }
            // +usage=Passes when a TCP connection can be opened
            tcpSocket?: {
              // +usage=The container's port
              port: int
              // +usage=The host to ask, in place of the pod's address
              host?: string
            }
            // +usage=Passes when the gRPC health service reports SERVING
            grpc?: {
              // +usage=The container's port
              port: int

              // +usage=The service to ask about; by default the whole server
              service?: string
            }
            // +usage=Seconds from the container's start to the first check
            initialDelaySeconds: *0 | int
            // +usage=Seconds between checks
            periodSeconds: *10 | int
            // +usage=Seconds to wait for an answer
            timeoutSeconds: *1 | int
            // +usage=Passes in a row that end a failure
            successThreshold: *1 | int
            // +usage=Failed checks in a row that count as a failure
            failureThreshold: *3 | int

            // +usage=Seconds that the container gets to stop after the probe fails; by default the pod's setting
            terminationGracePeriodSeconds?: int
          })]
        })
