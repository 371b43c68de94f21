# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Resource Management
    definition.oam.dev/description: Writes data into a ConfigMap that the Application
      owns.
  name: export2config
spec:
  schematic:
    cue:
      template: |
        import "vela/kube"

        apply: kube.#Apply & {
          $params: cluster: parameter.cluster
          $params: value: {
            apiVersion: "v1"
            kind:       "ConfigMap"
            metadata: {name: parameter.configName, namespace: [if parameter.namespace != _|_ {parameter.namespace}, context.namespace][0]}
            data: parameter.data
          }
        }

        parameter: {
          // +usage=The ConfigMap's name
          configName: string
          // +usage=Its namespace; by default the Application's
          namespace?: string
          // +usage=Its keys and values
          data: {}
          // +usage=The cluster; by default the control plane
          cluster: *"" | string
        }
