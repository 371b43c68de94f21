# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Scales the number of pods with their CPU use,
      memory use and metrics of their own, through a HorizontalPodAutoscaler.
  name: hpa
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  schematic:
    cue:
      template: |
        outputs: hpa: {
          apiVersion: [if [if context.clusterVersion.minor > 0 {context.clusterVersion.minor}, 999][0] < 23 {"autoscaling/v2beta2"}, "autoscaling/v2"][0]
          kind: "HorizontalPodAutoscaler"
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
          spec: metrics: [
            for field, resourceName in {cpu: "cpu", mem: "memory"} if parameter[field] != _|_
            let aim = parameter[field] {
              type: "Resource"
              resource: {
                name: resourceName
                target: {
                  type: aim.type
                  if aim.type == "Utilization" {averageUtilization: aim.value}
                  if aim.type == "AverageValue" {averageValue: aim.value}
                }
              }
            },
            if parameter.podCustomMetrics != _|_ for m in parameter.podCustomMetrics {
              type: "Pods"
              pods: {
                metric: name: m.name
                target: {type: "AverageValue", averageValue: m.value}
              }
            },
          ]
        }

        parameter: {
          // +usage=The fewest pods to run
          min: *1 | int
          // +usage=The most pods to run
          max: *10 | int
          // +usage=The API version of the workload to scale
          targetAPIVersion: *"apps/v1" | string
          // +usage=The kind of the workload to scale
          targetKind: *"Deployment" | string

          // +usage=The CPU use to aim at
          cpu: {
            // +usage=Whether value is in percent of what the pods reserve, or in cores or bytes
            type: *"Utilization" | "AverageValue"
            // +usage=The average over the pods
            value: *50 | int
          }
          // +usage=The memory use to aim at
          mem?: {
            // +usage=Whether value is in percent of what the pods reserve, or in cores or bytes
            type: *"Utilization" | "AverageValue"
            // +usage=The average over the pods
            value: *50 | int
          }
          // +usage=Metrics of the pods, from the custom metrics API
          podCustomMetrics?: [...{
            // +usage=The metric's name
            name: string
            // +usage=The average to aim at, as a quantity such as "100" or "500m"
            value: string
          }]
        }
