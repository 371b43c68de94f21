# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Makes a Service that leads to one IP address,
      in each cluster of a topology.
  labels:
    custom.definition.oam.dev/scope: Application
  name: export-service
spec:
  schematic:
    cue:
      template: |
        import "vela/kube"

        import "vela/op"

        meta: {
          name: [if parameter.name != _|_ {parameter.name}, context.name][0]
          namespace: [if parameter.namespace != _|_ {parameter.namespace}, context.namespace][0]
        }

        objects: [for body in [
          {kind: "Service", spec: {type: "ClusterIP", ports: [{port: parameter.port, targetPort: parameter.targetPort, protocol: "TCP"}]}},
          {kind: "Endpoints", subsets: [{ports: [{port: parameter.targetPort}], addresses: [{ip: parameter.ip}]}]},
        ] {body & {apiVersion: "v1", metadata: meta}}]

        getPlacements: op.#GetPlacementsFromTopologyPolicies & {policies: [if parameter.topology != _|_ {parameter.topology}]}

        apply: {
          for place in getPlacements.placements for manifest in objects {
            "\(place.cluster)-\(manifest.kind)": kube.#Apply & {$params: {cluster: place.cluster, value: manifest}}
          }
        }

        parameter: {
          // +usage=The address to lead to
          ip: string
          // +usage=The Service's port
          port: int
          // +usage=The port at that address
          targetPort: int
          // +usage=The name to give; by default the Application's
          name?: string
          // +usage=The namespace; by default the Application's
          namespace?: string
          // +usage=A topology policy that names the clusters; by default only the control plane
          topology?: string
        }
