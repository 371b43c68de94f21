# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Process Control
    definition.oam.dev/description: Shows a text as the step's message.
  name: print-message-in-status
spec:
  schematic:
    cue:
      template: |
        import "vela/builtin"

        msg: builtin.#Message & {$params: message: parameter.message}

        parameter: {
          // +usage=The text
          message: string
        }
