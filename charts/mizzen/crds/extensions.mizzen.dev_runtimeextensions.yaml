---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: runtimeextensions.extensions.mizzen.dev
spec:
  group: extensions.mizzen.dev
  names:
    categories:
    - mizzen
    kind: RuntimeExtension
    listKind: RuntimeExtensionList
    plural: runtimeextensions
    singular: runtimeextension
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Discovered')].status
      name: Discovered
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RuntimeExtension is an HTTPS server that is called at points
          in the life of Applications.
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
            description: RuntimeExtensionSpec says where the server is, and which
              Applications it is called for.
            properties:
              applicationSelector:
                description: The Applications that it is called for. Absent or empty
                  means all.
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
              clientConfig:
                description: ClientConfig says how to connect to a server.
                properties:
                  caBundle:
                    description: PEM certificates to trust in place of the system's.
                    format: byte
                    type: string
                  clientCertSecretRef:
                    description: A TLS Secret with the certificate that Mizzen shows.
                    properties:
                      name:
                        minLength: 1
                        type: string
                      namespace:
                        minLength: 1
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  service:
                    description: ServiceReference names a Service of the hub cluster.
                    properties:
                      name:
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      path:
                        pattern: ^/[^?#\s]*$
                        type: string
                      port:
                        default: 443
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    required:
                    - name
                    - namespace
                    type: object
                  url:
                    pattern: ^https://[^/?#@\s]+(/[^?#\s]*)?$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: give either url or service
                  rule: has(self.url) != has(self.service)
              namespaceSelector:
                description: The namespaces whose Applications it is called for. Absent
                  or empty means all.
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
              priority:
                description: Lower is called first. Ties go by the extension's name,
                  and then the handler's.
                format: int32
                type: integer
              sendSecretData:
                description: Send the values of Secrets, which are otherwise blank.
                type: boolean
              settings:
                additionalProperties:
                  type: string
                description: Sent with every call.
                type: object
              whenUndiscovered:
                default: Block
                description: UndiscoveredPolicy says what becomes of Applications
                  while an extension has never been discovered.
                enum:
                - Block
                - Ignore
                type: string
            required:
            - clientConfig
            type: object
          status:
            description: RuntimeExtensionStatus is all that a shard needs to call
              the server.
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
              handlers:
                description: The handlers from the last discovery that succeeded.
                items:
                  description: ExtensionHandler is one function of a server.
                  properties:
                    failurePolicy:
                      type: string
                    hook:
                      type: string
                    name:
                      description: HANDLER.EXTENSION
                      type: string
                    timeoutSeconds:
                      format: int32
                      type: integer
                  required:
                  - failurePolicy
                  - hook
                  - name
                  - timeoutSeconds
                  type: object
                type: array
              handlersKnown:
                description: Whether any discovery has succeeded.
                type: boolean
              injectedCA:
                description: The certificates from the Secret that an annotation names.
                format: byte
                type: string
              skipped:
                description: The server's handlers for hooks that Mizzen does not
                  have.
                items:
                  type: string
                type: array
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
