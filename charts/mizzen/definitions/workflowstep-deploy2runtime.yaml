# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    definition.oam.dev/description: Delivers all components to member clusters, without
      their inputs. Use deploy with a topology policy.
  labels:
    custom.definition.oam.dev/deprecated: "true"
    custom.definition.oam.dev/scope: Application
    custom.definition.oam.dev/ui-hidden: "true"
  name: deploy2runtime
spec:
  schematic:
    cue:
      template: |
        import "vela/op"

        app: {
          members: {
            if parameter.clusters == _|_ {op.#ListClusters}
          }
          load: op.#Load
          let targets = [if parameter.clusters != _|_ {parameter.clusters}, if members.outputs != _|_ {members.outputs.clusters}, []][0]
          apply: {
            if load.value != _|_ for target in targets for name, component in load.value {
              (target): (name): op.#ApplyComponent & {cluster: target, value: component}
            }
          }
        }

        parameter: {
          // +usage=Names of the clusters; by default all members, which leaves out local
          clusters?: [...string]
        }
