# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Keeps the workload's pods to nodes with certain
      labels, and lets them tolerate taints. Use affinity.
  labels:
    custom.definition.oam.dev/deprecated: "true"
    custom.definition.oam.dev/ui-hidden: "true"
  name: node-affinity
spec:
  appliesToWorkloads:
  - '*'
  podDisruptive: true
  schematic:
    cue:
      template: |
        import "list"

        let pod = [
          if context.output.spec.jobTemplate.spec.template.spec != _|_ {context.output.spec.jobTemplate.spec.template.spec},
          if context.output.spec.template.spec != _|_ {context.output.spec.template.spec},
          {},
        ][0]
        let wanted = [if parameter.affinity != _|_ for label, allowed in parameter.affinity {key: label, operator: "In", values: allowed}]
        let tolerated = [if parameter.tolerations != _|_ for taint, text in parameter.tolerations {key: taint, operator: "Equal", value: text, effect: "NoSchedule"}]
        let oldTerms = [if pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms != _|_ for term in pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms {term}]
        let oldTolerations = [if pod.tolerations != _|_ for old in pod.tolerations {old}]

        patch: {
          if context.output.spec.jobTemplate == _|_ {spec: template: spec: {
            if len(wanted) > 0 {
              affinity: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: {
                // A node need match only one term, so each gets the conditions.
                // +patchStrategy=replace
                nodeSelectorTerms: [
                  for term in oldTerms
                  for had in [[if term.matchExpressions != _|_ for old in term.matchExpressions {old}]] {
                    if term.matchFields != _|_ {matchFields: term.matchFields}
                    matchExpressions: [for old in had {old}, for added in wanted if !list.Contains(had, added) {added}]
                  },
                  if len(oldTerms) == 0 {matchExpressions: wanted},
                ]
              }
            }
            if parameter.tolerations != _|_ {
              // +patchStrategy=replace
              tolerations: [for old in oldTolerations {old}, for added in tolerated if !list.Contains(oldTolerations, added) {added}]
            }
          }}
          if context.output.spec.jobTemplate != _|_ {spec: jobTemplate: spec: template: spec: {
            if len(wanted) > 0 {
              affinity: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: {
                // A node need match only one term, so each gets the conditions.
                // +patchStrategy=replace
                nodeSelectorTerms: [
                  for term in oldTerms
                  for had in [[if term.matchExpressions != _|_ for old in term.matchExpressions {old}]] {
                    if term.matchFields != _|_ {matchFields: term.matchFields}
                    matchExpressions: [for old in had {old}, for added in wanted if !list.Contains(had, added) {added}]
                  },
                  if len(oldTerms) == 0 {matchExpressions: wanted},
                ]
              }
            }
            if parameter.tolerations != _|_ {
              // +patchStrategy=replace
              tolerations: [for old in oldTolerations {old}, for added in tolerated if !list.Contains(oldTolerations, added) {added}]
            }
          }}
        }

        parameter: {
          // +usage=For each label that a node must have, the values that will do
          affinity?: [string]: [...string]
          // +usage=The value for each key of a NoSchedule taint to tolerate
          tolerations?: [string]: string
        }
