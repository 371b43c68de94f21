---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: componentdefinitions.core.oam.dev
spec:
  group: core.oam.dev
  names:
    categories:
    - oam
    kind: ComponentDefinition
    listKind: ComponentDefinitionList
    plural: componentdefinitions
    shortNames:
    - comp
    singular: componentdefinition
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.workload.definition.kind
      name: WORKLOAD-KIND
      type: string
    - jsonPath: .metadata.annotations.definition\.oam\.dev/description
      name: DESCRIPTION
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ComponentDefinition turns a component's properties into a workload
          and its companions.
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
            description: ComponentDefinitionSpec describes a type of component.
            properties:
              abstract:
                description: Abstract keeps Applications from using the definition.
                type: boolean
              apiVersion:
                description: APIVersion goes with Crate.
                type: string
              childResourceKinds:
                items:
                  description: ChildResourceKind is a kind of object that a workload
                    creates.
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    selector:
                      additionalProperties:
                        type: string
                      type: object
                  required:
                  - apiVersion
                  - kind
                  type: object
                type: array
              crate:
                description: Crate is not supported. It is stored so that it can be
                  refused.
                type: string
              extends:
                description: Extends is not supported. It is stored so that it can
                  be refused.
                type: string
              extension:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              module:
                description: Module is the earlier name of Crate.
                type: string
              podSpecPath:
                type: string
              restrictions:
                description: Restrictions are read from the live definition, so changing
                  them makes no revision.
                properties:
                  namespaceSelector:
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
                  namespaces:
                    description: Namespaces are names, in which * and ? are wildcards.
                    items:
                      type: string
                    type: array
                  quota:
                    description: Quota is for components and traits. The first entry
                      that matches a namespace applies, and one that names none matches
                      all.
                    items:
                      description: Quota bounds the uses of a definition by all Applications
                        of one namespace.
                      properties:
                        limit:
                          description: Limit is the most that admission allows.
                          format: int32
                          minimum: 0
                          type: integer
                        namespaceSelector:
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
                        namespaces:
                          description: Namespaces are names, in which * and ? are
                            wildcards.
                          items:
                            type: string
                          type: array
                        warn:
                          description: Warn is the number of uses from which admission
                            warns.
                          format: int32
                          minimum: 0
                          type: integer
                      type: object
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              revisionLabel:
                type: string
              schematic:
                description: Schematic says how a definition is rendered.
                properties:
                  cue:
                    description: CUESchematic is a CUE template.
                    properties:
                      template:
                        type: string
                    required:
                    - template
                    type: object
                  terraform:
                    description: TerraformSchematic makes a component into a Configuration
                      for the Terraform controller.
                    properties:
                      configuration:
                        description: Configuration is the module's text, or its address
                          when the type is remote.
                        type: string
                      customRegion:
                        type: string
                      deleteResource:
                        default: true
                        type: boolean
                      gitCredentialsSecretReference:
                        description: |-
                          SecretReference represents a Secret Reference. It has enough information to retrieve secret
                          in any namespace
                        properties:
                          name:
                            description: name is unique within a namespace to reference
                              a secret resource.
                            type: string
                          namespace:
                            description: namespace defines the space within which
                              the secret name must be unique.
                            type: string
                        type: object
                        x-kubernetes-map-type: atomic
                      path:
                        description: Path is the module's folder in a remote repository.
                        type: string
                      providerRef:
                        description: ProviderReference names a Terraform Provider
                          object.
                        properties:
                          name:
                            type: string
                          namespace:
                            default: default
                            type: string
                        required:
                        - name
                        type: object
                      type:
                        default: hcl
                        enum:
                        - hcl
                        - json
                        - remote
                        type: string
                      writeConnectionSecretToRef:
                        description: ConnectionSecretReference names the Secret that
                          receives a module's outputs.
                        properties:
                          name:
                            type: string
                          namespace:
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - configuration
                    type: object
                type: object
              status:
                description: StatusSnippets holds CUE that judges live objects.
                properties:
                  customStatus:
                    description: CustomStatus sets "message".
                    type: string
                  details:
                    description: Details sets any fields, which are shown in the Application's
                      status.
                    type: string
                  healthPolicy:
                    description: HealthPolicy sets "isHealth".
                    type: string
                type: object
              version:
                description: Version, such as 1.2.0, names the revision of this definition.
                type: string
              workload:
                description: WorkloadDescriptor tells clients what kind of workload
                  a component makes. It does not constrain the template.
                properties:
                  definition:
                    description: WorkloadKind is the API version and kind of a workload.
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                    required:
                    - apiVersion
                    - kind
                    type: object
                  type:
                    description: Type names a WorkloadDefinition, or is autodetects.core.oam.dev.
                    type: string
                type: object
            required:
            - workload
            type: object
          status:
            description: DefinitionStatus is the state of a component, trait, policy
              or step definition.
            properties:
              conditions:
                description: Conditions holds at most one Condition of each type.
                items:
                  description: Condition reports one aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      description: ConditionReason is the machine-readable cause of
                        a condition's status.
                      type: string
                    status:
                      type: string
                    type:
                      description: ConditionType names one aspect of an object's state.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              configMapRef:
                description: ConfigMapRef names the ConfigMap that holds the schema
                  of the parameters.
                type: string
              latestRevision:
                description: RevisionReference points at an ApplicationRevision or
                  a DefinitionRevision.
                properties:
                  name:
                    type: string
                  revision:
                    format: int64
                    type: integer
                  revisionHash:
                    type: string
                required:
                - name
                - revision
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
