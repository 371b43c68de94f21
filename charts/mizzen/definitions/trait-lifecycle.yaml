# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Gives every container of the workload hooks that
      run after it starts and before it stops.
  name: lifecycle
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
        patch: spec: template: spec: containers: [...{
          lifecycle: {
            if parameter.postStart != _|_ {postStart: parameter.postStart}
            if parameter.preStop != _|_ {preStop: parameter.preStop}
          }
        }]

        parameter: {
          // +usage=Runs as soon as the container is created. If it fails, the container is killed
          postStart?: close({
            // +usage=Runs a command in the container
            exec?: {
              // +usage=The program and its arguments; no shell is involved
              command: [...string]
            }
            // +usage=Sends an HTTP GET
            httpGet?: {
              // +usage=The container's port
              port: int & >=1 & <=65535
              // +usage=The host to ask, in place of the pod's address
              host?: string

              // +usage=The path to request
              path?: string
              // +usage=The protocol
              scheme: *"HTTP" | "HTTPS"
              // +usage=Headers to send
              httpHeaders?: [...{
                // +usage=The header's name
                name: string
                // +usage=Its value
                value: string
              }]
            }
            // +usage=Deprecated: Kubernetes accepts such a hook, but it fails when run
            tcpSocket?: {
              // +usage=The container's port
              port: int & >=1 & <=65535
              // +usage=The host to ask, in place of the pod's address
              host?: string
            }
          })
          // +usage=Runs before the container is told to stop, within the pod's grace period
          preStop?: close({
            // +usage=Runs a command in the container
            exec?: {
              // +usage=The program and its arguments; no shell is involved
              command: [...string]
            }
            // +usage=Sends an HTTP GET
            httpGet?: {
              // +usage=The container's port
              port: int & >=1 & <=65535
              // +usage=The host to ask, in place of the pod's address
              host?: string

              // +usage=The path to request
              path?: string
              // +usage=The protocol
              scheme: *"HTTP" | "HTTPS"
              // +usage=Headers to send
              httpHeaders?: [...{
                // +usage=The header's name
                name: string
                // +usage=Its value
                value: string
              }]
            }
            // +usage=Deprecated: Kubernetes accepts such a hook, but it fails when run
            tcpSocket?: {
              // +usage=The container's port
              port: int & >=1 & <=65535
              // +usage=The host to ask, in place of the pod's address
              host?: string
            }
          })
        }
