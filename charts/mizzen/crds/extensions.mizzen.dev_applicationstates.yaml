---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: applicationstates.extensions.mizzen.dev
spec:
  group: extensions.mizzen.dev
  names:
    categories:
    - mizzen
    kind: ApplicationState
    listKind: ApplicationStateList
    plural: applicationstates
    singular: applicationstate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='StateSaved')].status
      name: Saved
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ApplicationState is what Mizzen keeps for the Application of the same name: the hooks that it has passed, and the state
          of its registered resources. Whoever may write it can skip a hook, so users should only read it.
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
          status:
            description: ApplicationStateStatus is the content of an ApplicationState.
              It never holds a value from a Secret.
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
              entries:
                items:
                  description: StateEntry is the last saved state of one object on
                    one cluster.
                  properties:
                    cluster:
                      type: string
                    digest:
                      description: A salted hash of the state and the referenced objects.
                      type: string
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    savedAt:
                      format: date-time
                      type: string
                    secretRef:
                      description: The Secret, in this namespace, that has the state
                        and the referenced objects.
                      type: string
                  required:
                  - cluster
                  - digest
                  - group
                  - kind
                  - name
                  - savedAt
                  - secretRef
                  type: object
                type: array
              hooks:
                description: PassedHooks lists the lifecycle hooks that have succeeded,
                  and need not be called again.
                properties:
                  healthyRevision:
                    description: The last revision for which AfterApplicationHealthy
                      has been delivered.
                    type: string
                  passed:
                    items:
                      type: string
                    type: array
                  run:
                    description: The run that Passed is about.
                    type: string
                type: object
              moves:
                items:
                  description: StateMove is one object that is being moved between
                    clusters. Until the move ends, the source's entry is not updated.
                  properties:
                    from:
                      type: string
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    phase:
                      description: MovePhase is how far a move has come.
                      enum:
                      - Migrating
                      - Saved
                      - Preparing
                      - Restoring
                      - Done
                      type: string
                    run:
                      description: The run that last asked for it.
                      type: string
                    to:
                      type: string
                  required:
                  - from
                  - group
                  - kind
                  - name
                  - phase
                  - run
                  - to
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
