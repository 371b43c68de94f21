# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Resource Management
    definition.oam.dev/description: Applies one manifest. The Application then owns
      the object.
  name: apply-object
spec:
  schematic:
    cue:
      template: |
        import "vela/kube"

        apply: kube.#Apply & {$params: {value: parameter.value, cluster: parameter.cluster}}

        parameter: {
          // +usage=The manifest. Without a namespace, it goes to the one named default
          value: {...}
          // +usage=The cluster; by default the control plane
          cluster: *"" | string
        }
