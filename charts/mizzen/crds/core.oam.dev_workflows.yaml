---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workflows.core.oam.dev
spec:
  group: core.oam.dev
  names:
    categories:
    - oam
    kind: Workflow
    listKind: WorkflowList
    plural: workflows
    singular: workflow
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Workflow is a list of steps kept outside an Application, for
          spec.workflow.ref to name.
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
          mode:
            description: WorkflowModes holds the mode of each level of a workflow.
            properties:
              steps:
                description: Mode says whether a step waits for those listed before
                  it.
                type: string
              subSteps:
                description: Mode says whether a step waits for those listed before
                  it.
                type: string
            type: object
          steps:
            items:
              description: Step is a top-level step, which may be a group.
              properties:
                dependsOn:
                  description: DependsOn names the steps that must end first.
                  items:
                    type: string
                  type: array
                forEach:
                  description: ForEach is not supported. It is stored so that it can
                    be refused.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                if:
                  description: If is a CUE expression, or "always", that decides whether
                    the step runs.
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
                meta:
                  description: StepMeta is for display only.
                  properties:
                    alias:
                      type: string
                  type: object
                mode:
                  description: Mode orders the sub-steps of a group.
                  nullable: true
                  type: string
                name:
                  type: string
                outputs:
                  items:
                    description: Output saves the value of a CUE expression as a workflow
                      variable.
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
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                subSteps:
                  items:
                    description: SubStep holds what steps have at either level.
                    properties:
                      dependsOn:
                        description: DependsOn names the steps that must end first.
                        items:
                          type: string
                        type: array
                      if:
                        description: If is a CUE expression, or "always", that decides
                          whether the step runs.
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
                      meta:
                        description: StepMeta is for display only.
                        properties:
                          alias:
                            type: string
                        type: object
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
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      timeout:
                        description: Timeout is a duration such as 5m, counted from
                          when the step is reached.
                        type: string
                      type:
                        description: Type names a WorkflowStepDefinition or a built-in
                          step.
                        type: string
                    required:
                    - type
                    type: object
                  type: array
                timeout:
                  description: Timeout is a duration such as 5m, counted from when
                    the step is reached.
                  type: string
                type:
                  description: Type names a WorkflowStepDefinition or a built-in step.
                  type: string
              required:
              - type
              type: object
            type: array
        type: object
    served: true
    storage: true
