# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Has a deploy step deliver several copies of a
      component, each with a key of its own.
  name: replication
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=One key for each copy. The template reads it as context.replicaKey, and must put it into its objects' names
          keys: [...string]
          // +usage=Names of the components to copy
          selector?: [...string]
        }
