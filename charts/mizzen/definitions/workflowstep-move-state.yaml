# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Has operators hand over the Application's registered
      resources on one cluster, so that a later deploy step takes their state to another.
  labels:
    custom.definition.oam.dev/scope: Application
  name: move-state
spec:
  schematic:
    cue:
      template: |
        import "vela/multicluster"

        move: multicluster.#MoveState & {$params: {from: parameter.from, to: parameter.to, force: parameter.force}}

        parameter: {
          // +usage=The cluster that has the resources
          from: string
          // +usage=The cluster that is to have them
          to: string
          // +usage=Use the last saved state and ask the first cluster nothing, at the risk of two owners
          force: *false | bool
        }
