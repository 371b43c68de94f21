# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    definition.oam.dev/description: Delivers all components at once, without their
      inputs or any topology, and does not wait. Use deploy.
  labels:
    custom.definition.oam.dev/deprecated: "true"
    custom.definition.oam.dev/scope: Application
    custom.definition.oam.dev/ui-hidden: "true"
  name: apply-application-in-parallel
spec:
  schematic:
    cue:
      template: |
        import "vela/op"

        output: op.#ApplyApplicationInParallel & {}

        parameter: close({})
