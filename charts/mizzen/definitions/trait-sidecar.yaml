# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Adds a container to the workload's pods.
  name: sidecar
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
        patch: spec: template: spec: {
          // +patchKey=name
          containers: [{
            name:  parameter.name
            image: parameter.image
            if parameter.cmd != _|_ {command: parameter.cmd}
            if parameter.env != _|_ {env: parameter.env}
            if parameter.livenessProbe != _|_ {livenessProbe: parameter.livenessProbe}
            if parameter.readinessProbe != _|_ {readinessProbe: parameter.readinessProbe}
            if parameter.args != _|_ {args: parameter.args}
            if parameter.ports != _|_ {ports: parameter.ports}
            if parameter.volumes != _|_ {
              volumeMounts: [for v in parameter.volumes {name: v.name, mountPath: v.path}]
            }
          }]
        }

        parameter: {
          // +usage=The container's name
          name: string

          // +usage=The container image, with its tag or digest
          // +short=i
          image: string
          // +usage=The command to run, in place of the image's entry point
          cmd?: [...string]
          // +usage=Environment variables
          env?: [...{
            // +usage=The variable's name
            name: string
            // +usage=Its value, as plain text
            value?: string
            // +usage=Where to read its value, in place of plain text
            valueFrom?: {
              // +usage=An entry of a Secret in the pod's namespace
              secretKeyRef?: {
                // +usage=The object's name
                name: string
                // +usage=The entry's key
                key: string
              }
              // +usage=An entry of a ConfigMap in the pod's namespace
              configMapKeyRef?: {
                // +usage=The object's name
                name: string
                // +usage=The entry's key
                key: string
              }
              // +usage=A field of the pod itself
              fieldRef?: {
                // +usage=The field, such as metadata.name
                fieldPath: string
              }
            }
          }]

          // +usage=A check that restarts the container when it fails
          livenessProbe?: close({
            // +usage=Passes when a command in the container exits with 0
            exec?: {
              // +usage=The program and its arguments; no shell is involved
              command: [...string]
            }
            // +usage=Passes when an HTTP GET is answered with a status from 200 to 399
            httpGet?: {
              // +usage=The path to request
              path: string
              // +usage=The container's port to ask
              port: int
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
              // +usage=The container's port to connect to
              port: int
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
          })
          // +usage=A check that keeps traffic away from the pod while it fails
          readinessProbe?: close({
            // +usage=Passes when a command in the container exits with 0
            exec?: {
              // +usage=The program and its arguments; no shell is involved
              command: [...string]
            }
            // +usage=Passes when an HTTP GET is answered with a status from 200 to 399
            httpGet?: {
              // +usage=The path to request
              path: string
              // +usage=The container's port to ask
              port: int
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
              // +usage=The container's port to connect to
              port: int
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
          })
          // +usage=Arguments to the command
          args?: [...string]

          // +usage=Ports that it listens on. No Service is made for them
          ports?: [...close({
            // +usage=The container's port
            containerPort: int & >=1 & <=65535
            // +usage=The transport protocol
            protocol: *"TCP" | "UDP" | "SCTP"

            // +usage=The port's name
            name?: string
            // +usage=The node's port to bind it to
            hostPort?: int & >=1 & <=65535
          })]
          // +usage=Volumes of the pod to mount in this container too
          volumes?: [...{
            // +usage=The volume's name
            name: string
            // +usage=Where to mount it
            path: string
          }]
        }
