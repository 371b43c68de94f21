# An extension with every hook, and three Applications under it, as version 0.1.0 stored them. The hashes cover the namespace.
#   told     has passed every hook of a release, and has a policy whose object is rendered at each pass
#   untold   is running, and AfterApplicationHealthy has failed so far
#   leaving  has passed BeforeApplicationDelete, and waits for a finalizer on its ConfigMap
---
apiVersion: extensions.mizzen.dev/v1alpha1
kind: RuntimeExtension
metadata: {creationTimestamp: '2026-12-30T08:40:53Z', generation: 1, name: e-stored-hooks, uid: 96255f13-4c58-4aec-9d16-78c1b60f90f8}
spec:
  clientConfig: {caBundle: $CA, url: $SERVER/e}
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: stored-hooks}
  whenUndiscovered: Block
status:
  conditions:
  - {lastTransitionTime: '2026-12-30T08:40:53Z', observedGeneration: 1, reason: Discovered, status: 'True', type: Discovered}
  handlers:
  - {failurePolicy: Fail, hook: AfterApplicationHealthy, name: after.e-stored-hooks, timeoutSeconds: 10}
  - {failurePolicy: Fail, hook: BeforeApplicationApply, name: before.e-stored-hooks, timeoutSeconds: 10}
  - {failurePolicy: Fail, hook: BeforeApplicationDelete, name: delete.e-stored-hooks, timeoutSeconds: 10}
  - {failurePolicy: Fail, hook: MutateResources, name: mutate.e-stored-hooks, timeoutSeconds: 10}
  - {failurePolicy: Fail, hook: ValidateResources, name: validate.e-stored-hooks, timeoutSeconds: 10}
  handlersKnown: true
---
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {creationTimestamp: '2026-12-30T08:40:53Z', generation: 1, name: note, namespace: stored-hooks, uid: 096b3ac0-1fbf-44b3-b3f0-f67c705e4195}
spec:
  schematic:
    cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", data: text: "one"}'}
  workload: {type: autodetects.core.oam.dev}
---
apiVersion: core.oam.dev/v1beta1
kind: PolicyDefinition
metadata: {creationTimestamp: '2026-12-30T08:40:53Z', generation: 1, name: memo, namespace: stored-hooks, uid: 4ad5e2d4-74ef-4909-a54d-cba859362024}
spec:
  schematic:
    cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "memo", data: text: "one"}'}
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  annotations: {oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:53Z'
  deletionGracePeriodSeconds: 0
  deletionTimestamp: '2026-12-30T08:40:54Z'
  finalizers: [app.oam.dev/resource-tracker-finalizer]
  generation: 2
  name: leaving
  namespace: stored-hooks
  uid: 53a13ac3-c5e9-4bec-acda-848a3b743d28
spec:
  components:
  - {name: leaving, type: note}
status:
  appliedResources:
  - {apiVersion: v1, kind: ConfigMap, name: leaving, namespace: stored-hooks}
  conditions:
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Parsed}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Revision}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Policy}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Render}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Workflow}
  - {lastTransitionTime: '2026-12-30T08:40:54Z', message: 'Waiting for ConfigMap leaving (Namespace: stored-hooks) to delete. (At least 1 resources are
      deleting.)', reason: Deleting, status: 'False', type: Ready}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Passed, status: 'True', type: HooksPassed}
  latestRevision: {name: leaving-v1, revision: 1, revisionHash: 52e35335df742fb8}
  observedGeneration: 2
  services:
  - healthy: true
    name: leaving
    namespace: stored-hooks
    workloadDefinition: {apiVersion: '', kind: ''}
    workloadHealthy: true
  status: deleting
  workflow:
    appRevision: leaving-v1
    endTime: '2026-12-30T08:40:53Z'
    finished: true
    mode: DAG-DAG
    startTime: '2026-12-30T08:40:53Z'
    status: succeeded
    steps:
    - {firstExecuteTime: '2026-12-30T08:40:53Z', id: ksjbwq5b9h, lastExecuteTime: '2026-12-30T08:40:53Z', name: leaving, phase: succeeded, type: apply-component}
    suspend: false
    terminated: false
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  annotations: {oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:53Z'
  finalizers: [app.oam.dev/resource-tracker-finalizer]
  generation: 1
  name: told
  namespace: stored-hooks
  uid: 927d9931-6235-46d9-a6f0-a6ff3b139903
spec:
  components:
  - {name: told, type: note}
  policies:
  - {name: memo, type: memo}
status:
  appliedResources:
  - {apiVersion: v1, kind: ConfigMap, name: memo, namespace: stored-hooks}
  - {apiVersion: v1, kind: ConfigMap, name: told, namespace: stored-hooks}
  conditions:
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Parsed}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Revision}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Policy}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Render}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Available, status: 'True', type: Workflow}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: ReconcileSuccess, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T08:40:53Z', reason: Passed, status: 'True', type: HooksPassed}
  latestRevision: {name: told-v1, revision: 1, revisionHash: f384a655bfe4bd72}
  observedGeneration: 1
  services:
  - healthy: true
    name: told
    namespace: stored-hooks
    workloadDefinition: {apiVersion: '', kind: ''}
    workloadHealthy: true
  status: running
  workflow:
    appRevision: told-v1
    endTime: '2026-12-30T08:40:53Z'
    finished: true
    mode: DAG-DAG
    startTime: '2026-12-30T08:40:53Z'
    status: succeeded
    steps:
    - {firstExecuteTime: '2026-12-30T08:40:53Z', id: vdwlz68r9t, lastExecuteTime: '2026-12-30T08:40:53Z', name: told, phase: succeeded, type: apply-component}
    suspend: false
    terminated: false
---
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  annotations: {oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:54Z'
  finalizers: [app.oam.dev/resource-tracker-finalizer]
  generation: 1
  name: untold
  namespace: stored-hooks
  uid: eeaba2ee-569e-41a0-b799-7f5c9d2b28da
spec:
  components:
  - {name: untold, type: note}
status:
  appliedResources:
  - {apiVersion: v1, kind: ConfigMap, name: untold, namespace: stored-hooks}
  conditions:
  - {lastTransitionTime: '2026-12-30T08:40:54Z', reason: Available, status: 'True', type: Parsed}
  - {lastTransitionTime: '2026-12-30T08:40:54Z', reason: Available, status: 'True', type: Revision}
  - {lastTransitionTime: '2026-12-30T08:40:54Z', reason: Available, status: 'True', type: Policy}
  - {lastTransitionTime: '2026-12-30T08:40:54Z', reason: Available, status: 'True', type: Render}
  - {lastTransitionTime: '2026-12-30T08:40:54Z', reason: Available, status: 'True', type: Workflow}
  - {lastTransitionTime: '2026-12-30T08:40:54Z', reason: ReconcileSuccess, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T08:40:54Z', message: 'AfterApplicationHealthy: after.e-stored-hooks: not now', reason: Rejected, status: 'False', type: HooksPassed}
  latestRevision: {name: untold-v1, revision: 1, revisionHash: 11f7db867b9c808a}
  observedGeneration: 1
  services:
  - healthy: true
    name: untold
    namespace: stored-hooks
    workloadDefinition: {apiVersion: '', kind: ''}
    workloadHealthy: true
  status: running
  workflow:
    appRevision: untold-v1
    endTime: '2026-12-30T08:40:54Z'
    finished: true
    mode: DAG-DAG
    startTime: '2026-12-30T08:40:54Z'
    status: succeeded
    steps:
    - {firstExecuteTime: '2026-12-30T08:40:54Z', id: wdm4dx54kz, lastExecuteTime: '2026-12-30T08:40:54Z', name: untold, phase: succeeded, type: apply-component}
    suspend: false
    terminated: false
---
apiVersion: extensions.mizzen.dev/v1alpha1
kind: ApplicationState
metadata:
  creationTimestamp: '2026-12-30T08:40:53Z'
  generation: 3
  name: leaving
  namespace: stored-hooks
  ownerReferences:
  - {apiVersion: core.oam.dev/v1beta1, controller: true, kind: Application, name: leaving, uid: 53a13ac3-c5e9-4bec-acda-848a3b743d28}
  uid: db86a564-3f3d-4b70-bac6-924f6f4196d2
status:
  hooks:
    healthyRevision: leaving-v1
    passed: [BeforeApplicationApply, AfterApplicationHealthy, BeforeApplicationDelete]
    run: leaving-v1
---
apiVersion: extensions.mizzen.dev/v1alpha1
kind: ApplicationState
metadata:
  creationTimestamp: '2026-12-30T08:40:53Z'
  generation: 2
  name: told
  namespace: stored-hooks
  ownerReferences:
  - {apiVersion: core.oam.dev/v1beta1, controller: true, kind: Application, name: told, uid: 927d9931-6235-46d9-a6f0-a6ff3b139903}
  uid: e06de209-e8c3-4d04-bd64-5d948f34c7db
status:
  hooks:
    healthyRevision: told-v1
    passed: [BeforeApplicationApply, AfterApplicationHealthy]
    run: told-v1
---
apiVersion: extensions.mizzen.dev/v1alpha1
kind: ApplicationState
metadata:
  creationTimestamp: '2026-12-30T08:40:54Z'
  generation: 1
  name: untold
  namespace: stored-hooks
  ownerReferences:
  - {apiVersion: core.oam.dev/v1beta1, controller: true, kind: Application, name: untold, uid: eeaba2ee-569e-41a0-b799-7f5c9d2b28da}
  uid: fdd04496-5604-4f03-8887-06636f69dbb5
status:
  hooks:
    passed: [BeforeApplicationApply]
    run: untold-v1
---
apiVersion: core.oam.dev/v1beta1
kind: ApplicationRevision
metadata:
  annotations: {oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:53Z'
  generation: 1
  labels: {app.oam.dev/app-revision-hash: 52e35335df742fb8, app.oam.dev/name: leaving}
  name: leaving-v1
  namespace: stored-hooks
  ownerReferences:
  - {apiVersion: core.oam.dev/v1beta1, controller: true, kind: Application, name: leaving, uid: 53a13ac3-c5e9-4bec-acda-848a3b743d28}
  uid: 05061202-8ebe-4451-8e18-940faef0dd5b
spec:
  application:
    apiVersion: core.oam.dev/v1beta1
    kind: Application
    metadata:
      annotations: {oam.dev/kubevela-version: v0.0.0-dev}
      name: leaving
      namespace: stored-hooks
    spec:
      components:
      - {name: leaving, type: note}
  componentDefinitions:
    note:
      apiVersion: core.oam.dev/v1beta1
      kind: ComponentDefinition
      metadata: {name: note, namespace: stored-hooks}
      spec:
        schematic:
          cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", data: text: "one"}'}
        workload: {type: autodetects.core.oam.dev}
status:
  succeeded: true
  workflow:
    appRevision: leaving-v1
    endTime: '2026-12-30T08:40:53Z'
    finished: true
    mode: DAG-DAG
    startTime: '2026-12-30T08:40:53Z'
    status: succeeded
    steps:
    - {firstExecuteTime: '2026-12-30T08:40:53Z', id: ksjbwq5b9h, lastExecuteTime: '2026-12-30T08:40:53Z', name: leaving, phase: succeeded, type: apply-component}
    suspend: false
    terminated: false
---
apiVersion: core.oam.dev/v1beta1
kind: ApplicationRevision
metadata:
  annotations: {oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:53Z'
  generation: 1
  labels: {app.oam.dev/app-revision-hash: f384a655bfe4bd72, app.oam.dev/name: told}
  name: told-v1
  namespace: stored-hooks
  ownerReferences:
  - {apiVersion: core.oam.dev/v1beta1, controller: true, kind: Application, name: told, uid: 927d9931-6235-46d9-a6f0-a6ff3b139903}
  uid: 2b6df24e-4da7-4435-9427-8e708c7dafc7
spec:
  application:
    apiVersion: core.oam.dev/v1beta1
    kind: Application
    metadata:
      annotations: {oam.dev/kubevela-version: v0.0.0-dev}
      name: told
      namespace: stored-hooks
    spec:
      components:
      - {name: told, type: note}
      policies:
      - {name: memo, type: memo}
  componentDefinitions:
    note:
      apiVersion: core.oam.dev/v1beta1
      kind: ComponentDefinition
      metadata: {name: note, namespace: stored-hooks}
      spec:
        schematic:
          cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", data: text: "one"}'}
        workload: {type: autodetects.core.oam.dev}
  policyDefinitions:
    memo:
      apiVersion: core.oam.dev/v1beta1
      kind: PolicyDefinition
      metadata: {name: memo, namespace: stored-hooks}
      spec:
        schematic:
          cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "memo", data: text: "one"}'}
status:
  succeeded: true
  workflow:
    appRevision: told-v1
    endTime: '2026-12-30T08:40:53Z'
    finished: true
    mode: DAG-DAG
    startTime: '2026-12-30T08:40:53Z'
    status: succeeded
    steps:
    - {firstExecuteTime: '2026-12-30T08:40:53Z', id: vdwlz68r9t, lastExecuteTime: '2026-12-30T08:40:53Z', name: told, phase: succeeded, type: apply-component}
    suspend: false
    terminated: false
---
apiVersion: core.oam.dev/v1beta1
kind: ApplicationRevision
metadata:
  annotations: {oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:54Z'
  generation: 1
  labels: {app.oam.dev/app-revision-hash: 11f7db867b9c808a, app.oam.dev/name: untold}
  name: untold-v1
  namespace: stored-hooks
  ownerReferences:
  - {apiVersion: core.oam.dev/v1beta1, controller: true, kind: Application, name: untold, uid: eeaba2ee-569e-41a0-b799-7f5c9d2b28da}
  uid: 4a6de8f8-801d-462d-8595-2787c9221e7d
spec:
  application:
    apiVersion: core.oam.dev/v1beta1
    kind: Application
    metadata:
      annotations: {oam.dev/kubevela-version: v0.0.0-dev}
      name: untold
      namespace: stored-hooks
    spec:
      components:
      - {name: untold, type: note}
  componentDefinitions:
    note:
      apiVersion: core.oam.dev/v1beta1
      kind: ComponentDefinition
      metadata: {name: note, namespace: stored-hooks}
      spec:
        schematic:
          cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", data: text: "one"}'}
        workload: {type: autodetects.core.oam.dev}
status:
  succeeded: true
  workflow:
    appRevision: untold-v1
    endTime: '2026-12-30T08:40:54Z'
    finished: true
    mode: DAG-DAG
    startTime: '2026-12-30T08:40:54Z'
    status: succeeded
    steps:
    - {firstExecuteTime: '2026-12-30T08:40:54Z', id: wdm4dx54kz, lastExecuteTime: '2026-12-30T08:40:54Z', name: untold, phase: succeeded, type: apply-component}
    suspend: false
    terminated: false
---
apiVersion: core.oam.dev/v1beta1
kind: ResourceTracker
metadata:
  annotations: {mizzen.dev/partial: 'true'}
  creationTimestamp: '2026-12-30T08:40:53Z'
  finalizers: [resourcetracker.core.oam.dev/finalizer]
  generation: 2
  labels: {app.oam.dev/appRevision: leaving-v1, app.oam.dev/name: leaving, app.oam.dev/namespace: stored-hooks, app.oam.dev/uid: 53a13ac3-c5e9-4bec-acda-848a3b743d28}
  name: leaving-v1-stored-hooks
  uid: 1094ffe1-5dee-4357-9a03-e55548f26c99
spec:
  applicationGeneration: 1
  managedResources:
  - {apiVersion: v1, component: leaving, kind: ConfigMap, name: leaving, namespace: stored-hooks}
  type: versioned
---
apiVersion: core.oam.dev/v1beta1
kind: ResourceTracker
metadata:
  creationTimestamp: '2026-12-30T08:40:53Z'
  finalizers: [resourcetracker.core.oam.dev/finalizer]
  generation: 2
  labels: {app.oam.dev/appRevision: told-v1, app.oam.dev/name: told, app.oam.dev/namespace: stored-hooks, app.oam.dev/uid: 927d9931-6235-46d9-a6f0-a6ff3b139903}
  name: told-v1-stored-hooks
  uid: f16ce24a-70cf-4527-a2f9-53f3fca24fa5
spec:
  applicationGeneration: 1
  managedResources:
  - apiVersion: v1
    component: memo
    creator: policy
    kind: ConfigMap
    name: memo
    namespace: stored-hooks
    raw:
      apiVersion: v1
      data: {added: by a hook, text: one}
      kind: ConfigMap
      metadata:
        annotations: {mizzen.dev/reviewed: 4b56eb65cc90b9428d95efd48c3ac3b9}
        labels: {app.oam.dev/appRevision: told-v1, app.oam.dev/cluster: '', app.oam.dev/component: memo, app.oam.dev/name: told, app.oam.dev/namespace: stored-hooks}
        name: memo
        namespace: stored-hooks
  - apiVersion: v1
    component: told
    kind: ConfigMap
    name: told
    namespace: stored-hooks
    raw:
      apiVersion: v1
      data: {added: by a hook, text: one}
      kind: ConfigMap
      metadata:
        annotations: {mizzen.dev/reviewed: dfc09bebb3e6bc588338871b3941a280, oam.dev/kubevela-version: v0.0.0-dev}
        labels: {app.oam.dev/app-revision-hash: f384a655bfe4bd72, app.oam.dev/appRevision: told-v1, app.oam.dev/cluster: '', app.oam.dev/component: told,
          app.oam.dev/name: told, app.oam.dev/namespace: stored-hooks, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', workload.oam.dev/type: note}
        name: told
        namespace: stored-hooks
  type: versioned
---
apiVersion: core.oam.dev/v1beta1
kind: ResourceTracker
metadata:
  creationTimestamp: '2026-12-30T08:40:54Z'
  finalizers: [resourcetracker.core.oam.dev/finalizer]
  generation: 1
  labels: {app.oam.dev/appRevision: untold-v1, app.oam.dev/name: untold, app.oam.dev/namespace: stored-hooks, app.oam.dev/uid: eeaba2ee-569e-41a0-b799-7f5c9d2b28da}
  name: untold-v1-stored-hooks
  uid: bc403e31-c933-4da4-a89e-690dfd792547
spec:
  applicationGeneration: 1
  managedResources:
  - apiVersion: v1
    component: untold
    kind: ConfigMap
    name: untold
    namespace: stored-hooks
    raw:
      apiVersion: v1
      data: {added: by a hook, text: one}
      kind: ConfigMap
      metadata:
        annotations: {mizzen.dev/reviewed: dfab5131893c67110ad08b34990bb3d4, oam.dev/kubevela-version: v0.0.0-dev}
        labels: {app.oam.dev/app-revision-hash: 11f7db867b9c808a, app.oam.dev/appRevision: untold-v1, app.oam.dev/cluster: '', app.oam.dev/component: untold,
          app.oam.dev/name: untold, app.oam.dev/namespace: stored-hooks, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', workload.oam.dev/type: note}
        name: untold
        namespace: stored-hooks
  type: versioned
---
apiVersion: v1
data: {added: by a hook, text: one}
kind: ConfigMap
metadata:
  annotations: {mizzen.dev/reviewed: 8a7b8a537402ec337a553bbf51716313, oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:53Z'
  deletionGracePeriodSeconds: 0
  deletionTimestamp: '2026-12-30T08:40:54Z'
  finalizers: [test.dev/hold]
  labels: {app.oam.dev/app-revision-hash: 52e35335df742fb8, app.oam.dev/appRevision: leaving-v1, app.oam.dev/cluster: '', app.oam.dev/component: leaving,
    app.oam.dev/name: leaving, app.oam.dev/namespace: stored-hooks, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', oam.dev/render-hash: c206b7f371f810fb,
    workload.oam.dev/type: note}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:added': {}, 'f:text': {}}, 'f:metadata': {'f:annotations': {'f:mizzen.dev/reviewed': {}, 'f:oam.dev/kubevela-version': {}},
        'f:labels': {'f:app.oam.dev/app-revision-hash': {}, 'f:app.oam.dev/appRevision': {}, 'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {},
          'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {}, 'f:app.oam.dev/resourceType': {}, 'f:app.oam.dev/revision': {}, 'f:oam.dev/render-hash': {},
          'f:workload.oam.dev/type': {}}}}
    manager: mizzen
    operation: Apply
    time: '2026-12-30T08:40:53Z'
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:metadata': {'f:finalizers': {.: {}, 'v:"test.dev/hold"': {}}}}
    manager: extensions.test
    operation: Update
    time: '2026-12-30T08:40:54Z'
  name: leaving
  namespace: stored-hooks
  uid: 8d7edfaf-ec2b-4fdb-a978-772c0dec0d06
---
apiVersion: v1
data: {added: by a hook, text: one}
kind: ConfigMap
metadata:
  annotations: {mizzen.dev/reviewed: 4b56eb65cc90b9428d95efd48c3ac3b9}
  creationTimestamp: '2026-12-30T08:40:53Z'
  labels: {app.oam.dev/appRevision: told-v1, app.oam.dev/cluster: '', app.oam.dev/component: memo, app.oam.dev/name: told, app.oam.dev/namespace: stored-hooks,
    oam.dev/render-hash: 0401443c6fb55854}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:added': {}, 'f:text': {}}, 'f:metadata': {'f:annotations': {'f:mizzen.dev/reviewed': {}}, 'f:labels': {'f:app.oam.dev/appRevision': {},
          'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {}, 'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {}, 'f:oam.dev/render-hash': {}}}}
    manager: mizzen
    operation: Apply
    time: '2026-12-30T08:40:53Z'
  name: memo
  namespace: stored-hooks
  uid: 1b38d63b-fa22-4b0f-b13f-471c143478e3
---
apiVersion: v1
data: {added: by a hook, text: one}
kind: ConfigMap
metadata:
  annotations: {mizzen.dev/reviewed: dfc09bebb3e6bc588338871b3941a280, oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:53Z'
  labels: {app.oam.dev/app-revision-hash: f384a655bfe4bd72, app.oam.dev/appRevision: told-v1, app.oam.dev/cluster: '', app.oam.dev/component: told, app.oam.dev/name: told,
    app.oam.dev/namespace: stored-hooks, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', oam.dev/render-hash: 7937b8be313dcc7e, workload.oam.dev/type: note}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:added': {}, 'f:text': {}}, 'f:metadata': {'f:annotations': {'f:mizzen.dev/reviewed': {}, 'f:oam.dev/kubevela-version': {}},
        'f:labels': {'f:app.oam.dev/app-revision-hash': {}, 'f:app.oam.dev/appRevision': {}, 'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {},
          'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {}, 'f:app.oam.dev/resourceType': {}, 'f:app.oam.dev/revision': {}, 'f:oam.dev/render-hash': {},
          'f:workload.oam.dev/type': {}}}}
    manager: mizzen
    operation: Apply
    time: '2026-12-30T08:40:53Z'
  name: told
  namespace: stored-hooks
  uid: 04ff4a60-8e73-4cc8-a8ed-347c851d49c8
---
apiVersion: v1
data: {added: by a hook, text: one}
kind: ConfigMap
metadata:
  annotations: {mizzen.dev/reviewed: dfab5131893c67110ad08b34990bb3d4, oam.dev/kubevela-version: v0.0.0-dev}
  creationTimestamp: '2026-12-30T08:40:54Z'
  labels: {app.oam.dev/app-revision-hash: 11f7db867b9c808a, app.oam.dev/appRevision: untold-v1, app.oam.dev/cluster: '', app.oam.dev/component: untold,
    app.oam.dev/name: untold, app.oam.dev/namespace: stored-hooks, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', oam.dev/render-hash: 4cc86c434fde44bb,
    workload.oam.dev/type: note}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {'f:data': {'f:added': {}, 'f:text': {}}, 'f:metadata': {'f:annotations': {'f:mizzen.dev/reviewed': {}, 'f:oam.dev/kubevela-version': {}},
        'f:labels': {'f:app.oam.dev/app-revision-hash': {}, 'f:app.oam.dev/appRevision': {}, 'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {},
          'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {}, 'f:app.oam.dev/resourceType': {}, 'f:app.oam.dev/revision': {}, 'f:oam.dev/render-hash': {},
          'f:workload.oam.dev/type': {}}}}
    manager: mizzen
    operation: Apply
    time: '2026-12-30T08:40:54Z'
  name: untold
  namespace: stored-hooks
  uid: a77a02d2-219c-4009-964f-22e665b9c0e1
