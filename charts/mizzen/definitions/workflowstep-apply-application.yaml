# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Delivers all components at once, without their
      inputs or any topology, and waits for their health. Use deploy.
  labels:
    custom.definition.oam.dev/deprecated: "true"
    custom.definition.oam.dev/scope: Application
    custom.definition.oam.dev/ui-hidden: "true"
  name: apply-application
spec:
  schematic:
    cue:
      template: |
        import "vela/op"

        output: op.#ApplyApplication & {}

        parameter: close({})
