# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Mounts ConfigMaps in the workload's first container,
      and creates those that have data. Use storage.
  labels:
    custom.definition.oam.dev/deprecated: "true"
  name: configmap
spec:
  appliesToWorkloads:
  - '*'
  podDisruptive: true
  schematic:
    cue:
      template: |
        import "crypto/sha256"

        import "encoding/hex"

        import "strings"

        // A ConfigMap's name may be too long for a volume or a label, and may have dots. A hash keeps such names apart.
        let entries = [for v in parameter.volumes {
          given: v
          let hash = strings.SliceRunes(hex.Encode(sha256.Sum256(v.name)), 0, 16)
          volume: "volume-" + [if len(v.name) <= 56 && !strings.Contains(v.name, ".") {v.name}, hash][0]
          key: [if len(v.name) <= 63 {v.name}, hash][0]
        }]

        patch: {
          if context.output.spec.jobTemplate == _|_ {spec: template: spec: {
            // +patchKey=name
            volumes: [
              for i, e in entries
              if len([for j, earlier in entries if j < i if earlier.volume == e.volume {j}]) == 0 {
                name: e.volume
                configMap: name: e.given.name
              },
            ]
            containers: [{
              // +patchKey=mountPath
              volumeMounts: [for e in entries {name: e.volume, mountPath: e.given.mountPath, readOnly: e.given.readOnly}]
            }, ...]
          }}
          if context.output.spec.jobTemplate != _|_ {spec: jobTemplate: spec: template: spec: {
            // +patchKey=name
            volumes: [
              for i, e in entries
              if len([for j, earlier in entries if j < i if earlier.volume == e.volume {j}]) == 0 {
                name: e.volume
                configMap: name: e.given.name
              },
            ]
            containers: [{
              // +patchKey=mountPath
              volumeMounts: [for e in entries {name: e.volume, mountPath: e.given.mountPath, readOnly: e.given.readOnly}]
            }, ...]
          }}
        }

        outputs: {
          for e in entries if e.given.data != _|_ {
            (e.key): {apiVersion: "v1", kind: "ConfigMap", metadata: name: e.given.name, data: e.given.data}
          }
        }

        let pod = [
          if context.output.spec.jobTemplate.spec.template.spec != _|_ {context.output.spec.jobTemplate.spec.template.spec},
          if context.output.spec.template.spec != _|_ {context.output.spec.template.spec},
          {},
        ][0]
        errs: [if pod.containers == _|_ {"the workload has no pod template to mount a ConfigMap in"}]

        parameter: {
          // +usage=The ConfigMaps. Entries with the same name mount one in several places
          volumes: [...{
            // +usage=The ConfigMap's name
            name: string
            // +usage=Where to mount it
            mountPath: string

            // +usage=Whether the mount is marked read-only
            readOnly: *false | bool
            // +usage=Its entries; without them, it must exist already
            data?: [string]: string
          }]
        }
