# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets the number of pods.
  name: scaler
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  schematic:
    cue:
      template: |
        patch: spec: {
          // +patchStrategy=retainKeys
          replicas: parameter.replicas
        }

        parameter: {
          // +usage=How many pods to run
          replicas: *1 | int
        }
