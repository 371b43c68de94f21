---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: operatorregistrations.extensions.mizzen.dev
spec:
  group: extensions.mizzen.dev
  names:
    categories:
    - mizzen
    kind: OperatorRegistration
    listKind: OperatorRegistrationList
    plural: operatorregistrations
    singular: operatorregistration
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .status.conditions[?(@.type=='Accepted')].status
      name: Accepted
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OperatorRegistration says how to install the operator of some
          kinds on a cluster that needs it.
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
            description: OperatorRegistrationSpec names the kinds and the operator.
            properties:
              clusterSelector:
                description: The clusters that it is for. Absent means all. The hub
                  cluster has no labels.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
              install:
                description: OperatorInstall is made into an Application for each
                  cluster.
                properties:
                  components:
                    items:
                      description: Component is one part of an Application.
                      properties:
                        dependsOn:
                          description: DependsOn names the components that must be
                            healthy first.
                          items:
                            type: string
                          type: array
                        externalRevision:
                          description: ExternalRevision is stored for older clients.
                          type: string
                        inputs:
                          items:
                            description: Input puts a workflow variable into a parameter.
                            properties:
                              from:
                                type: string
                              parameterKey:
                                type: string
                            required:
                            - from
                            type: object
                          type: array
                        name:
                          type: string
                        outputs:
                          items:
                            description: Output saves the value of a CUE expression
                              as a workflow variable.
                            properties:
                              name:
                                type: string
                              valueFrom:
                                type: string
                            required:
                            - name
                            - valueFrom
                            type: object
                          type: array
                        properties:
                          description: Properties are the parameters of the definition.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        scopes:
                          additionalProperties:
                            type: string
                          description: Scopes is stored for older clients.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        traits:
                          description: Traits change or add to the component's objects,
                            in this order.
                          items:
                            description: Trait attaches a TraitDefinition to a component.
                            properties:
                              properties:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                        type:
                          description: Type names a ComponentDefinition.
                          type: string
                      required:
                      - name
                      - type
                      type: object
                    minItems: 1
                    type: array
                  namespace:
                    description: The namespace that they are delivered to. Absent
                      means one named like the system namespace.
                    type: string
                  serviceAccountName:
                    description: A service account of the system namespace to deliver
                      them as.
                    type: string
                required:
                - components
                type: object
              policy:
                default: OnDemand
                description: InstallPolicy says when an operator is installed.
                enum:
                - OnDemand
                - Always
                type: string
              removeAfter:
                default: 10m
                description: How long it stays on a cluster that no longer needs it.
                pattern: ^([0-9]{1,5}(s|m|h)){1,3}$
                type: string
              resources:
                items:
                  description: RegisteredResource is the objects of a custom kind,
                    or those of one type.
                  properties:
                    group:
                      pattern: ^[-a-z0-9]+(\.[-a-z0-9]+)+$
                      type: string
                    kind:
                      minLength: 1
                      type: string
                    state:
                      description: What is saved of each object, and carried along
                        when it moves. Absent means nothing.
                      properties:
                        handshake:
                          default: None
                          description: Handshake is how an operator is told to hand
                            an object over, and to restore one.
                          enum:
                          - Gardener
                          - Mizzen
                          - None
                          type: string
                        path:
                          description: The field that has it, such as status.state.
                          pattern: ^status(\.[^.]+)+$
                          type: string
                        resources:
                          description: Further Secrets and ConfigMaps to save, for
                            an operator that does not list them.
                          items:
                            description: FixedResource is a Secret or ConfigMap that
                              each object has.
                            properties:
                              kind:
                                enum:
                                - Secret
                                - ConfigMap
                                type: string
                              name:
                                description: In it, {name} stands for the object's
                                  name.
                                minLength: 1
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          type: array
                        resourcesPath:
                          description: 'A list of {name, resourceRef: {apiVersion,
                            kind, name}}, which are Secrets and ConfigMaps in the
                            object''s namespace.'
                          pattern: ^status(\.[^.]+)+$
                          type: string
                      type: object
                    type:
                      description: The value at typePath. Absent means any.
                      type: string
                    typePath:
                      default: spec.type
                      pattern: ^[^.]+(\.[^.]+)*$
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                maxItems: 128
                minItems: 1
                type: array
            required:
            - install
            - resources
            type: object
          status:
            description: ConditionsStatus is a status that has nothing else.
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
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must be a DNS label
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
