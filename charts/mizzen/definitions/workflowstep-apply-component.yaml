# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Application Delivery
    definition.oam.dev/description: Delivers one component with its traits, and waits
      until it is healthy.
  labels:
    custom.definition.oam.dev/scope: Application
  name: apply-component
spec:
  schematic:
    cue:
      template: |
        // The controller runs this step itself.
        parameter: {
          // +usage=The component's name
          component: string
          // +usage=The cluster; by default the control plane
          cluster: *"" | string
          // +usage=The namespace to deliver to; by default the Application's
          namespace: *"" | string
        }
