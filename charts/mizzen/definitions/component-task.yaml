# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  annotations:
    definition.oam.dev/description: 'A container that runs once, to completion: a
      Job named APPLICATION-COMPONENT.'
  name: task
spec:
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "batch/v1"
          kind:       "Job"
          metadata: name: "\(context.appName)-\(context.name)"
          spec: {
            parallelism: parameter.count
            completions: parameter.count
            template: {
              metadata: {
                labels: {
                  if parameter.labels != _|_ {parameter.labels}
                  "app.oam.dev/name":      context.appName
                  "app.oam.dev/component": context.name
                }
                if parameter.annotations != _|_ {annotations: parameter.annotations}
              }
              spec: {
                restartPolicy: parameter.restart
                containers: [{
                  name:  context.name
                  image: parameter.image
                  if parameter.cmd != _|_ {command: parameter.cmd}
                  if parameter.env != _|_ {env: parameter.env}
                  if parameter.livenessProbe != _|_ {livenessProbe: parameter.livenessProbe}
                  if parameter.readinessProbe != _|_ {readinessProbe: parameter.readinessProbe}
                  if parameter.imagePullPolicy != _|_ {imagePullPolicy: parameter.imagePullPolicy}
                  if parameter.cpu != _|_ {
                    resources: requests: cpu: parameter.cpu
                    resources: limits: cpu:   parameter.cpu
                  }
                  if parameter.memory != _|_ {
                    resources: requests: memory: parameter.memory
                    resources: limits: memory:   parameter.memory
                  }
                  if parameter.volumes != _|_ {volumeMounts: [for v in parameter.volumes {name: v.name, mountPath: v.mountPath}]}
                }]
                if parameter.imagePullSecrets != _|_ {
                  imagePullSecrets: [for secret in parameter.imagePullSecrets {name: secret}]
                }
                if parameter.volumes != _|_ {volumes: [for v in parameter.volumes let kind = v.type {
                  name: v.name
                  if kind == "pvc" {persistentVolumeClaim: claimName: v.claimName}
                  if kind == "configMap" {
                    configMap: {
                      name:        v.cmName
                      defaultMode: v.defaultMode
                      if v.items != _|_ {items: v.items}
                    }
                  }
                  if kind == "secret" {
                    secret: {
                      secretName:  v.secretName
                      defaultMode: v.defaultMode
                      if v.items != _|_ {items: v.items}
                    }
                  }
                  if kind == "emptyDir" {emptyDir: medium: v.medium}
                  if kind == "hostPath" {hostPath: path: v.path}
                }]}
              }
            }
          }
        }

        parameter: {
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

          // +usage=Names of the Secrets that give access to the image's registry
          imagePullSecrets?: [...string]
          // +usage=CPU to reserve, such as "0.5" or "500m"; by default also the limit
          cpu?: string
          // +usage=Memory to reserve, such as "256Mi"; by default also the limit
          memory?: string

          // +usage=Volumes to mount
          volumes?: [...{
            // +usage=The volume's name
            name: string
            // +usage=Where to mount it
            mountPath: string

            // +usage=The kind of volume. A pvc takes claimName, a configMap cmName and a secret secretName; the last two also take defaultMode and items
            type: *"emptyDir" | "pvc" | "configMap" | "secret"
            if type == "pvc" {claimName: string}
            if type == "configMap" {
              cmName: string
              // +usage=The files' permissions, in decimal: 420 is 0644
              defaultMode: *420 | int
              // +usage=The entries to mount, if not all
              items?: [...{
                // +usage=The entry's key
                key: string
                // +usage=The file's path within the volume
                path: string
                // +usage=The file's permissions, in decimal: 511 is 0777
                mode: *511 | int
              }]
            }
            if type == "secret" {
              secretName: string
              // +usage=The files' permissions, in decimal: 420 is 0644
              defaultMode: *420 | int
              // +usage=The entries to mount, if not all
              items?: [...{
                // +usage=The entry's key
                key: string
                // +usage=The file's path within the volume
                path: string
                // +usage=The file's permissions, in decimal: 511 is 0777
                mode: *511 | int
              }]
            }
            if type == "emptyDir" {
              // +usage=Memory for a RAM disk; by default the node's disk
              medium: *"" | "Memory"
            }
          }]
          // +usage=When to pull the image
          imagePullPolicy?: "Always" | "Never" | "IfNotPresent"
          // +usage=Labels for the pods
          labels?: [string]: string
          // +usage=Annotations for the pods
          annotations?: [string]: string

          // +usage=How many pods run at once; as many must succeed
          // +short=c
          count: *1 | int
          // +usage=What follows a container's failure: Never starts a new pod, OnFailure restarts it in the same one
          restart: *"Never" | string
        }
  status:
    customStatus: |
      let active = *context.output.status.active | 0
      let failed = *context.output.status.failed | 0
      message: "Active/Failed/Succeeded:\(active)/\(failed)/\(*context.output.status.succeeded | 0)"
    healthPolicy: |
      isHealth: (*context.output.status.succeeded | 0) >= (*context.output.spec.completions | 1)
  workload:
    definition:
      apiVersion: batch/v1
      kind: Job
    type: jobs.batch
