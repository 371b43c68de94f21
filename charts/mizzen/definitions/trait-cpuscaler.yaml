# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Scales the number of pods with their CPU use,
      through a HorizontalPodAutoscaler.
  name: cpuscaler
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  schematic:
    cue:
      template: |
        outputs: cpuscaler: {
          apiVersion: "autoscaling/v1"
          kind:       "HorizontalPodAutoscaler"
          metadata: name: context.name
          spec: {
            scaleTargetRef: {
              apiVersion: parameter.targetAPIVersion
              kind:       parameter.targetKind
              name:       context.name
            }
            minReplicas: parameter.min
            maxReplicas: parameter.max
          }
          spec: targetCPUUtilizationPercentage: parameter.cpuUtil
        }

        parameter: {
          // +usage=The average CPU use to aim at, in percent of what the pods reserve
          cpuUtil: *50 | int
          // +usage=The fewest pods to run
          min: *1 | int
          // +usage=The most pods to run
          max: *10 | int
          // +usage=The API version of the workload to scale
          targetAPIVersion: *"apps/v1" | string
          // +usage=The kind of the workload to scale
          targetKind: *"Deployment" | string
        }
