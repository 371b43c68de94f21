# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Adds volumes to the workload's pods, and mounts
      none of them. Use storage.
  labels:
    custom.definition.oam.dev/deprecated: "true"
  name: volumes
spec:
  appliesToWorkloads:
  - deployments.apps
  podDisruptive: true
  schematic:
    cue:
      template: |
        patch: spec: template: spec: {
          // +patchKey=name
          volumes: [if parameter.volumes != _|_ for v in parameter.volumes for kind in [v.type] {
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

        parameter: {
          // +usage=The volumes
          volumes?: [...{
            // +usage=The volume's name
            name: string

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
        }
