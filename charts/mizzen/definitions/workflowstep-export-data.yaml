# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Writes data into a ConfigMap or Secret in each
      cluster of a topology.
  labels:
    custom.definition.oam.dev/scope: Application
  name: export-data
spec:
  schematic:
    cue:
      template: |
        import "vela/kube"

        import "vela/op"

        object: {
          apiVersion: "v1"
          kind:       parameter.kind
          metadata: {
            name: [if parameter.name != _|_ {parameter.name}, context.name][0]
            namespace: [if parameter.namespace != _|_ {parameter.namespace}, context.namespace][0]
          }
          ({ConfigMap: "data", Secret: "stringData"}[parameter.kind]): parameter.data
        }

        getPlacements: op.#GetPlacementsFromTopologyPolicies & {policies: [if parameter.topology != _|_ {parameter.topology}]}

        apply: {
          for place in getPlacements.placements {
            (place.cluster): kube.#Apply & {$params: {cluster: place.cluster, value: object}}
          }
        }

        parameter: {
          // +usage=The kind of object to write
          kind: *"ConfigMap" | "Secret"
          // +usage=Its keys and values, as plain text
          data: {}
          // +usage=The name to give; by default the Application's
          name?: string
          // +usage=The namespace; by default the Application's
          namespace?: string
          // +usage=A topology policy that names the clusters; by default only the control plane
          topology?: string
        }
