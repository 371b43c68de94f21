# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Edits the workload with JSON Patch operations,
      by RFC 6902.
  labels:
    custom.definition.oam.dev/ui-hidden: "true"
  name: json-patch
spec:
  appliesToWorkloads:
  - '*'
  podDisruptive: true
  schematic:
    cue:
      template: |
        // +patchStrategy=jsonPatch
        patch: {operations: parameter.operations}

        parameter: {
          // +usage=The operations in order, each with op, path and, as needed, value or from
          operations: [...{...}]
        }
