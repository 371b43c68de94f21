# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Spreads the workload's pods evenly over zones,
      nodes or other domains.
  name: topologyspreadconstraints
spec:
  appliesToWorkloads:
  - deployments.apps
  - statefulsets.apps
  - daemonsets.apps
  - jobs.batch
  podDisruptive: true
  schematic:
    cue:
      template: |
        patch: spec: template: spec: topologySpreadConstraints: [for c in parameter.constraints {
          maxSkew:           c.maxSkew
          topologyKey:       c.topologyKey
          whenUnsatisfiable: c.whenUnsatisfiable
          labelSelector:     c.labelSelector
          for field in ["minDomains", "matchLabelKeys", "nodeAffinityPolicy", "nodeTaintsPolicy"] if c[field] != _|_ {(field): c[field]}
        }]

        parameter: {
          // +usage=The constraints, all of which apply
          constraints: [...{
            // +usage=The node label whose values are the domains, such as topology.kubernetes.io/zone
            topologyKey: string

            // +usage=By how many pods two domains may differ
            maxSkew: int
            // +usage=Whether a pod that would break the constraint waits, or is placed as well as can be
            whenUnsatisfiable: *"DoNotSchedule" | "ScheduleAnyway"
            // +usage=The pods to count; by default all in the namespace
            labelSelector: close({
              // +usage=Labels with their exact values
              matchLabels?: [string]: string
              // +usage=Conditions on labels, all of which must hold
              matchExpressions?: [...{
                // +usage=The label's key
                key: string
                // +usage=How the label relates to the values
                operator: *"In" | "NotIn" | "Exists" | "DoesNotExist"
                // +usage=The values for In and NotIn
                values?: [...string]
              }]
            })
            // +usage=Keys of labels whose values the counted pods must share with the new one
            matchLabelKeys?: [...string]
            // +usage=The fewest domains to spread over
            minDomains?: int
            // +usage=Whether to count only the nodes that the pod's affinity allows
            nodeAffinityPolicy?: *"Honor" | "Ignore"
            // +usage=Whether to count only the nodes whose taints the pod tolerates
            nodeTaintsPolicy?: *"Honor" | "Ignore"
          }]
        }
