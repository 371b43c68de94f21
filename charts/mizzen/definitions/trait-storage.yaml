# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Mounts volumes in the workload's first container,
      and creates the claims, ConfigMaps and Secrets behind them.
  name: storage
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
        let entries = [
          for kind, prefix in {pvc: "pvc", configMap: "configmap", secret: "secret", emptyDir: "emptydir", hostPath: "hostpath"}
          if parameter[kind] != _|_
          for v in parameter[kind] {
            type:   kind
            id:     "\(prefix)-\(v.name)"
            device: kind == "pvc" && (*v.volumeMode | "") == "Block"
            given:  v
          },
        ]
        let mounted = [for e in entries if e.given.mountPath != _|_ || e.type != "configMap" && e.type != "secret" {e}]

        patch: spec: template: spec: {
          // +patchKey=name
          volumes: [
            for i, e in mounted
            if len([for j, earlier in mounted if j < i if earlier.id == e.id {j}]) == 0
            let v = e.given {
              name: e.id
              if e.type == "pvc" {persistentVolumeClaim: claimName: v.name}
              if e.type == "configMap" {
                configMap: {
                  name:        v.name
                  defaultMode: v.defaultMode
                  if v.items != _|_ {items: v.items}
                }
              }
              if e.type == "secret" {
                secret: {
                  secretName:  v.name
                  defaultMode: v.defaultMode
                  if v.items != _|_ {items: v.items}
                }
              }
              if e.type == "emptyDir" {emptyDir: medium: v.medium}
              if e.type == "hostPath" {hostPath: {path: v.path, type: v.type}}
            },
          ]
          containers: [{
            // +patchKey=mountPath
            volumeMounts: [for e in mounted if !e.device {
              name:      e.id
              mountPath: e.given.mountPath
              if e.type != "hostPath" if e.given.subPath != _|_ {subPath: e.given.subPath}
            }]
            // +patchKey=devicePath
            volumeDevices: [for e in mounted if e.device {name: e.id, devicePath: e.given.mountPath}]
            // +patchKey=name
            // +patchStrategy=retainKeys
            env: [
              for kind in ["configMap", "secret"] if parameter[kind] != _|_
              for variables in [
                [for v in parameter[kind] if v.mountToEnv != _|_ {source: v.name, variable: v.mountToEnv}],
                [for v in parameter[kind] if v.mountToEnvs != _|_ for m in v.mountToEnvs {source: v.name, variable: m}],
              ]
              for e in variables {
                name: e.variable.envName
                valueFrom: "\(kind)KeyRef": {name: e.source, key: e.variable["\(kind)Key"]}
              },
            ]
          }, ...]
        }

        outputs: {
          for e in entries if e.type != "emptyDir" && e.type != "hostPath" if !e.given.mountOnly
          let v = e.given {
            (e.id): {
              apiVersion: "v1"
              metadata: name: v.name
              if e.type == "pvc" {
                kind: "PersistentVolumeClaim"
                spec: {
                  accessModes: v.accessModes
                  volumeMode:  v.volumeMode
                  if v.resources == _|_ {resources: requests: storage: "8Gi"}
                  if v.resources != _|_ {
                    resources: requests: storage: v.resources.requests.storage
                    if v.resources.limits != _|_ {resources: limits: storage: v.resources.limits.storage}
                  }
                  if v.storageClassName != _|_ {storageClassName: v.storageClassName}
                  if v.volumeName != _|_ {volumeName: v.volumeName}
                  if v.dataSource != _|_ {dataSource: v.dataSource}
                  if v.dataSourceRef != _|_ {dataSourceRef: v.dataSourceRef}
                  if v.selector.matchLabels != _|_ {selector: matchLabels: v.selector.matchLabels}
                  if v.selector.matchExpressions != _|_ {selector: matchExpressions: [v.selector.matchExpressions]}
                }
              }
              if e.type == "configMap" {kind: "ConfigMap"}
              if e.type == "secret" {
                kind: "Secret"
                if v.stringData != _|_ {stringData: v.stringData}
              }
              if e.type != "pvc" if v.data != _|_ {data: v.data}
            }
          }
        }

        parameter: {
          // +usage=PersistentVolumeClaims
          pvc?: [...{
            // +usage=The object's name. Entries with the same name mount one volume in several places
            name: string
            // +usage=Whether the object exists already, and is not to be created
            mountOnly: *false | bool
            // +usage=A file or folder of the volume to mount, in place of the whole
            subPath?: string

            // +usage=Where to mount it, or the device's path if volumeMode is Block
            mountPath: string
            // +usage=Filesystem, or Block for a raw device
            volumeMode: *"Filesystem" | string
            // +usage=How nodes may share the volume
            accessModes: *["ReadWriteOnce"] | [...string]
            // +usage=The StorageClass; by default the cluster's
            storageClassName?: string
            // +usage=The volume's size; by default 8Gi
            resources?: {
              // +usage=The least size
              requests: {
                // +usage=A whole number with a unit, such as 10Gi
                storage: =~"^([1-9][0-9]{0,63})(E|P|T|G|M|K|Ei|Pi|Ti|Gi|Mi|Ki)$"
              }
              // +usage=The greatest size
              limits?: {
                // +usage=A whole number with a unit, such as 10Gi
                storage: =~"^([1-9][0-9]{0,63})(E|P|T|G|M|K|Ei|Pi|Ti|Gi|Mi|Ki)$"
              }
            }
            // +usage=An existing PersistentVolume to bind to
            volumeName?: string
            // +usage=Labels that an existing PersistentVolume must have
            selector?: {
              // +usage=Labels with their exact values
              matchLabels?: [string]: string
              // +usage=One condition on a label
              matchExpressions?: {
                // +usage=The label's key
                key: string
                // +usage=In, NotIn, Exists or DoesNotExist
                operator: string
                // +usage=The values for In and NotIn
                values: [...string]
              }
            }
            // +usage=A snapshot or claim to fill the volume from
            dataSource?: {
              // +usage=The source's API group; empty for a claim
              apiGroup: string
              // +usage=Its kind
              kind: string
              // +usage=Its name
              name: string
            }
            // +usage=Any object that a volume populator can fill the volume from
            dataSourceRef?: {
              // +usage=The source's API group; empty for a claim
              apiGroup: string
              // +usage=Its kind
              kind: string
              // +usage=Its name
              name: string
            }
          }]
          // +usage=ConfigMaps, as files or as environment variables
          configMap?: [...{
            // +usage=The object's name. Entries with the same name mount one volume in several places
            name: string
            // +usage=Whether the object exists already, and is not to be created
            mountOnly: *false | bool
            // +usage=A file or folder of the volume to mount, in place of the whole
            subPath?: string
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

            // +usage=Makes no difference: Kubernetes mounts such a volume read-only anyway
            readOnly: *false | bool

            // +usage=Where to mount it, if at all
            mountPath?: string
            // +usage=The entries
            data?: {...}
            // +usage=An entry to offer as an environment variable
            mountToEnv?: {
              // +usage=The variable's name
              envName: string

              // +usage=The entry's key
              configMapKey: string
            }
            // +usage=Several such entries
            mountToEnvs?: [...{
              // +usage=The variable's name
              envName: string

              // +usage=The entry's key
              configMapKey: string
            }]
          }]
          // +usage=Secrets, as files or as environment variables
          secret?: [...{
            // +usage=The object's name. Entries with the same name mount one volume in several places
            name: string
            // +usage=Whether the object exists already, and is not to be created
            mountOnly: *false | bool
            // +usage=A file or folder of the volume to mount, in place of the whole
            subPath?: string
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

            // +usage=Makes no difference: Kubernetes mounts such a volume read-only anyway
            readOnly: *false | bool

            // +usage=Where to mount it. May be left out if only variables are wanted
            mountPath: string
            // +usage=The entries, in base64
            data?: {...}
            // +usage=The entries, as plain text
            stringData?: {...}
            // +usage=An entry to offer as an environment variable
            mountToEnv?: {
              // +usage=The variable's name
              envName: string

              // +usage=The entry's key
              secretKey: string
            }
            // +usage=Several such entries
            mountToEnvs?: [...{
              // +usage=The variable's name
              envName: string

              // +usage=The entry's key
              secretKey: string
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

            // +usage=The path on the node
            path: string
            // +usage=What must be at that path, or be created there
            type: *"Directory" | "DirectoryOrCreate" | "FileOrCreate" | "File" | "Socket" | "CharDevice" | "BlockDevice"
          }]
        }
