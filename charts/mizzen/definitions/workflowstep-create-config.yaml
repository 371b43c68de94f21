# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Config Management
    definition.oam.dev/description: Stores a config, as a Secret that the Application
      owns.
  name: create-config
spec:
  schematic:
    cue:
      template: |
        import "vela/config"

        deploy: config.#CreateConfig & {$params: parameter}

        parameter: {
          // +usage=The config's name
          name: string
          // +usage=The config's namespace; by default the Application's
          namespace: *context.namespace | string
          // +usage=A config template, as name or namespace/name
          template?: string
          // +usage=The config's properties
          config: {...}
        }
