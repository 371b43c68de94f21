# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata:
  annotations:
    definition.oam.dev/description: Asks vCenter to keep groups of nodes on different
      hosts, by a VSphereAntiAffinity in the hub cluster.
  name: vsphere-anti-affinity
spec:
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "extensions.mizzen.dev/v1alpha1"
          kind:       "VSphereAntiAffinity"
          metadata: {
            labels: "app.oam.dev/cluster": "local"
            if parameter.policy != _|_ {annotations: "extensions.mizzen.dev/reconcile-policy": parameter.policy}
          }
          spec: {
            providerRef: parameter.provider
            if parameter.clusterAPI != _|_ {clusterAPI: parameter.clusterAPI}
            if parameter.nodeGroups != _|_ {nodeGroups: parameter.nodeGroups}
            if parameter.adopt {adopt: true}
          }
        }

        errs: [if (parameter.clusterAPI == _|_) == (parameter.nodeGroups == _|_) {"give either clusterAPI or nodeGroups"}]

        parameter: {
          // +usage=The name of an ExternalProvider
          provider: string
          // +usage=manage by default; skip only reads, and detach-on-delete leaves what was made when the component goes
          policy?: "manage" | "skip" | "detach-on-delete"

          // +usage=One group for a Cluster API cluster's control plane, and one for each of its MachineDeployments
          clusterAPI?: {
            // +usage=A Cluster in this namespace
            clusterName: string
          }
          // +usage=Groups of nodes, for clusters without Cluster API
          nodeGroups?: [...{
            // +usage=The group's name
            name: string
            // +usage=The member cluster that has the nodes; by default the control plane
            cluster?: string
            // +usage=A label selector, with matchLabels or matchExpressions
            nodeSelector: {...}
          }]
          // +usage=Take over the modules that CAPV has left behind
          adopt: *false | bool
        }
  status:
    customStatus: |
      message: [for text in [for c in [for c in *context.output.status.conditions | [] if (*c.observedGeneration | 0) == context.output.metadata.generation {c}] {
        if c.message != _|_ {"\(c.reason): \(c.message)"}
        if c.message == _|_ {c.reason}
      }] {text}, if (*context.output.status.observedGeneration | 0) == context.output.metadata.generation {"No group needs a module"}, "Not yet seen by the controller of anti-affinity groups"][0]
    healthPolicy: |
      let faults = [for c in [for c in *context.output.status.conditions | [] if (*c.observedGeneration | 0) == context.output.metadata.generation {c}] if c.status != "True" && c.reason != "ManagedByCAPV" && c.reason != "Paused" {c}]
      isHealth: ((*context.output.status.observedGeneration | 0) == context.output.metadata.generation) && len(faults) == 0
  workload:
    type: autodetects.core.oam.dev
