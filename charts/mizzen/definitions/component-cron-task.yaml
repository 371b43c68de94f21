# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  annotations:
    definition.oam.dev/description: 'A container that runs to completion on a schedule:
      a CronJob.'
  name: cron-task
spec:
  schematic:
    cue:
      template: |
        output: {
          apiVersion: [if [if context.clusterVersion.minor > 0 {context.clusterVersion.minor}, 999][0] < 25 {"batch/v1beta1"}, "batch/v1"][0]
          kind: "CronJob"
          spec: {
            schedule:                   parameter.schedule
            suspend:                    parameter.suspend
            concurrencyPolicy:          parameter.concurrencyPolicy
            successfulJobsHistoryLimit: parameter.successfulJobsHistoryLimit
            failedJobsHistoryLimit:     parameter.failedJobsHistoryLimit
            if parameter.startingDeadlineSeconds != _|_ {startingDeadlineSeconds: parameter.startingDeadlineSeconds}
            jobTemplate: {
              metadata: {
                labels: {
                  if parameter.labels != _|_ {parameter.labels}
                  "app.oam.dev/name":      context.appName
                  "app.oam.dev/component": context.name
                }
                if parameter.annotations != _|_ {annotations: parameter.annotations}
              }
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
                      if parameter.volumeMounts != _|_ {
                        volumeMounts: [for m in [
                          for kind in ["pvc", "configMap", "secret", "emptyDir", "hostPath"]
                          if parameter.volumeMounts[kind] != _|_
                          for v in parameter.volumeMounts[kind] {{type: kind, volume: v}},
                        ] {
                          name:      m.volume.name
                          mountPath: m.volume.mountPath
                          if m.volume.subPath != _|_ {subPath: m.volume.subPath}
                        }]
                      }
                      if parameter.volumes != _|_ if parameter.volumeMounts == _|_ {
                        volumeMounts: [for v in parameter.volumes {name: v.name, mountPath: v.mountPath}]
                      }
                    }]
                    if parameter.imagePullSecrets != _|_ {
                      imagePullSecrets: [for secret in parameter.imagePullSecrets {name: secret}]
                    }
                    if parameter.volumeMounts != _|_ {
                      let mounts = [
                        for kind in ["pvc", "configMap", "secret", "emptyDir", "hostPath"]
                        if parameter.volumeMounts[kind] != _|_
                        for v in parameter.volumeMounts[kind] {{type: kind, volume: v}},
                      ]
                      volumes: [
                        for i, m in mounts
                        if len([for j, earlier in mounts if j < i if earlier.volume.name == m.volume.name {j}]) == 0
                        for v in [m.volume]
                        for kind in [m.type] {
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
                        },
                      ]
                    }
                    if parameter.volumes != _|_ if parameter.volumeMounts == _|_ {
                      volumes: [for v in parameter.volumes let kind = v.type {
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
                      }]
                    }
                  }
                }
                template: spec: {
                  if parameter.hostAliases != _|_ {hostAliases: parameter.hostAliases}
                }
                backoffLimit: parameter.backoffLimit
                if parameter.activeDeadlineSeconds != _|_ {activeDeadlineSeconds: parameter.activeDeadlineSeconds}
                if parameter.ttlSecondsAfterFinished != _|_ {ttlSecondsAfterFinished: parameter.ttlSecondsAfterFinished}
              }
            }
          }
        }

        parameter: {
          // +usage=When to run, in cron format, such as "0 3 * * *"
          schedule: string
          // +usage=Whether to start no further runs
          suspend: *false | bool
          // +usage=What to do when a run is due while the last goes on: run both, skip the new one, or stop the old one
          concurrencyPolicy: *"Allow" | "Forbid" | "Replace"
          // +usage=Seconds by which a run may start late before it is skipped
          startingDeadlineSeconds?: int
          // +usage=How many successful Jobs to keep
          successfulJobsHistoryLimit: *3 | int
          // +usage=How many failed Jobs to keep
          failedJobsHistoryLimit: *1 | int
          // +usage=Retries before a run counts as failed
          backoffLimit: *6 | int
          // +usage=Seconds after which a run is stopped as failed
          activeDeadlineSeconds?: int
          // +usage=Seconds after which a finished Job is deleted
          ttlSecondsAfterFinished?: int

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

          // +usage=Volumes to mount, by kind. Entries with the same name mount one volume in several places
          volumeMounts?: {
            // +usage=Existing PersistentVolumeClaims
            pvc?: [...{
              // +usage=The volume's name
              name: string
              // +usage=Where to mount it
              mountPath: string
              // +usage=A file or folder of the volume to mount, in place of the whole
              subPath?: string
              // +usage=The claim's name
              claimName: string
            }]
            // +usage=ConfigMaps, with a file for each entry
            configMap?: [...{
              // +usage=The volume's name
              name: string
              // +usage=Where to mount it
              mountPath: string
              // +usage=A file or folder of the volume to mount, in place of the whole
              subPath?: string
              // +usage=The ConfigMap's name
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
            }]
            // +usage=Secrets, with a file for each entry
            secret?: [...{
              // +usage=The volume's name
              name: string
              // +usage=Where to mount it
              mountPath: string
              // +usage=A file or folder of the volume to mount, in place of the whole
              subPath?: string
              // +usage=The Secret's name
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
            }]
            // +usage=Scratch space that lasts as long as the pod
            emptyDir?: [...{
              // +usage=The volume's name
              name: string
              // +usage=Where to mount it
              mountPath: string
              // +usage=A file or folder of the volume to mount, in place of the whole
              subPath?: string
              // +usage=Memory for a RAM disk; by default the node's disk
              medium: *"" | "Memory"
            }]
            // +usage=Paths on the node
            hostPath?: [...{
              // +usage=The volume's name
              name: string
              // +usage=Where to mount it
              mountPath: string
              // +usage=A file or folder of the volume to mount, in place of the whole
              subPath?: string
              // +usage=The path on the node
              path: string
            }]
          }
          // +usage=Deprecated: use volumeMounts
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
          // +usage=Lines to add to the pods' hosts file
          hostAliases?: [...{
            // +usage=The address
            ip: string
            // +usage=The names that resolve to it
            hostnames: [...string]
          }]
        }
  workload:
    type: autodetects.core.oam.dev
