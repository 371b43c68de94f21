# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets labels on the workload and on its pods. A
      value of null removes a label.
  name: labels
spec:
  appliesToWorkloads:
  - '*'
  podDisruptive: true
  schematic:
    cue:
      template: |
        // +patchStrategy=jsonMergePatch
        patch: {
          metadata: labels: parameter
          if context.output.spec.template != _|_ {
            spec: template: metadata: labels: parameter
          }
        }

        parameter: [string]: string | null
