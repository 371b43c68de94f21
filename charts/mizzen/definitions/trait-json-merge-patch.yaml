# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: 'Merges its properties into the workload, by RFC
      7386: null removes a field, and a list replaces a list.'
  labels:
    custom.definition.oam.dev/ui-hidden: "true"
  name: json-merge-patch
spec:
  appliesToWorkloads:
  - '*'
  podDisruptive: true
  schematic:
    cue:
      template: |
        // +patchStrategy=jsonMergePatch
        patch: parameter

        parameter: {...}
