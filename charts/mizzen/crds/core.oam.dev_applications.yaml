---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: applications.core.oam.dev
spec:
  group: core.oam.dev
  names:
    categories:
    - oam
    kind: Application
    listKind: ApplicationList
    plural: applications
    shortNames:
    - app
    - velaapp
    singular: application
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.components[*].name
      name: COMPONENT
      type: string
    - jsonPath: .spec.components[*].type
      name: TYPE
      type: string
    - jsonPath: .status.status
      name: PHASE
      type: string
    - jsonPath: .status.services[*].healthy
      name: HEALTHY
      type: boolean
    - jsonPath: .status.services[*].message
      name: STATUS
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Application is a set of components, with the policies and the
          workflow that deliver them.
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
            description: ApplicationSpec is what the developer asks for.
            properties:
              components:
                items:
                  description: Component is one part of an Application.
                  properties:
                    dependsOn:
                      description: DependsOn names the components that must be healthy
                        first.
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
                        description: Output saves the value of a CUE expression as
                          a workflow variable.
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
                type: array
              policies:
                description: Policies govern where objects go and how they are kept.
                items:
                  description: ApplicationPolicy is a policy written inside an Application.
                  properties:
                    name:
                      type: string
                    properties:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type:
                      type: string
                  required:
                  - type
                  type: object
                type: array
              sources:
                description: Sources are not supported. They are stored so that they
                  can be refused.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              workflow:
                description: Workflow orders the delivery. Without it, each component
                  is applied once its dependencies are healthy.
                properties:
                  mode:
                    description: WorkflowModes holds the mode of each level of a workflow.
                    properties:
                      steps:
                        description: Mode says whether a step waits for those listed
                          before it.
                        type: string
                      subSteps:
                        description: Mode says whether a step waits for those listed
                          before it.
                        type: string
                    type: object
                  ref:
                    type: string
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
                          description: ForEach is not supported. It is stored so that
                            it can be refused.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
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
                        mode:
                          description: Mode orders the sub-steps of a group.
                          nullable: true
                          type: string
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
                        subSteps:
                          items:
                            description: SubStep holds what steps have at either level.
                            properties:
                              dependsOn:
                                description: DependsOn names the steps that must end
                                  first.
                                items:
                                  type: string
                                type: array
                              if:
                                description: If is a CUE expression, or "always",
                                  that decides whether the step runs.
                                type: string
                              inputs:
                                items:
                                  description: Input puts a workflow variable into
                                    a parameter.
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
                                description: Timeout is a duration such as 5m, counted
                                  from when the step is reached.
                                type: string
                              type:
                                description: Type names a WorkflowStepDefinition or
                                  a built-in step.
                                type: string
                            required:
                            - type
                            type: object
                          type: array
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
                type: object
            required:
            - components
            type: object
          status:
            description: ApplicationStatus is what the controller saw. Command lines
              also write to it, to suspend and resume.
            properties:
              applicationPoliciesConfigMap:
                type: string
              appliedApplicationPolicies:
                items:
                  description: AppliedPolicy reports what an Application-scoped policy
                    did.
                  properties:
                    annotationsCount:
                      type: integer
                    applied:
                      type: boolean
                    definitionRevisionName:
                      type: string
                    error:
                      type: boolean
                    hasContext:
                      type: boolean
                    labelsCount:
                      type: integer
                    message:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    revision:
                      format: int64
                      type: integer
                    revisionHash:
                      type: string
                    source:
                      type: string
                    specModified:
                      type: boolean
                    type:
                      type: string
                  required:
                  - applied
                  - name
                  - namespace
                  type: object
                type: array
              appliedResources:
                description: AppliedResources lists the objects of the current run.
                items:
                  description: ClusterObjectReference points at an object in any cluster.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    cluster:
                      description: Cluster is empty, or "local", for the control plane.
                      type: string
                    creator:
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              components:
                description: Components is stored for older clients.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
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
              observedGeneration:
                format: int64
                type: integer
              policy:
                description: Policy is stored for older clients.
                items:
                  description: PolicyStatus is free-form state of one policy.
                  properties:
                    name:
                      type: string
                    status:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type:
                      type: string
                  required:
                  - name
                  - type
                  type: object
                type: array
              services:
                description: Services gives the health of each component in each place.
                items:
                  description: ComponentStatus is the health of one component in one
                    namespace of one cluster.
                  properties:
                    cluster:
                      type: string
                    details:
                      additionalProperties:
                        type: string
                      type: object
                    env:
                      type: string
                    healthy:
                      description: Healthy covers the workload and its traits.
                      type: boolean
                    message:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    scopes:
                      items:
                        description: ObjectReference contains enough information to
                          let you inspect or modify the referred object.
                        properties:
                          apiVersion:
                            description: API version of the referent.
                            type: string
                          fieldPath:
                            description: |-
                              If referring to a piece of an object instead of an entire object, this string
                              should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                              For example, if the object reference is to a container within a pod, this would take on a value like:
                              "spec.containers{name}" (where "name" refers to the name of the container that triggered
                              the event) or if no container name is specified "spec.containers[2]" (container with
                              index 2 in this pod). This syntax is chosen only to have some well-defined way of
                              referencing a part of an object.
                            type: string
                          kind:
                            description: |-
                              Kind of the referent.
                              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                            type: string
                          name:
                            description: |-
                              Name of the referent.
                              More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                            type: string
                          namespace:
                            description: |-
                              Namespace of the referent.
                              More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                            type: string
                          resourceVersion:
                            description: |-
                              Specific resourceVersion to which this reference is made, if any.
                              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                            type: string
                          uid:
                            description: |-
                              UID of the referent.
                              More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                            type: string
                        type: object
                        x-kubernetes-map-type: atomic
                      type: array
                    traits:
                      items:
                        description: TraitStatus is the health of one trait.
                        properties:
                          details:
                            additionalProperties:
                              type: string
                            type: object
                          healthy:
                            type: boolean
                          message:
                            type: string
                          pending:
                            description: Pending is set while the trait waits for
                              its workload.
                            type: boolean
                          type:
                            type: string
                        required:
                        - healthy
                        - type
                        type: object
                      type: array
                    workloadDefinition:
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
                    workloadHealthy:
                      type: boolean
                  required:
                  - healthy
                  - name
                  type: object
                type: array
              status:
                description: Phase sums up an Application in one word.
                type: string
              workflow:
                description: WorkflowStatus is the stored state of one run.
                properties:
                  appRevision:
                    description: 'AppRevision is the key of the run: the revision''s
                      name, or the publishVersion. A new key starts a new run.'
                    type: string
                  contextBackend:
                    description: ContextBackend points at the ConfigMap that holds
                      the run's variables.
                    properties:
                      apiVersion:
                        description: API version of the referent.
                        type: string
                      fieldPath:
                        description: |-
                          If referring to a piece of an object instead of an entire object, this string
                          should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                          For example, if the object reference is to a container within a pod, this would take on a value like:
                          "spec.containers{name}" (where "name" refers to the name of the container that triggered
                          the event) or if no container name is specified "spec.containers[2]" (container with
                          index 2 in this pod). This syntax is chosen only to have some well-defined way of
                          referencing a part of an object.
                        type: string
                      kind:
                        description: |-
                          Kind of the referent.
                          More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                        type: string
                      name:
                        description: |-
                          Name of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                        type: string
                      namespace:
                        description: |-
                          Namespace of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                        type: string
                      resourceVersion:
                        description: |-
                          Specific resourceVersion to which this reference is made, if any.
                          More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                        type: string
                      uid:
                        description: |-
                          UID of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  endTime:
                    format: date-time
                    nullable: true
                    type: string
                  finished:
                    type: boolean
                  message:
                    type: string
                  mode:
                    description: Mode joins the modes of steps and sub-steps, as in
                      DAG-DAG.
                    type: string
                  startTime:
                    format: date-time
                    type: string
                  status:
                    description: WorkflowPhase sums up a run.
                    type: string
                  steps:
                    items:
                      description: StepStatus is the state of a top-level step.
                      properties:
                        firstExecuteTime:
                          format: date-time
                          type: string
                        id:
                          description: ID stays the same for the whole run.
                          type: string
                        lastExecuteTime:
                          description: LastExecuteTime is when the step's state last
                            changed.
                          format: date-time
                          type: string
                        message:
                          type: string
                        name:
                          type: string
                        phase:
                          description: StepPhase sums up a step.
                          type: string
                        reason:
                          description: StepReason qualifies a step's phase.
                          type: string
                        subSteps:
                          items:
                            description: SubStepStatus is the state of a step at either
                              level.
                            properties:
                              firstExecuteTime:
                                format: date-time
                                type: string
                              id:
                                description: ID stays the same for the whole run.
                                type: string
                              lastExecuteTime:
                                description: LastExecuteTime is when the step's state
                                  last changed.
                                format: date-time
                                type: string
                              message:
                                type: string
                              name:
                                type: string
                              phase:
                                description: StepPhase sums up a step.
                                type: string
                              reason:
                                description: StepReason qualifies a step's phase.
                                type: string
                              type:
                                type: string
                            required:
                            - id
                            type: object
                          type: array
                        type:
                          type: string
                      required:
                      - id
                      type: object
                    type: array
                  suspend:
                    type: boolean
                  suspendState:
                    type: string
                  terminated:
                    type: boolean
                required:
                - finished
                - mode
                - suspend
                - terminated
                type: object
              workflowRestartScheduledAt:
                format: date-time
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
