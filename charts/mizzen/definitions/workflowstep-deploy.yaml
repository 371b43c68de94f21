# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Delivers the components to the places that topology
      policies name, changed by override and replication policies.
  labels:
    custom.definition.oam.dev/scope: Application
  name: deploy
spec:
  schematic:
    cue:
      template: |
        import "vela/builtin"

        import "vela/multicluster"

        suspend: {
          if !parameter.auto {
            builtin.#Suspend & {$params: message: "Resume the workflow to let step \(context.stepName) deploy"}
          }
        }

        deploy: multicluster.#Deploy & {
          $params: {
            policies:                 parameter.policies
            parallelism:              parameter.parallelism
            ignoreTerraformComponent: parameter.ignoreTerraformComponent
          }
        }

        parameter: {
          // +usage=Whether to start at once; if false, the workflow is suspended first
          auto: *true | bool
          // +usage=Names of topology, override and replication policies: the Application's own, or Policy objects in its namespace
          policies: [...string]
          // +usage=How many components to deliver at a time
          parallelism: *5 | int
          // +usage=Whether to leave out Terraform components
          ignoreTerraformComponent: *true | bool
        }
