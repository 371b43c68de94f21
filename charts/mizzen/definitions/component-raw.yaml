# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  annotations:
    definition.oam.dev/description: One Kubernetes manifest, given as the properties.
      It is healthy once applied. Use k8s-objects.
  labels:
    custom.definition.oam.dev/deprecated: "true"
  name: raw
spec:
  schematic:
    cue:
      template: |
        output: parameter

        parameter: {...}
  workload:
    type: autodetects.core.oam.dev
