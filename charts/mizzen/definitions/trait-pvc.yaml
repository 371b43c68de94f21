# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Creates a PersistentVolumeClaim, and mounts it
      in the workload's first container. Use storage.
  labels:
    custom.definition.oam.dev/deprecated: "true"
  name: pvc
spec:
  appliesToWorkloads:
  - deployments.apps
  podDisruptive: true
  schematic:
    cue:
      template: |
        let v = parameter
        let mounts = parameter.volumesToMount
        let place = [if parameter.volumeMode == "Block" {"devicePath"}, "mountPath"][0]

        patch: spec: template: spec: {
          // +patchKey=name
          volumes: [
            for i, m in mounts
            if len([for j, earlier in mounts if j < i if earlier.name == m.name {j}]) == 0 {
              name: m.name
              persistentVolumeClaim: claimName: parameter.claimName
            },
          ]
          containers: [{
            if place == "mountPath" {
              // +patchKey=mountPath
              volumeMounts: [for m in mounts if m.mountPath != _|_ {name: m.name, mountPath: m.mountPath}]
            }
            if place == "devicePath" {
              // +patchKey=devicePath
              volumeDevices: [for m in mounts if m.devicePath != _|_ {name: m.name, devicePath: m.devicePath}]
            }
          }, ...]
        }

        outputs: claim: {
          apiVersion: "v1"
          kind:       "PersistentVolumeClaim"
          metadata: name: parameter.claimName
          spec: {
            accessModes: [for mode in v.accessModes {mode}, if len(v.accessModes) == 0 {"ReadWriteOnce"}]
            volumeMode: v.volumeMode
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

        errs: [for i, m in mounts if m[place] == _|_ {"volumesToMount[\(i)]: needs a \(place) when volumeMode is \(parameter.volumeMode)"}]

        parameter: {
          // +usage=The claim's name
          claimName: string
          // +usage=Filesystem, or Block for a raw device
          volumeMode: *"Filesystem" | string
          // +usage=How nodes may share the volume; by default ReadWriteOnce
          accessModes: [...string]
          // +usage=The StorageClass; by default the cluster's
          storageClassName?: string
          // +usage=The volume's size
          resources: {
            // +usage=The least size
            requests: {
              // +usage=A number with a unit, such as 10Gi
              storage: =~"^[0-9]+(\\.[0-9]+)?([EPTGM]i?|Ki|k)$"
            }
            // +usage=The greatest size
            limits?: {
              // +usage=A number with a unit, such as 10Gi
              storage: =~"^[0-9]+(\\.[0-9]+)?([EPTGM]i?|Ki|k)$"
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

          // +usage=Where the container sees the volume
          volumesToMount: [...{
            // +usage=Its name in the pod
            name: string
            // +usage=Where to mount it, if volumeMode is Filesystem
            mountPath?: string
            // +usage=The device's path, if volumeMode is Block
            devicePath?: string
          }]
        }
