# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata:
  annotations:
    definition.oam.dev/description: Steers the workload's pods toward or away from
      nodes and other pods, and lets them tolerate taints.
  labels:
    custom.definition.oam.dev/ui-hidden: "true"
  name: affinity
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
        patch: spec: template: spec: {
          for side in ["podAffinity", "podAntiAffinity"] if parameter[side] != _|_
          let rules = parameter[side] {
            affinity: (side): {
              if rules.required != _|_ {
                requiredDuringSchedulingIgnoredDuringExecution: [for term in rules.required {
                  for field, value in term if field != "namespace" && field != "namespaces" {(field): value}
                  if term.namespace != _|_ || term.namespaces != _|_ {
                    namespaces: [if term.namespaces != _|_ for n in term.namespaces {n}, if term.namespace != _|_ {term.namespace}]
                  }
                }]
              }
              if rules.preferred != _|_ {
                preferredDuringSchedulingIgnoredDuringExecution: [for p in rules.preferred let term = p.podAffinityTerm {
                  weight: p.weight
                  podAffinityTerm: {
                    for field, value in term if field != "namespace" && field != "namespaces" {(field): value}
                    if term.namespace != _|_ || term.namespaces != _|_ {
                      namespaces: [if term.namespaces != _|_ for n in term.namespaces {n}, if term.namespace != _|_ {term.namespace}]
                    }
                  }
                }]
              }
            }
          }
          if parameter.nodeAffinity != _|_
          let rules = parameter.nodeAffinity {
            affinity: nodeAffinity: {
              if rules.required != _|_ {
                requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: rules.required.nodeSelectorTerms
              }
              if rules.preferred != _|_ {
                preferredDuringSchedulingIgnoredDuringExecution: [for p in rules.preferred {weight: p.weight, preference: p.preference}]
              }
            }
          }
          if parameter.tolerations != _|_ {
            tolerations: [for t in parameter.tolerations {
              for field in ["key", "operator", "value", "effect", "tolerationSeconds"] if t[field] != _|_ {(field): t[field]}
            }]
          }
        }

        parameter: {
          // +usage=Pods to run near
          podAffinity?: {
            // +usage=Rules that must all hold
            required?: [...close({
              // +usage=The node label whose values are the domains, such as topology.kubernetes.io/zone
              topologyKey: string

              // +usage=The pods in question
              labelSelector?: close({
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
              // +usage=A namespace to look for them in; by default the pod's own
              namespace?: string
              // +usage=Several such namespaces
              namespaces?: [...string]
              // +usage=Such namespaces, by their labels
              namespaceSelector?: close({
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
            })]
            // +usage=Rules that the scheduler should favour
            preferred?: [...{
              // +usage=How much the rule counts, from 1 to 100
              weight: int & >=1 & <=100

              // +usage=The rule
              podAffinityTerm: close({
                // +usage=The node label whose values are the domains, such as topology.kubernetes.io/zone
                topologyKey: string

                // +usage=The pods in question
                labelSelector?: close({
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
                // +usage=A namespace to look for them in; by default the pod's own
                namespace?: string
                // +usage=Several such namespaces
                namespaces?: [...string]
                // +usage=Such namespaces, by their labels
                namespaceSelector?: close({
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
              })
            }]
          }
          // +usage=Pods to keep away from
          podAntiAffinity?: {
            // +usage=Rules that must all hold
            required?: [...close({
              // +usage=The node label whose values are the domains, such as topology.kubernetes.io/zone
              topologyKey: string

              // +usage=The pods in question
              labelSelector?: close({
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
              // +usage=A namespace to look for them in; by default the pod's own
              namespace?: string
              // +usage=Several such namespaces
              namespaces?: [...string]
              // +usage=Such namespaces, by their labels
              namespaceSelector?: close({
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
            })]
            // +usage=Rules that the scheduler should favour
            preferred?: [...{
              // +usage=How much the rule counts, from 1 to 100
              weight: int & >=1 & <=100

              // +usage=The rule
              podAffinityTerm: close({
                // +usage=The node label whose values are the domains, such as topology.kubernetes.io/zone
                topologyKey: string

                // +usage=The pods in question
                labelSelector?: close({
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
                // +usage=A namespace to look for them in; by default the pod's own
                namespace?: string
                // +usage=Several such namespaces
                namespaces?: [...string]
                // +usage=Such namespaces, by their labels
                namespaceSelector?: close({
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
              })
            }]
          }
          // +usage=Nodes to run on
          nodeAffinity?: {
            // +usage=What a node must meet
            required?: {
              // +usage=Alternatives, of which one must hold
              nodeSelectorTerms: [...close({
                // +usage=Conditions on the node's labels
                matchExpressions?: [...{
                  // +usage=The label or field
                  key: string
                  // +usage=How it relates to the values
                  operator: *"In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt"
                  // +usage=The values for In and NotIn, or the one number for Gt and Lt
                  values?: [...string]
                }]
                // +usage=Conditions on the node's fields
                matchFields?: [...{
                  // +usage=The label or field
                  key: string
                  // +usage=How it relates to the values
                  operator: *"In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt"
                  // +usage=The values for In and NotIn, or the one number for Gt and Lt
                  values?: [...string]
                }]
              })]
            }
            // +usage=What the scheduler should favour
            preferred?: [...{
              // +usage=How much the rule counts, from 1 to 100
              weight: int & >=1 & <=100

              // +usage=The nodes to favour
              preference: close({
                // +usage=Conditions on the node's labels
                matchExpressions?: [...{
                  // +usage=The label or field
                  key: string
                  // +usage=How it relates to the values
                  operator: *"In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt"
                  // +usage=The values for In and NotIn, or the one number for Gt and Lt
                  values?: [...string]
                }]
                // +usage=Conditions on the node's fields
                matchFields?: [...{
                  // +usage=The label or field
                  key: string
                  // +usage=How it relates to the values
                  operator: *"In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt"
                  // +usage=The values for In and NotIn, or the one number for Gt and Lt
                  values?: [...string]
                }]
              })
            }]
          }
          // +usage=Taints that do not keep the pods off a node
          tolerations?: [...{
            // +usage=The taint's key; without one, and with the operator Exists, every taint
            key?: string
            // +usage=Whether the taint's value must be equal, or may be any
            operator: *"Equal" | "Exists"
            // +usage=The taint's value
            value?: string
            // +usage=The taint's effect; by default any
            effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute"
            // +usage=Seconds that a pod stays after a NoExecute taint appears; by default for good
            tolerationSeconds?: int
          }]
        }
