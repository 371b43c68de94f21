---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: vsphereantiaffinities.extensions.mizzen.dev
spec:
  group: extensions.mizzen.dev
  names:
    categories:
    - mizzen
    kind: VSphereAntiAffinity
    listKind: VSphereAntiAffinityList
    plural: vsphereantiaffinities
    singular: vsphereantiaffinity
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.providerRef
      name: Provider
      type: string
    - jsonPath: .status.conditions[?(@.type=='ClusterModulesAvailable')].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=='ClusterModulesAvailable')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: VSphereAntiAffinity asks vCenter to keep the VMs of each group
          of nodes on different hosts.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: VSphereAntiAffinitySpec says where the groups come from.
            properties:
              adopt:
                description: Take over the modules that CAPV has left in a VSphereCluster
                  with disableClusterModule.
                type: boolean
              clusterAPI:
                description: One group for the KubeadmControlPlane of a Cluster API
                  cluster, and one for each MachineDeployment.
                properties:
                  clusterName:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - clusterName
                type: object
              nodeGroups:
                description: Groups of nodes, for clusters without Cluster API.
                items:
                  description: NodeGroup is nodes that are to run on different hosts.
                  properties:
                    cluster:
                      description: The member cluster that has the nodes. Absent means
                        the hub cluster.
                      type: string
                    name:
                      maxLength: 253
                      minLength: 1
                      type: string
                    nodeSelector:
                      description: |-
                        A label selector is a label query over a set of resources. The result of matchLabels and
                        matchExpressions are ANDed. An empty label selector matches all objects. A null
                        label selector matches no objects.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                  required:
                  - name
                  - nodeSelector
                  type: object
                maxItems: 512
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              providerRef:
                description: The name of an ExternalProvider of type vsphere.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: providerRef cannot be changed
                  rule: self == oldSelf
            required:
            - providerRef
            type: object
            x-kubernetes-validations:
            - message: give either clusterAPI or nodeGroups
              rule: has(self.clusterAPI) != has(self.nodeGroups)
          status:
            description: VSphereAntiAffinityStatus lists the modules.
            properties:
              conditions:
                description: Conditions has at most one of each type.
                items:
                  description: Condition is Kubernetes' usual one, with a severity.
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      description: The generation of the object that the condition
                        is about.
                      format: int64
                      type: integer
                    reason:
                      type: string
                    severity:
                      description: Severity says how bad a condition that is False
                        is.
                      enum:
                      - Info
                      - Warning
                      - Error
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              modules:
                items:
                  description: ClusterModule is one group's part of one compute cluster.
                  properties:
                    computeCluster:
                      type: string
                    hosts:
                      description: How many different hosts the group's VMs are on
                        there.
                      format: int32
                      type: integer
                    kind:
                      description: KubeadmControlPlane, MachineDeployment or NodeGroup.
                      type: string
                    members:
                      description: How many VMs are in the module.
                      format: int32
                      type: integer
                    moduleUUID:
                      type: string
                    name:
                      type: string
                  required:
                  - hosts
                  - kind
                  - members
                  - name
                  type: object
                type: array
              observedGeneration:
                format: int64
                type: integer
              skipped:
                description: The groups that are not on this vCenter.
                items:
                  description: SkippedGroup is a group that gets no module, and the
                    reason.
                  properties:
                    kind:
                      description: KubeadmControlPlane, MachineDeployment or NodeGroup.
                      type: string
                    name:
                      type: string
                    reason:
                      type: string
                  required:
                  - kind
                  - name
                  - reason
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
