# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Process Control
    definition.oam.dev/description: Holds the workflow until someone resumes it, or
      for a time.
  name: suspend
spec:
  schematic:
    cue:
      template: |
        import "vela/builtin"

        suspend: builtin.#Suspend & {$params: parameter}

        parameter: {
          // +usage=How long to hold it, such as 30s or 1h; by default until it is resumed
          duration?: string
          // +usage=What status shows meanwhile
          message?: string
        }
