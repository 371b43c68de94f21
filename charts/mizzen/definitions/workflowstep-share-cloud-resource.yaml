# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Copies the connection Secrets of an environment's
      Terraform components to further places.
  labels:
    custom.definition.oam.dev/scope: Application
  name: share-cloud-resource
spec:
  schematic:
    cue:
      template: |
        import "vela/op"

        app: op.#ShareCloudResource & {name: context.name, namespace: context.namespace, policy: parameter.policy, env: parameter.env}
        app: placements: parameter.placements

        parameter: {
          // +usage=An environment of the env-binding policy
          env: string
          // +usage=The policy's name; by default the first of that type
          policy: *"" | string
          // +usage=Where the copies go
          placements: [...{
            // +usage=The cluster
            cluster?: string
            // +usage=The namespace
            namespace?: string
          }]
        }
