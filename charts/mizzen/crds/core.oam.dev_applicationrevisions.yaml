---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: applicationrevisions.core.oam.dev
spec:
  group: core.oam.dev
  names:
    categories:
    - oam
    kind: ApplicationRevision
    listKind: ApplicationRevisionList
    plural: applicationrevisions
    shortNames:
    - apprev
    singular: applicationrevision
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .metadata.annotations['app\.oam\.dev\/publishVersion']
      name: PUBLISH_VERSION
      type: string
    - jsonPath: .status.succeeded
      name: SUCCEEDED
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ApplicationRevision is a snapshot of an Application and of everything
          that it takes to render it.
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
            description: ApplicationRevisionSpec holds a snapshot, either in its own
              fields or compressed.
            properties:
              application:
                description: Application is a set of components, with the policies
                  and the workflow that deliver them.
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
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      finalizers:
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      name:
                        type: string
                      namespace:
                        type: string
                    type: object
                  spec:
                    description: ApplicationSpec is what the developer asks for.
                    properties:
                      components:
                        items:
                          description: Component is one part of an Application.
                          properties:
                            dependsOn:
                              description: DependsOn names the components that must
                                be healthy first.
                              items:
                                type: string
                              type: array
                            externalRevision:
                              description: ExternalRevision is stored for older clients.
                              type: string
                            inputs:
                              items:
                                description: Input puts a workflow variable into a
                                  parameter.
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
                              description: Traits change or add to the component's
                                objects, in this order.
                              items:
                                description: Trait attaches a TraitDefinition to a
                                  component.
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
                        description: Policies govern where objects go and how they
                          are kept.
                        items:
                          description: ApplicationPolicy is a policy written inside
                            an Application.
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
                        description: Sources are not supported. They are stored so
                          that they can be refused.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      workflow:
                        description: Workflow orders the delivery. Without it, each
                          component is applied once its dependencies are healthy.
                        properties:
                          mode:
                            description: WorkflowModes holds the mode of each level
                              of a workflow.
                            properties:
                              steps:
                                description: Mode says whether a step waits for those
                                  listed before it.
                                type: string
                              subSteps:
                                description: Mode says whether a step waits for those
                                  listed before it.
                                type: string
                            type: object
                          ref:
                            type: string
                          steps:
                            items:
                              description: Step is a top-level step, which may be
                                a group.
                              properties:
                                dependsOn:
                                  description: DependsOn names the steps that must
                                    end first.
                                  items:
                                    type: string
                                  type: array
                                forEach:
                                  description: ForEach is not supported. It is stored
                                    so that it can be refused.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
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
                                    description: SubStep holds what steps have at
                                      either level.
                                    properties:
                                      dependsOn:
                                        description: DependsOn names the steps that
                                          must end first.
                                        items:
                                          type: string
                                        type: array
                                      if:
                                        description: If is a CUE expression, or "always",
                                          that decides whether the step runs.
                                        type: string
                                      inputs:
                                        items:
                                          description: Input puts a workflow variable
                                            into a parameter.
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
                                          description: Output saves the value of a
                                            CUE expression as a workflow variable.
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
                                        description: Timeout is a duration such as
                                          5m, counted from when the step is reached.
                                        type: string
                                      type:
                                        description: Type names a WorkflowStepDefinition
                                          or a built-in step.
                                        type: string
                                    required:
                                    - type
                                    type: object
                                  type: array
                                timeout:
                                  description: Timeout is a duration such as 5m, counted
                                    from when the step is reached.
                                  type: string
                                type:
                                  description: Type names a WorkflowStepDefinition
                                    or a built-in step.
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
                    description: ApplicationStatus is what the controller saw. Command
                      lines also write to it, to suspend and resume.
                    properties:
                      applicationPoliciesConfigMap:
                        type: string
                      appliedApplicationPolicies:
                        items:
                          description: AppliedPolicy reports what an Application-scoped
                            policy did.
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
                        description: AppliedResources lists the objects of the current
                          run.
                        items:
                          description: ClusterObjectReference points at an object
                            in any cluster.
                          properties:
                            apiVersion:
                              description: API version of the referent.
                              type: string
                            cluster:
                              description: Cluster is empty, or "local", for the control
                                plane.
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
                          description: ObjectReference contains enough information
                            to let you inspect or modify the referred object.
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
                        description: Conditions holds at most one Condition of each
                          type.
                        items:
                          description: Condition reports one aspect of an object's
                            state.
                          properties:
                            lastTransitionTime:
                              format: date-time
                              type: string
                            message:
                              type: string
                            reason:
                              description: ConditionReason is the machine-readable
                                cause of a condition's status.
                              type: string
                            status:
                              type: string
                            type:
                              description: ConditionType names one aspect of an object's
                                state.
                              type: string
                          required:
                          - lastTransitionTime
                          - reason
                          - status
                          - type
                          type: object
                        type: array
                      latestRevision:
                        description: RevisionReference points at an ApplicationRevision
                          or a DefinitionRevision.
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
                        description: Services gives the health of each component in
                          each place.
                        items:
                          description: ComponentStatus is the health of one component
                            in one namespace of one cluster.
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
                                description: ObjectReference contains enough information
                                  to let you inspect or modify the referred object.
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
                                    description: Pending is set while the trait waits
                                      for its workload.
                                    type: boolean
                                  type:
                                    type: string
                                required:
                                - healthy
                                - type
                                type: object
                              type: array
                            workloadDefinition:
                              description: WorkloadKind is the API version and kind
                                of a workload.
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
                              name, or the publishVersion. A new key starts a new
                              run.'
                            type: string
                          contextBackend:
                            description: ContextBackend points at the ConfigMap that
                              holds the run's variables.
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
                            description: Mode joins the modes of steps and sub-steps,
                              as in DAG-DAG.
                            type: string
                          startTime:
                            format: date-time
                            type: string
                          status:
                            description: WorkflowPhase sums up a run.
                            type: string
                          steps:
                            items:
                              description: StepStatus is the state of a top-level
                                step.
                              properties:
                                firstExecuteTime:
                                  format: date-time
                                  type: string
                                id:
                                  description: ID stays the same for the whole run.
                                  type: string
                                lastExecuteTime:
                                  description: LastExecuteTime is when the step's
                                    state last changed.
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
                                    description: SubStepStatus is the state of a step
                                      at either level.
                                    properties:
                                      firstExecuteTime:
                                        format: date-time
                                        type: string
                                      id:
                                        description: ID stays the same for the whole
                                          run.
                                        type: string
                                      lastExecuteTime:
                                        description: LastExecuteTime is when the step's
                                          state last changed.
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
                                        description: StepReason qualifies a step's
                                          phase.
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
              componentDefinitions:
                additionalProperties:
                  description: ComponentDefinition turns a component's properties
                    into a workload and its companions.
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
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: ComponentDefinitionSpec describes a type of component.
                      properties:
                        abstract:
                          description: Abstract keeps Applications from using the
                            definition.
                          type: boolean
                        apiVersion:
                          description: APIVersion goes with Crate.
                          type: string
                        childResourceKinds:
                          items:
                            description: ChildResourceKind is a kind of object that
                              a workload creates.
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
                          description: Crate is not supported. It is stored so that
                            it can be refused.
                          type: string
                        extends:
                          description: Extends is not supported. It is stored so that
                            it can be refused.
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
                          description: Restrictions are read from the live definition,
                            so changing them makes no revision.
                          properties:
                            namespaceSelector:
                              description: |-
                                A label selector is a label query over a set of resources. The result of matchLabels and
                                matchExpressions are ANDed. An empty label selector matches all objects. A null
                                label selector matches no objects.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                              description: Namespaces are names, in which * and ?
                                are wildcards.
                              items:
                                type: string
                              type: array
                            quota:
                              description: Quota is for components and traits. The
                                first entry that matches a namespace applies, and
                                one that names none matches all.
                              items:
                                description: Quota bounds the uses of a definition
                                  by all Applications of one namespace.
                                properties:
                                  limit:
                                    description: Limit is the most that admission
                                      allows.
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
                                        description: matchExpressions is a list of
                                          label selector requirements. The requirements
                                          are ANDed.
                                        items:
                                          description: |-
                                            A label selector requirement is a selector that contains values, a key, and an operator that
                                            relates the key and values.
                                          properties:
                                            key:
                                              description: key is the label key that
                                                the selector applies to.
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
                                    description: Namespaces are names, in which *
                                      and ? are wildcards.
                                    items:
                                      type: string
                                    type: array
                                  warn:
                                    description: Warn is the number of uses from which
                                      admission warns.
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
                              description: TerraformSchematic makes a component into
                                a Configuration for the Terraform controller.
                              properties:
                                configuration:
                                  description: Configuration is the module's text,
                                    or its address when the type is remote.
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
                                      description: name is unique within a namespace
                                        to reference a secret resource.
                                      type: string
                                    namespace:
                                      description: namespace defines the space within
                                        which the secret name must be unique.
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                path:
                                  description: Path is the module's folder in a remote
                                    repository.
                                  type: string
                                providerRef:
                                  description: ProviderReference names a Terraform
                                    Provider object.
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
                                  description: ConnectionSecretReference names the
                                    Secret that receives a module's outputs.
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
                              description: Details sets any fields, which are shown
                                in the Application's status.
                              type: string
                            healthPolicy:
                              description: HealthPolicy sets "isHealth".
                              type: string
                          type: object
                        version:
                          description: Version, such as 1.2.0, names the revision
                            of this definition.
                          type: string
                        workload:
                          description: WorkloadDescriptor tells clients what kind
                            of workload a component makes. It does not constrain the
                            template.
                          properties:
                            definition:
                              description: WorkloadKind is the API version and kind
                                of a workload.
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
                              description: Type names a WorkloadDefinition, or is
                                autodetects.core.oam.dev.
                              type: string
                          type: object
                      required:
                      - workload
                      type: object
                    status:
                      description: DefinitionStatus is the state of a component, trait,
                        policy or step definition.
                      properties:
                        conditions:
                          description: Conditions holds at most one Condition of each
                            type.
                          items:
                            description: Condition reports one aspect of an object's
                              state.
                            properties:
                              lastTransitionTime:
                                format: date-time
                                type: string
                              message:
                                type: string
                              reason:
                                description: ConditionReason is the machine-readable
                                  cause of a condition's status.
                                type: string
                              status:
                                type: string
                              type:
                                description: ConditionType names one aspect of an
                                  object's state.
                                type: string
                            required:
                            - lastTransitionTime
                            - reason
                            - status
                            - type
                            type: object
                          type: array
                        configMapRef:
                          description: ConfigMapRef names the ConfigMap that holds
                            the schema of the parameters.
                          type: string
                        latestRevision:
                          description: RevisionReference points at an ApplicationRevision
                            or a DefinitionRevision.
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
                type: object
              compression:
                description: Compression, when set, holds the snapshot; the other
                  fields are then a stub.
                properties:
                  data:
                    type: string
                  type:
                    description: Codec names a compression format. Empty means none.
                    type: string
                type: object
              policies:
                additionalProperties:
                  description: Policy is a policy kept outside an Application, for
                    deploy steps to name.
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
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    properties:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type:
                      type: string
                  required:
                  - type
                  type: object
                description: Policies holds the Policy objects in use, keyed by namespace/name.
                type: object
              policyDefinitions:
                additionalProperties:
                  description: PolicyDefinition gives a type of policy its parameters
                    and, unless it is built in, its effect.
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
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: PolicyDefinitionSpec describes a type of policy.
                      properties:
                        apiVersion:
                          description: APIVersion goes with Crate.
                          type: string
                        crate:
                          description: Crate is not supported. It is stored so that
                            it can be refused.
                          type: string
                        definitionRef:
                          description: DefinitionReference names an API resource,
                            as in deployments.apps.
                          properties:
                            name:
                              type: string
                            version:
                              type: string
                          required:
                          - name
                          type: object
                        global:
                          description: Global attaches the policy without an Application
                            asking for it.
                          type: boolean
                        manageHealthCheck:
                          description: ManageHealthCheck turns off health checks after
                            the workflow.
                          type: boolean
                        module:
                          description: Module is the earlier name of Crate.
                          type: string
                        priority:
                          description: Priority orders Application-scoped policies,
                            lowest first.
                          format: int32
                          type: integer
                        restrictions:
                          description: Restrictions are read from the live definition,
                            so changing them makes no revision.
                          properties:
                            namespaceSelector:
                              description: |-
                                A label selector is a label query over a set of resources. The result of matchLabels and
                                matchExpressions are ANDed. An empty label selector matches all objects. A null
                                label selector matches no objects.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                              description: Namespaces are names, in which * and ?
                                are wildcards.
                              items:
                                type: string
                              type: array
                            quota:
                              description: Quota is for components and traits. The
                                first entry that matches a namespace applies, and
                                one that names none matches all.
                              items:
                                description: Quota bounds the uses of a definition
                                  by all Applications of one namespace.
                                properties:
                                  limit:
                                    description: Limit is the most that admission
                                      allows.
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
                                        description: matchExpressions is a list of
                                          label selector requirements. The requirements
                                          are ANDed.
                                        items:
                                          description: |-
                                            A label selector requirement is a selector that contains values, a key, and an operator that
                                            relates the key and values.
                                          properties:
                                            key:
                                              description: key is the label key that
                                                the selector applies to.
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
                                    description: Namespaces are names, in which *
                                      and ? are wildcards.
                                    items:
                                      type: string
                                    type: array
                                  warn:
                                    description: Warn is the number of uses from which
                                      admission warns.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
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
                              description: TerraformSchematic makes a component into
                                a Configuration for the Terraform controller.
                              properties:
                                configuration:
                                  description: Configuration is the module's text,
                                    or its address when the type is remote.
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
                                      description: name is unique within a namespace
                                        to reference a secret resource.
                                      type: string
                                    namespace:
                                      description: namespace defines the space within
                                        which the secret name must be unique.
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                path:
                                  description: Path is the module's folder in a remote
                                    repository.
                                  type: string
                                providerRef:
                                  description: ProviderReference names a Terraform
                                    Provider object.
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
                                  description: ConnectionSecretReference names the
                                    Secret that receives a module's outputs.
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
                        scope:
                          description: Scope is empty for a template that makes objects,
                            and Application for one that rewrites the Application.
                          type: string
                        version:
                          description: Version, such as 1.2.0, names the revision
                            of this definition.
                          type: string
                      type: object
                    status:
                      description: DefinitionStatus is the state of a component, trait,
                        policy or step definition.
                      properties:
                        conditions:
                          description: Conditions holds at most one Condition of each
                            type.
                          items:
                            description: Condition reports one aspect of an object's
                              state.
                            properties:
                              lastTransitionTime:
                                format: date-time
                                type: string
                              message:
                                type: string
                              reason:
                                description: ConditionReason is the machine-readable
                                  cause of a condition's status.
                                type: string
                              status:
                                type: string
                              type:
                                description: ConditionType names one aspect of an
                                  object's state.
                                type: string
                            required:
                            - lastTransitionTime
                            - reason
                            - status
                            - type
                            type: object
                          type: array
                        configMapRef:
                          description: ConfigMapRef names the ConfigMap that holds
                            the schema of the parameters.
                          type: string
                        latestRevision:
                          description: RevisionReference points at an ApplicationRevision
                            or a DefinitionRevision.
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
                type: object
              policyVersions:
                additionalProperties:
                  description: PolicyVersion says which revision of an Application-scoped
                    policy was used.
                  properties:
                    definitionRevisionName:
                      type: string
                    revision:
                      format: int64
                      type: integer
                    revisionHash:
                      type: string
                  type: object
                type: object
              referredObjects:
                items:
                  description: ReferredObject is a copy of an object that a ref-objects
                    component names.
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                type: array
                x-kubernetes-preserve-unknown-fields: true
              sourceDefinitions:
                description: SourceDefinitions is stored for the revisions of KubeVela.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              traitDefinitions:
                additionalProperties:
                  description: TraitDefinition patches a component's objects or adds
                    more.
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
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: TraitDefinitionSpec describes a type of trait.
                      properties:
                        abstract:
                          description: Abstract keeps Applications from using the
                            definition.
                          type: boolean
                        apiVersion:
                          description: APIVersion goes with Crate.
                          type: string
                        appliesToWorkloads:
                          description: AppliesToWorkloads is advice for clients and
                            is not enforced.
                          items:
                            type: string
                          type: array
                        conflictsWith:
                          description: 'ConflictsWith says which traits admission
                            refuses on the same component: a name, *, *.<group> or
                            labelSelector:<selector>.'
                          items:
                            type: string
                          type: array
                        controlPlaneOnly:
                          description: ControlPlaneOnly keeps the trait's objects
                            on the control plane, wherever the component goes.
                          type: boolean
                        crate:
                          description: Crate is not supported. It is stored so that
                            it can be refused.
                          type: string
                        definitionRef:
                          description: DefinitionReference names an API resource,
                            as in deployments.apps.
                          properties:
                            name:
                              type: string
                            version:
                              type: string
                          required:
                          - name
                          type: object
                        extends:
                          description: Extends is not supported. It is stored so that
                            it can be refused.
                          type: string
                        extension:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        manageWorkload:
                          description: ManageWorkload leaves it to the trait to create
                            the workload.
                          type: boolean
                        module:
                          description: Module is the earlier name of Crate.
                          type: string
                        podDisruptive:
                          type: boolean
                        restrictions:
                          description: Restrictions are read from the live definition,
                            so changing them makes no revision.
                          properties:
                            namespaceSelector:
                              description: |-
                                A label selector is a label query over a set of resources. The result of matchLabels and
                                matchExpressions are ANDed. An empty label selector matches all objects. A null
                                label selector matches no objects.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                              description: Namespaces are names, in which * and ?
                                are wildcards.
                              items:
                                type: string
                              type: array
                            quota:
                              description: Quota is for components and traits. The
                                first entry that matches a namespace applies, and
                                one that names none matches all.
                              items:
                                description: Quota bounds the uses of a definition
                                  by all Applications of one namespace.
                                properties:
                                  limit:
                                    description: Limit is the most that admission
                                      allows.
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
                                        description: matchExpressions is a list of
                                          label selector requirements. The requirements
                                          are ANDed.
                                        items:
                                          description: |-
                                            A label selector requirement is a selector that contains values, a key, and an operator that
                                            relates the key and values.
                                          properties:
                                            key:
                                              description: key is the label key that
                                                the selector applies to.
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
                                    description: Namespaces are names, in which *
                                      and ? are wildcards.
                                    items:
                                      type: string
                                    type: array
                                  warn:
                                    description: Warn is the number of uses from which
                                      admission warns.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        revisionEnabled:
                          type: boolean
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
                              description: TerraformSchematic makes a component into
                                a Configuration for the Terraform controller.
                              properties:
                                configuration:
                                  description: Configuration is the module's text,
                                    or its address when the type is remote.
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
                                      description: name is unique within a namespace
                                        to reference a secret resource.
                                      type: string
                                    namespace:
                                      description: namespace defines the space within
                                        which the secret name must be unique.
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                path:
                                  description: Path is the module's folder in a remote
                                    repository.
                                  type: string
                                providerRef:
                                  description: ProviderReference names a Terraform
                                    Provider object.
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
                                  description: ConnectionSecretReference names the
                                    Secret that receives a module's outputs.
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
                        stage:
                          description: Stage says when a trait's objects are applied,
                            relative to the workload.
                          type: string
                        status:
                          description: StatusSnippets holds CUE that judges live objects.
                          properties:
                            customStatus:
                              description: CustomStatus sets "message".
                              type: string
                            details:
                              description: Details sets any fields, which are shown
                                in the Application's status.
                              type: string
                            healthPolicy:
                              description: HealthPolicy sets "isHealth".
                              type: string
                          type: object
                        version:
                          description: Version, such as 1.2.0, names the revision
                            of this definition.
                          type: string
                        workloadRefPath:
                          description: WorkloadRefPath is a field in each of the trait's
                            objects that is set to point at the workload.
                          type: string
                      type: object
                    status:
                      description: DefinitionStatus is the state of a component, trait,
                        policy or step definition.
                      properties:
                        conditions:
                          description: Conditions holds at most one Condition of each
                            type.
                          items:
                            description: Condition reports one aspect of an object's
                              state.
                            properties:
                              lastTransitionTime:
                                format: date-time
                                type: string
                              message:
                                type: string
                              reason:
                                description: ConditionReason is the machine-readable
                                  cause of a condition's status.
                                type: string
                              status:
                                type: string
                              type:
                                description: ConditionType names one aspect of an
                                  object's state.
                                type: string
                            required:
                            - lastTransitionTime
                            - reason
                            - status
                            - type
                            type: object
                          type: array
                        configMapRef:
                          description: ConfigMapRef names the ConfigMap that holds
                            the schema of the parameters.
                          type: string
                        latestRevision:
                          description: RevisionReference points at an ApplicationRevision
                            or a DefinitionRevision.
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
                type: object
              workflow:
                description: Workflow is a list of steps kept outside an Application,
                  for spec.workflow.ref to name.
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
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      finalizers:
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      name:
                        type: string
                      namespace:
                        type: string
                    type: object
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
              workflowStepDefinitions:
                additionalProperties:
                  description: WorkflowStepDefinition gives a type of step its parameters
                    and the calls that it makes.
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
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: WorkflowStepDefinitionSpec describes a type of
                        step.
                      properties:
                        apiVersion:
                          description: APIVersion goes with Crate.
                          type: string
                        crate:
                          description: Crate is not supported. It is stored so that
                            it can be refused.
                          type: string
                        definitionRef:
                          description: DefinitionReference names an API resource,
                            as in deployments.apps.
                          properties:
                            name:
                              type: string
                            version:
                              type: string
                          required:
                          - name
                          type: object
                        module:
                          description: Module is the earlier name of Crate.
                          type: string
                        restrictions:
                          description: Restrictions are read from the live definition,
                            so changing them makes no revision.
                          properties:
                            namespaceSelector:
                              description: |-
                                A label selector is a label query over a set of resources. The result of matchLabels and
                                matchExpressions are ANDed. An empty label selector matches all objects. A null
                                label selector matches no objects.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                              description: Namespaces are names, in which * and ?
                                are wildcards.
                              items:
                                type: string
                              type: array
                            quota:
                              description: Quota is for components and traits. The
                                first entry that matches a namespace applies, and
                                one that names none matches all.
                              items:
                                description: Quota bounds the uses of a definition
                                  by all Applications of one namespace.
                                properties:
                                  limit:
                                    description: Limit is the most that admission
                                      allows.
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
                                        description: matchExpressions is a list of
                                          label selector requirements. The requirements
                                          are ANDed.
                                        items:
                                          description: |-
                                            A label selector requirement is a selector that contains values, a key, and an operator that
                                            relates the key and values.
                                          properties:
                                            key:
                                              description: key is the label key that
                                                the selector applies to.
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
                                    description: Namespaces are names, in which *
                                      and ? are wildcards.
                                    items:
                                      type: string
                                    type: array
                                  warn:
                                    description: Warn is the number of uses from which
                                      admission warns.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                              type: array
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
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
                              description: TerraformSchematic makes a component into
                                a Configuration for the Terraform controller.
                              properties:
                                configuration:
                                  description: Configuration is the module's text,
                                    or its address when the type is remote.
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
                                      description: name is unique within a namespace
                                        to reference a secret resource.
                                      type: string
                                    namespace:
                                      description: namespace defines the space within
                                        which the secret name must be unique.
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                path:
                                  description: Path is the module's folder in a remote
                                    repository.
                                  type: string
                                providerRef:
                                  description: ProviderReference names a Terraform
                                    Provider object.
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
                                  description: ConnectionSecretReference names the
                                    Secret that receives a module's outputs.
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
                          description: Version, such as 1.2.0, names the revision
                            of this definition.
                          type: string
                      type: object
                    status:
                      description: DefinitionStatus is the state of a component, trait,
                        policy or step definition.
                      properties:
                        conditions:
                          description: Conditions holds at most one Condition of each
                            type.
                          items:
                            description: Condition reports one aspect of an object's
                              state.
                            properties:
                              lastTransitionTime:
                                format: date-time
                                type: string
                              message:
                                type: string
                              reason:
                                description: ConditionReason is the machine-readable
                                  cause of a condition's status.
                                type: string
                              status:
                                type: string
                              type:
                                description: ConditionType names one aspect of an
                                  object's state.
                                type: string
                            required:
                            - lastTransitionTime
                            - reason
                            - status
                            - type
                            type: object
                          type: array
                        configMapRef:
                          description: ConfigMapRef names the ConfigMap that holds
                            the schema of the parameters.
                          type: string
                        latestRevision:
                          description: RevisionReference points at an ApplicationRevision
                            or a DefinitionRevision.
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
                type: object
              workloadDefinitions:
                additionalProperties:
                  description: WorkloadDefinition registers a kind of workload. It
                    also serves as a component type where no ComponentDefinition has
                    the name.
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
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: WorkloadDefinitionSpec describes a kind of workload.
                      properties:
                        childResourceKinds:
                          items:
                            description: ChildResourceKind is a kind of object that
                              a workload creates.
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
                          description: DefinitionReference names an API resource,
                            as in deployments.apps.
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
                          description: WorkloadSchematic adds two retired forms, which
                            are stored but never rendered.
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
                              description: HelmSchematic is a retired form that named
                                a Helm release.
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
                              description: KubeSchematic is a retired form that filled
                                parameters into a manifest.
                              properties:
                                parameters:
                                  items:
                                    description: KubeParameter is one parameter of
                                      a KubeSchematic.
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
                              description: TerraformSchematic makes a component into
                                a Configuration for the Terraform controller.
                              properties:
                                configuration:
                                  description: Configuration is the module's text,
                                    or its address when the type is remote.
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
                                      description: name is unique within a namespace
                                        to reference a secret resource.
                                      type: string
                                    namespace:
                                      description: namespace defines the space within
                                        which the secret name must be unique.
                                      type: string
                                  type: object
                                  x-kubernetes-map-type: atomic
                                path:
                                  description: Path is the module's folder in a remote
                                    repository.
                                  type: string
                                providerRef:
                                  description: ProviderReference names a Terraform
                                    Provider object.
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
                                  description: ConnectionSecretReference names the
                                    Secret that receives a module's outputs.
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
                              description: Details sets any fields, which are shown
                                in the Application's status.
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
                          description: Conditions holds at most one Condition of each
                            type.
                          items:
                            description: Condition reports one aspect of an object's
                              state.
                            properties:
                              lastTransitionTime:
                                format: date-time
                                type: string
                              message:
                                type: string
                              reason:
                                description: ConditionReason is the machine-readable
                                  cause of a condition's status.
                                type: string
                              status:
                                type: string
                              type:
                                description: ConditionType names one aspect of an
                                  object's state.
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
                type: object
            required:
            - application
            type: object
          status:
            description: ApplicationRevisionStatus records how the revision's run
              ended.
            properties:
              succeeded:
                type: boolean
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
              workflowContext:
                additionalProperties:
                  type: string
                type: object
            required:
            - succeeded
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
