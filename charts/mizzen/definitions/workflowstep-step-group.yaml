# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: WorkflowStepDefinition
metadata:
  annotations:
    custom.definition.oam.dev/category: Process Control
    definition.oam.dev/description: Holds sub-steps, which run side by side unless
      its mode is StepByStep.
  name: step-group
spec:
  schematic:
    cue:
      template: |
        // The controller runs this step itself.
        parameter: {}
