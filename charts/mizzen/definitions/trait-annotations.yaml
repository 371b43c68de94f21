# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets annotations on the workload and on its Jobs
      and pods. A value of null removes an annotation.
  name: annotations
spec:
  appliesToWorkloads:
  - '*'
  podDisruptive: true
  schematic:
    cue:
      template: |
        // +patchStrategy=jsonMergePatch
        patch: {
          metadata: annotations: parameter
          if context.output.spec.template != _|_ {spec: template: {metadata: annotations: parameter}}
          if context.output.spec.jobTemplate != _|_ {spec: jobTemplate: {metadata: annotations: parameter}}
          if context.output.spec.jobTemplate.spec.template != _|_ {spec: jobTemplate: spec: template: {metadata: annotations: parameter}}
        }

        parameter: [string]: string | null
