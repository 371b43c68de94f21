# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Resource Management
    definition.oam.dev/description: Reads one object. Outputs find it at output.value,
      or at output.err why there is none.
  name: read-object
spec:
  schematic:
    cue:
      template: |
        import "vela/kube"

        output: kube.#Read & {
          $params: cluster: parameter.cluster
          $params: value: {
            for field in ["apiVersion", "kind"] {(field): parameter[field]}
            metadata: {name: parameter.name, namespace: parameter.namespace}
          }
        }

        parameter: {
          // +usage=The object's API version
          apiVersion: *"core.oam.dev/v1beta1" | string
          // +usage=Its kind
          kind: *"Application" | string
          // +usage=Its name
          name: string
          // +usage=Its namespace
          namespace: *"default" | string
          // +usage=The cluster; by default the control plane
          cluster: *"" | string
        }
