# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Delivers all components but the exceptions, without
      their inputs or any topology. Use deploy with an override policy that has a
      selector.
  labels:
    custom.definition.oam.dev/deprecated: "true"
    custom.definition.oam.dev/scope: Application
    custom.definition.oam.dev/ui-hidden: "true"
  name: apply-remaining
spec:
  schematic:
    cue:
      template: |
        import "vela/op"

        apply: op.#ApplyRemaining & {
          if parameter.exceptions != _|_ {exceptions: parameter.exceptions}
        }

        parameter: {
          // +usage=Names of the components to leave out. Any other is delivered, even if an earlier step has done so
          exceptions?: [...string]
        }
