---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workflowstepdefinitions.core.oam.dev
spec:
  group: core.oam.dev
  names:
    categories:
    - oam
    kind: WorkflowStepDefinition
    listKind: WorkflowStepDefinitionList
    plural: workflowstepdefinitions
    shortNames:
    - workflowstep
    singular: workflowstepdefinition
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: WorkflowStepDefinition gives a type of step its parameters and
          the calls that it makes.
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
            description: WorkflowStepDefinitionSpec describes a type of step.
            properties:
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
              version:
                description: Version, such as 1.2.0, names the revision of this definition.
                type: string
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
