---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: externalresources.extensions.mizzen.dev
spec:
  group: extensions.mizzen.dev
  names:
    categories:
    - mizzen
    kind: ExternalResource
    listKind: ExternalResourceList
    plural: externalresources
    singular: externalresource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.providerRef
      name: Provider
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].severity
      name: Severity
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .status.id
      name: ID
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ExternalResource is one thing outside Kubernetes that is created,
          kept as described, and deleted with this object.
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
            description: ExternalResourceSpec describes the outside resource.
            properties:
              adopt:
                description: Take over a resource that exists already. It is then
                  deleted with this object, like any other.
                type: boolean
              outputs:
                description: Outputs are values of the resource that are kept in a
                  Secret.
                properties:
                  secretName:
                    description: A Secret in this namespace that nothing else writes.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  values:
                    items:
                      description: Output is one key of the Secret.
                      properties:
                        action:
                          description: An action whose answer has the value, such
                            as listKeys. Absent means the resource itself.
                          type: string
                        key:
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        pointer:
                          description: A JSON pointer to the value.
                          pattern: ^/
                          type: string
                      required:
                      - key
                      - pointer
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    x-kubernetes-list-type: map
                required:
                - secretName
                - values
                type: object
              ownerRef:
                description: 'The parent: an ExternalResource in this namespace, which
                  is created before this one and deleted after it.'
                properties:
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              parameters:
                description: What the provider is to make. Each type of provider has
                  its own.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              providerRef:
                description: The name of an ExternalProvider.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: providerRef cannot be changed
                  rule: self == oldSelf
              secretInputs:
                description: Values that are placed in the body when it is sent, and
                  never stored.
                items:
                  description: SecretInput is one value from a Secret.
                  properties:
                    pointer:
                      description: A JSON pointer into the body.
                      pattern: ^/
                      type: string
                    secretKeyRef:
                      description: SecretKeyRef names a key of a Secret in the same
                        namespace.
                      properties:
                        key:
                          type: string
                        name:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                  required:
                  - pointer
                  - secretKeyRef
                  type: object
                maxItems: 32
                type: array
            required:
            - parameters
            - providerRef
            type: object
            x-kubernetes-validations:
            - message: ownerRef cannot be changed
              rule: has(self.ownerRef) == has(oldSelf.ownerRef) && (!has(self.ownerRef)
                || self.ownerRef == oldSelf.ownerRef)
          status:
            description: ExternalResourceStatus is also the controller's only record
              of the resource.
            properties:
              appliedHash:
                description: A hash of the last request that was carried out.
                type: string
              claim:
                description: What this object has created, is about to create, or
                  has adopted. Without it nothing outside is written or deleted.
                type: string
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
              details:
                additionalProperties:
                  type: string
                description: Further information on the resource, which depends on
                  the provider.
                type: object
              id:
                description: The resource's ID in the outside system.
                type: string
              observedHash:
                description: A hash of the fields that the last request set, as they
                  were read afterwards.
                type: string
              operation:
                description: An operation that is under way.
                properties:
                  generation:
                    description: The generation that started it.
                    format: int64
                    type: integer
                  hash:
                    description: A hash of the request that started it.
                    type: string
                  kind:
                    description: OperationKind says what an operation does.
                    enum:
                    - Apply
                    - Delete
                    type: string
                  token:
                    description: What the provider needs to ask how it is going.
                    type: string
                required:
                - generation
                - kind
                - token
                type: object
              outputSecret:
                description: The Secret to which outputs have been written.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
