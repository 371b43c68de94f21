# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Sets how a Deployment, StatefulSet or DaemonSet
      replaces its pods.
  name: k8s-update-strategy
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  schematic:
    cue:
      template: |
        import "strconv"

        let method = parameter.strategy.type

        patch: spec: {
          if parameter.targetKind == "Deployment" if method != "OnDelete" {
            // +patchStrategy=retainKeys
            strategy: {
              type: method
              if method == "RollingUpdate" if parameter.strategy.rollingStrategy != _|_
              let pace = parameter.strategy.rollingStrategy {
                if parameter.targetKind == "StatefulSet" {rollingUpdate: partition: pace.partition}
                if parameter.targetKind != "StatefulSet" for field in ["maxSurge", "maxUnavailable"] {
                  // Kubernetes takes text only as a percentage.
                  if pace[field] =~ "^[0-9]+$" {rollingUpdate: (field): strconv.Atoi(pace[field])}
                  if pace[field] !~ "^[0-9]+$" {rollingUpdate: (field): pace[field]}
                }
              }
            }
          }
          if parameter.targetKind != "Deployment" if method != "Recreate" {
            // +patchStrategy=retainKeys
            updateStrategy: {
              type: method
              if method == "RollingUpdate" if parameter.strategy.rollingStrategy != _|_
              let pace = parameter.strategy.rollingStrategy {
                if parameter.targetKind == "StatefulSet" {rollingUpdate: partition: pace.partition}
                if parameter.targetKind != "StatefulSet" for field in ["maxSurge", "maxUnavailable"] {
                  // Kubernetes takes text only as a percentage.
                  if pace[field] =~ "^[0-9]+$" {rollingUpdate: (field): strconv.Atoi(pace[field])}
                  if pace[field] !~ "^[0-9]+$" {rollingUpdate: (field): pace[field]}
                }
              }
            }
          }
        }

        parameter: {
          // +usage=Makes no difference: the trait always changes the component's workload
          targetAPIVersion: *"apps/v1" | string
          // +usage=The kind of the component's workload
          targetKind: *"Deployment" | "StatefulSet" | "DaemonSet"
          // +usage=How pods are replaced
          strategy: {
            // +usage=A few at a time, all at once (Deployments), or when deleted (the other kinds). One that the kind lacks changes nothing
            type: *"RollingUpdate" | "Recreate" | "OnDelete"
            // +usage=The pace of a RollingUpdate
            rollingStrategy?: {
              // +usage=How many extra pods may run, such as "1" or "25%". Not for StatefulSets
              maxSurge: *"25%" | string
              // +usage=How many pods may be unavailable, such as "0" or "25%". Not for StatefulSets
              maxUnavailable: *"25%" | string
              // +usage=The lowest ordinal that a StatefulSet updates
              partition: *0 | int
            }
          }
        }
