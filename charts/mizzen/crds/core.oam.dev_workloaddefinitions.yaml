---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workloaddefinitions.core.oam.dev
spec:
  group: core.oam.dev
  names:
    categories:
    - oam
    kind: WorkloadDefinition
    listKind: WorkloadDefinitionList
    plural: workloaddefinitions
    shortNames:
    - workload
    singular: workloaddefinition
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.definitionRef.name
      name: DEFINITION-NAME
      type: string
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: WorkloadDefinition registers a kind of workload. New clients
          use v1beta1.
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
            description: WorkloadDefinitionSpec has the same fields in both versions,
              so no conversion is needed.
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
              definitionRef:
                description: DefinitionReference names an API resource, as in deployments.apps.
                properties:
                  name:
                    type: string
                  version:
                    type: string
                required:
                - name
                type: object
              extension:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              podSpecPath:
                type: string
              revisionLabel:
                type: string
              schematic:
                description: WorkloadSchematic adds two retired forms, which are stored
                  but never rendered.
                properties:
                  cue:
                    description: CUESchematic is a CUE template.
                    properties:
                      template:
                        type: string
                    required:
                    - template
                    type: object
                  helm:
                    description: HelmSchematic is a retired form that named a Helm
                      release.
                    properties:
                      release:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      repository:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - release
                    - repository
                    type: object
                  kube:
                    description: KubeSchematic is a retired form that filled parameters
                      into a manifest.
                    properties:
                      parameters:
                        items:
                          description: KubeParameter is one parameter of a KubeSchematic.
                          properties:
                            description:
                              type: string
                            fieldPaths:
                              items:
                                type: string
                              type: array
                            name:
                              type: string
                            required:
                              default: false
                              type: boolean
                            type:
                              enum:
                              - string
                              - number
                              - boolean
                              type: string
                          required:
                          - fieldPaths
                          - name
                          - type
                          type: object
                        type: array
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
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
            required:
            - definitionRef
            type: object
          status:
            description: WorkloadDefinitionStatus is the state of a WorkloadDefinition.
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
            type: object
        type: object
    served: true
    storage: false
    subresources: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.definitionRef.name
      name: DEFINITION-NAME
      type: string
    - jsonPath: .metadata.annotations.definition\.oam\.dev/description
      name: DESCRIPTION
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: WorkloadDefinition registers a kind of workload. It also serves
          as a component type where no ComponentDefinition has the name.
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
            description: WorkloadDefinitionSpec describes a kind of workload.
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
              definitionRef:
                description: DefinitionReference names an API resource, as in deployments.apps.
                properties:
                  name:
                    type: string
                  version:
                    type: string
                required:
                - name
                type: object
              extension:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              podSpecPath:
                type: string
              revisionLabel:
                type: string
              schematic:
                description: WorkloadSchematic adds two retired forms, which are stored
                  but never rendered.
                properties:
                  cue:
                    description: CUESchematic is a CUE template.
                    properties:
                      template:
                        type: string
                    required:
                    - template
                    type: object
                  helm:
                    description: HelmSchematic is a retired form that named a Helm
                      release.
                    properties:
                      release:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      repository:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - release
                    - repository
                    type: object
                  kube:
                    description: KubeSchematic is a retired form that filled parameters
                      into a manifest.
                    properties:
                      parameters:
                        items:
                          description: KubeParameter is one parameter of a KubeSchematic.
                          properties:
                            description:
                              type: string
                            fieldPaths:
                              items:
                                type: string
                              type: array
                            name:
                              type: string
                            required:
                              default: false
                              type: boolean
                            type:
                              enum:
                              - string
                              - number
                              - boolean
                              type: string
                          required:
                          - fieldPaths
                          - name
                          - type
                          type: object
                        type: array
                      template:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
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
            required:
            - definitionRef
            type: object
          status:
            description: WorkloadDefinitionStatus is the state of a WorkloadDefinition.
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
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
