# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Config Management
    definition.oam.dev/description: Reads a config. Outputs find its properties at
      output.config.
  name: read-config
spec:
  schematic:
    cue:
      template: |
        import "vela/config"

        output: config.#ReadConfig & {$params: parameter}

        parameter: {// +usage=The config's name
          name: string
          // +usage=The config's namespace; by default the Application's
          namespace: *context.namespace | string
        }
