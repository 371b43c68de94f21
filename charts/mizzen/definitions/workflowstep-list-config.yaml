# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Config Management
    definition.oam.dev/description: Lists the configs of one template. Outputs find
      them at output.configs.
  name: list-config
spec:
  schematic:
    cue:
      template: |
        import "vela/config"

        output: config.#ListConfig & {$params: parameter}

        parameter: {
          // +usage=The config template's name
          template: string
          // +usage=The config's namespace; by default the Application's
          namespace: *context.namespace | string
        }
