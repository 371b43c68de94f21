# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    definition.oam.dev/description: Delivers the components to an environment of an
      env-binding policy, which generates this step. Use deploy.
  labels:
    custom.definition.oam.dev/deprecated: "true"
    custom.definition.oam.dev/scope: Application
    custom.definition.oam.dev/ui-hidden: "true"
  name: deploy2env
spec:
  schematic:
    cue:
      template: |
        import "vela/op"

        app: op.#ApplyEnvBindApp & {policy: parameter.policy, env: parameter.env, parallel: parameter.parallel, namespace: context.namespace}
        app: app: context.name

        parameter: {
          // +usage=An environment of the env-binding policy
          env: string
          // +usage=The policy's name; by default the first of that type
          policy: *"" | string
          // +usage=Whether to go on without waiting for health
          parallel: *false | bool
        }
