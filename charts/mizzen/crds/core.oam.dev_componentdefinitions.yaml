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
              extension:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              podSpecPath:
                type: string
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
