# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata:
  annotations:
    definition.oam.dev/description: Names the clusters and the namespace that a deploy
      step delivers to.
  name: topology
spec:
  schematic:
    cue:
      template: |
        parameter: {
          // +usage=Names of clusters; local is the control plane, and the default
          clusters?: [...string]
          // +usage=Labels that clusters must have, in place of names
          clusterLabelSelector?: [string]: string
          // +usage=Whether it is fine that no cluster has the labels
          allowEmpty?: bool
          // +usage=The old name of clusterLabelSelector, which needs the gate DeprecatedPolicySpec
          clusterSelector?: [string]: string
          // +usage=The namespace for all objects; by default each keeps its own
          namespace?: string
        }
