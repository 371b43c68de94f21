# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Delivers each listed component to the places that
      its own topology policies name, and waits for their health.
  labels:
    custom.definition.oam.dev/scope: Application
  name: deploy-components
spec:
  schematic:
    cue:
      template: |
        import "vela/multicluster"

        deploy: multicluster.#DeployComponents & {$params: components: parameter.components}

        parameter: {
          // +usage=The components to deliver, all at once and without their inputs
          components: [...{
            // +usage=The component's name
            name: string
            // +usage=Names of topology policies: the Application's own, or Policy objects in its namespace. Without any, it goes to the Application's namespace
            policies: [...string]
          }]
        }
