# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Delivers an environment's Terraform components,
      and copies their connection Secrets to its places.
  labels:
    custom.definition.oam.dev/scope: Application
  name: deploy-cloud-resource
spec:
  schematic:
    cue:
      template: |
        import "vela/op"

        app: op.#DeployCloudResource & {name: context.name, namespace: context.namespace, policy: parameter.policy, env: parameter.env}

        parameter: {// +usage=An environment of the env-binding policy
          env: string
          // +usage=The policy's name; by default the first of that type
          policy: *"" | string
        }
