# One Application on three members, as version 0.1.0 stored it, by the cluster that holds each object. The hashes cover the names.
#   eu-stored    joined with a token. A label sends the object of its component "pinned" to the control plane
#   us-stored    joined with a certificate. It has two replicas, in another namespace
#   gone-stored  was abandoned while no manager ran, so the tracker still lists its object
local:
- apiVersion: v1
  data: {ca.crt: $EU_CA, endpoint: $EU_ENDPOINT, tls-server-name: ZXhhbXBsZS5jb20=, token: $EU_TOKEN}
  kind: Secret
  metadata:
    annotations: {cluster.core.oam.dev/cluster-alias: Europe, cluster.core.oam.dev/cluster-version: '{"major":"1","minor":"37","emulationMajor":"1","emulationMinor":"37","minCompatibilityMajor":"1","minCompatibilityMinor":"36","gitVersion":"v1.37.2","gitCommit":"$Format:%H$","gitTreeState":"","buildDate":"1970-01-01T00:00:00Z","goVersion":"go1.26.8","compiler":"gc","platform":"linux/amd64"}'}
    creationTimestamp: '2026-12-30T08:41:42Z'
    labels: {cluster.core.oam.dev/cluster-credential-type: ServiceAccountToken, mizzen.dev/test-scene: stored, region: eu}
    name: eu-stored
    namespace: vela-system
    uid: 11955f44-2c65-47b7-8834-bcb4d43ca835
  type: Opaque
- apiVersion: v1
  data: {ca.crt: $US_CA, endpoint: $US_ENDPOINT, tls.crt: $US_CERTIFICATE, tls.key: $US_KEY}
  kind: Secret
  metadata:
    annotations: {cluster.core.oam.dev/cluster-version: '{"major":"1","minor":"37","emulationMajor":"1","emulationMinor":"37","minCompatibilityMajor":"1","minCompatibilityMinor":"36","gitVersion":"v1.37.2","gitCommit":"$Format:%H$","gitTreeState":"","buildDate":"1970-01-01T00:00:00Z","goVersion":"go1.26.8","compiler":"gc","platform":"linux/amd64"}'}
    creationTimestamp: '2026-12-30T08:41:42Z'
    labels: {cluster.core.oam.dev/cluster-credential-type: X509Certificate, mizzen.dev/test-scene: stored}
    name: us-stored
    namespace: vela-system
    uid: 72a7d00f-551a-4806-8596-af454790e713
  type: Opaque
- apiVersion: core.oam.dev/v1beta1
  kind: ComponentDefinition
  metadata: {creationTimestamp: '2026-12-30T08:41:42Z', generation: 1, name: card, namespace: stored, uid: 90e50fec-0c66-4787-9072-0b213b9ad60f}
  spec:
    schematic:
      cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.replicaKey, data: text: context.cluster}'}
    workload: {type: autodetects.core.oam.dev}
- apiVersion: core.oam.dev/v1beta1
  kind: ComponentDefinition
  metadata: {creationTimestamp: '2026-12-30T08:41:42Z', generation: 1, name: pinned, namespace: stored, uid: f2d87132-fd02-47c3-9cf4-26989e357025}
  spec:
    schematic:
      cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: labels: "app.oam.dev/cluster": "local"}'}
    workload: {type: autodetects.core.oam.dev}
- apiVersion: core.oam.dev/v1beta1
  kind: Application
  metadata:
    annotations: {oam.dev/kubevela-version: v0.0.0-dev}
    creationTimestamp: '2026-12-30T08:41:44Z'
    finalizers: [app.oam.dev/resource-tracker-finalizer]
    generation: 1
    labels: {mizzen.dev/test-scene: stored}
    name: shop
    namespace: stored
    uid: b71cbef2-81b0-4305-9a06-b858334e7fbe
  spec:
    components:
    - name: card
      properties: {}
      type: card
    - name: pinned
      properties: {}
      type: pinned
    policies:
    - name: eu
      properties:
        clusters: [eu-stored]
      type: topology
    - name: us
      properties:
        clusters: [us-stored]
        namespace: stored-west
      type: topology
    - name: gone
      properties:
        clusters: [gone-stored]
      type: topology
    - name: cards
      properties:
        selector: [card]
      type: override
    - name: blue
      properties:
        keys: [blue]
      type: replication
    - name: both
      properties:
        keys: [blue, green]
      type: replication
    workflow:
      steps:
      - name: eu
        properties:
          policies: [eu, blue]
        type: deploy
      - name: us
        properties:
          policies: [us, cards, both]
        type: deploy
      - name: gone
        properties:
          policies: [gone, cards, blue]
        type: deploy
  status:
    appliedResources:
    - {apiVersion: v1, cluster: eu-stored, kind: ConfigMap, name: blue, namespace: stored}
    - {apiVersion: v1, kind: ConfigMap, name: pinned, namespace: stored}
    - {apiVersion: v1, cluster: us-stored, kind: ConfigMap, name: blue, namespace: stored-west}
    - {apiVersion: v1, cluster: us-stored, kind: ConfigMap, name: green, namespace: stored-west}
    - {apiVersion: v1, cluster: gone-stored, kind: ConfigMap, name: blue, namespace: stored}
    conditions:
    - {lastTransitionTime: '2026-12-30T08:41:44Z', reason: Available, status: 'True', type: Parsed}
    - {lastTransitionTime: '2026-12-30T08:41:44Z', reason: Available, status: 'True', type: Revision}
    - {lastTransitionTime: '2026-12-30T08:41:44Z', reason: Available, status: 'True', type: Policy}
    - {lastTransitionTime: '2026-12-30T08:41:44Z', reason: Available, status: 'True', type: Render}
    - {lastTransitionTime: '2026-12-30T08:41:44Z', reason: ReconcileSuccess, status: 'True', type: Ready}
    - {lastTransitionTime: '2026-12-30T08:41:44Z', reason: Available, status: 'True', type: Workflow}
    latestRevision: {name: shop-v1, revision: 1, revisionHash: 9d3a23d202476111}
    observedGeneration: 1
    services:
    - cluster: eu-stored
      healthy: true
      name: card
      namespace: stored
      workloadDefinition: {apiVersion: '', kind: ''}
      workloadHealthy: true
    - cluster: eu-stored
      healthy: true
      name: pinned
      namespace: stored
      workloadDefinition: {apiVersion: '', kind: ''}
      workloadHealthy: true
    - cluster: gone-stored
      healthy: true
      name: card
      namespace: stored
      workloadDefinition: {apiVersion: '', kind: ''}
      workloadHealthy: true
    - cluster: us-stored
      healthy: true
      name: card
      namespace: stored-west
      workloadDefinition: {apiVersion: '', kind: ''}
      workloadHealthy: true
    status: running
    workflow:
      appRevision: shop-v1
      endTime: '2026-12-30T08:41:44Z'
      finished: true
      mode: StepByStep-DAG
      startTime: '2026-12-30T08:41:44Z'
      status: succeeded
      steps:
      - {firstExecuteTime: '2026-12-30T08:41:44Z', id: wq5rt66mds, lastExecuteTime: '2026-12-30T08:41:44Z', name: eu, phase: succeeded, type: deploy}
      - {firstExecuteTime: '2026-12-30T08:41:44Z', id: mw66wv9bpk, lastExecuteTime: '2026-12-30T08:41:44Z', name: us, phase: succeeded, type: deploy}
      - {firstExecuteTime: '2026-12-30T08:41:44Z', id: zzcxhj295c, lastExecuteTime: '2026-12-30T08:41:44Z', name: gone, phase: succeeded, type: deploy}
      suspend: false
      terminated: false
- apiVersion: core.oam.dev/v1beta1
  kind: ApplicationRevision
  metadata:
    annotations: {oam.dev/kubevela-version: v0.0.0-dev}
    creationTimestamp: '2026-12-30T08:41:44Z'
    generation: 1
    labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/name: shop, mizzen.dev/test-scene: stored}
    name: shop-v1
    namespace: stored
    ownerReferences:
    - {apiVersion: core.oam.dev/v1beta1, controller: true, kind: Application, name: shop, uid: b71cbef2-81b0-4305-9a06-b858334e7fbe}
    uid: 0ddd7f01-cad7-4819-96a3-79b74fbaa0ed
  spec:
    application:
      apiVersion: core.oam.dev/v1beta1
      kind: Application
      metadata:
        annotations: {oam.dev/kubevela-version: v0.0.0-dev}
        labels: {mizzen.dev/test-scene: stored}
        name: shop
        namespace: stored
      spec:
        components:
        - name: card
          properties: {}
          type: card
        - name: pinned
          properties: {}
          type: pinned
        policies:
        - name: eu
          properties:
            clusters: [eu-stored]
          type: topology
        - name: us
          properties:
            clusters: [us-stored]
            namespace: stored-west
          type: topology
        - name: gone
          properties:
            clusters: [gone-stored]
          type: topology
        - name: cards
          properties:
            selector: [card]
          type: override
        - name: blue
          properties:
            keys: [blue]
          type: replication
        - name: both
          properties:
            keys: [blue, green]
          type: replication
        workflow:
          steps:
          - name: eu
            properties:
              policies: [eu, blue]
            type: deploy
          - name: us
            properties:
              policies: [us, cards, both]
            type: deploy
          - name: gone
            properties:
              policies: [gone, cards, blue]
            type: deploy
    componentDefinitions:
      card:
        apiVersion: core.oam.dev/v1beta1
        kind: ComponentDefinition
        metadata: {name: card, namespace: stored}
        spec:
          schematic:
            cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.replicaKey, data: text: context.cluster}'}
          workload: {type: autodetects.core.oam.dev}
      pinned:
        apiVersion: core.oam.dev/v1beta1
        kind: ComponentDefinition
        metadata: {name: pinned, namespace: stored}
        spec:
          schematic:
            cue: {template: 'output: {apiVersion: "v1", kind: "ConfigMap", metadata: labels: "app.oam.dev/cluster": "local"}'}
          workload: {type: autodetects.core.oam.dev}
    policyDefinitions:
      override:
        apiVersion: core.oam.dev/v1beta1
        kind: PolicyDefinition
        metadata:
          annotations: {definition.oam.dev/description: 'Changes, adds or leaves out components for a deploy step.'}
          name: override
          namespace: vela-system
        spec:
          schematic:
            cue:
              template: |
                parameter: {
                  // +usage=The changes, made in this order
                  components: [...{
                    // +usage=A pattern for the names of the components to change, where * stands for any text. If none matches, a component is added
                    name?: string
                    // +usage=Without a name, the type of the components to change; with one, their new type
                    type?: string
                    // +usage=Properties to merge in; a list replaces the one that was there
                    properties?: {...}
                    // +usage=Traits to change, add or remove
                    traits?: [...{
                      // +usage=The trait's type
                      type: string
                      // +usage=Properties to merge in
                      properties?: {...}
                      // +usage=Whether to remove the trait
                      disable: *false | bool
                    }]
                  }]
                  // +usage=Names of the only components to deliver; by default all are
                  selector?: [...string]
                }
      replication:
        apiVersion: core.oam.dev/v1beta1
        kind: PolicyDefinition
        metadata:
          annotations: {definition.oam.dev/description: 'Has a deploy step deliver several copies of a component, each with a key of its own.'}
          name: replication
          namespace: vela-system
        spec:
          schematic:
            cue:
              template: |
                parameter: {
                  // +usage=One key for each copy. The template reads it as context.replicaKey, and must put it into its objects' names
                  keys: [...string]
                  // +usage=Names of the components to copy
                  selector?: [...string]
                }
      topology:
        apiVersion: core.oam.dev/v1beta1
        kind: PolicyDefinition
        metadata:
          annotations: {definition.oam.dev/description: Names the clusters and the namespace that a deploy step delivers to.}
          name: topology
          namespace: vela-system
        spec:
          schematic:
            cue:
              template: |
                parameter: {
                  // +usage=Names of clusters; local is the control plane, and the default
                  clusters?: [...string]
                  // +usage=Labels that clusters must have, in place of names
                  clusterLabelSelector?: [string]: string
                  // +usage=Whether it is fine that no cluster has the labels
                  allowEmpty?: bool
                  // +usage=The old name of clusterLabelSelector, which needs the gate DeprecatedPolicySpec
                  clusterSelector?: [string]: string
                  // +usage=The namespace for all objects; by default each keeps its own
                  namespace?: string
                }
    workflowStepDefinitions:
      deploy:
        apiVersion: core.oam.dev/v1beta1
        kind: WorkflowStepDefinition
        metadata:
          annotations: {custom.definition.oam.dev/category: Application Delivery, definition.oam.dev/description: 'Delivers the components to the places
              that topology policies name, changed by override and replication policies.'}
          labels: {custom.definition.oam.dev/scope: Application}
          name: deploy
          namespace: vela-system
        spec:
          schematic:
            cue:
              template: |
                import "vela/builtin"

                import "vela/multicluster"

                suspend: {
                  if !parameter.auto {
                    builtin.#Suspend & {$params: message: "Resume the workflow to let step \(context.stepName) deploy"}
                  }
                }

                deploy: multicluster.#Deploy & {
                  $params: {
                    policies:                 parameter.policies
                    parallelism:              parameter.parallelism
                    ignoreTerraformComponent: parameter.ignoreTerraformComponent
                  }
                }

                parameter: {
                  // +usage=Whether to start at once; if false, the workflow is suspended first
                  auto: *true | bool
                  // +usage=Names of topology, override and replication policies: the Application's own, or Policy objects in its namespace
                  policies: [...string]
                  // +usage=How many components to deliver at a time
                  parallelism: *5 | int
                  // +usage=Whether to leave out Terraform components
                  ignoreTerraformComponent: *true | bool
                }
  status:
    succeeded: true
    workflow:
      appRevision: shop-v1
      endTime: '2026-12-30T08:41:44Z'
      finished: true
      mode: StepByStep-DAG
      startTime: '2026-12-30T08:41:44Z'
      status: succeeded
      steps:
      - {firstExecuteTime: '2026-12-30T08:41:44Z', id: wq5rt66mds, lastExecuteTime: '2026-12-30T08:41:44Z', name: eu, phase: succeeded, type: deploy}
      - {firstExecuteTime: '2026-12-30T08:41:44Z', id: mw66wv9bpk, lastExecuteTime: '2026-12-30T08:41:44Z', name: us, phase: succeeded, type: deploy}
      - {firstExecuteTime: '2026-12-30T08:41:44Z', id: zzcxhj295c, lastExecuteTime: '2026-12-30T08:41:44Z', name: gone, phase: succeeded, type: deploy}
      suspend: false
      terminated: false
- apiVersion: core.oam.dev/v1beta1
  kind: ResourceTracker
  metadata:
    creationTimestamp: '2026-12-30T08:41:45Z'
    finalizers: [resourcetracker.core.oam.dev/finalizer]
    generation: 3
    labels: {app.oam.dev/appRevision: shop-v1, app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/uid: b71cbef2-81b0-4305-9a06-b858334e7fbe}
    name: shop-v1-stored
    uid: 42739b7d-4ff9-4488-9cb1-f63fb17a7db4
  spec:
    applicationGeneration: 1
    managedResources:
    - apiVersion: v1
      cluster: eu-stored
      component: card
      fieldPath: mizzen.dev?cluster=eu-stored&replicaKey=blue
      kind: ConfigMap
      name: blue
      namespace: stored
      raw:
        apiVersion: v1
        data: {text: eu-stored}
        kind: ConfigMap
        metadata:
          annotations: {oam.dev/kubevela-version: v0.0.0-dev}
          labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: eu-stored, app.oam.dev/component: card,
            app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', workload.oam.dev/type: card}
          name: blue
          namespace: stored
    - apiVersion: v1
      component: pinned
      fieldPath: mizzen.dev?cluster=eu-stored&replicaKey=blue
      kind: ConfigMap
      name: pinned
      namespace: stored
      raw:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          annotations: {oam.dev/kubevela-version: v0.0.0-dev}
          labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: local, app.oam.dev/component: pinned,
            app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', workload.oam.dev/type: pinned}
          name: pinned
          namespace: stored
    - apiVersion: v1
      cluster: us-stored
      component: card
      fieldPath: mizzen.dev?cluster=us-stored&namespace=stored-west&replicaKey=blue
      kind: ConfigMap
      name: blue
      namespace: stored-west
      raw:
        apiVersion: v1
        data: {text: us-stored}
        kind: ConfigMap
        metadata:
          annotations: {oam.dev/kubevela-version: v0.0.0-dev}
          labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: us-stored, app.oam.dev/component: card,
            app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', workload.oam.dev/type: card}
          name: blue
          namespace: stored-west
    - apiVersion: v1
      cluster: us-stored
      component: card
      fieldPath: mizzen.dev?cluster=us-stored&namespace=stored-west&replicaKey=green
      kind: ConfigMap
      name: green
      namespace: stored-west
      raw:
        apiVersion: v1
        data: {text: us-stored}
        kind: ConfigMap
        metadata:
          annotations: {oam.dev/kubevela-version: v0.0.0-dev}
          labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: us-stored, app.oam.dev/component: card,
            app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', workload.oam.dev/type: card}
          name: green
          namespace: stored-west
    - apiVersion: v1
      cluster: gone-stored
      component: card
      fieldPath: mizzen.dev?cluster=gone-stored&replicaKey=blue
      kind: ConfigMap
      name: blue
      namespace: stored
      raw:
        apiVersion: v1
        data: {text: gone-stored}
        kind: ConfigMap
        metadata:
          annotations: {oam.dev/kubevela-version: v0.0.0-dev}
          labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: gone-stored, app.oam.dev/component: card,
            app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', workload.oam.dev/type: card}
          name: blue
          namespace: stored
    type: versioned
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations: {oam.dev/kubevela-version: v0.0.0-dev}
    creationTimestamp: '2026-12-30T08:41:45Z'
    labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: local, app.oam.dev/component: pinned,
      app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', oam.dev/render-hash: 382bfaea39884cae,
      workload.oam.dev/type: pinned}
    name: pinned
    namespace: stored
    uid: d8b58adb-de7b-46b4-b9f7-15631150f957
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1: {'f:metadata': {'f:annotations': {'f:oam.dev/kubevela-version': {}}, 'f:labels': {'f:app.oam.dev/app-revision-hash': {}, 'f:app.oam.dev/appRevision': {},
            'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {}, 'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {}, 'f:app.oam.dev/resourceType': {},
            'f:app.oam.dev/revision': {}, 'f:oam.dev/render-hash': {}, 'f:workload.oam.dev/type': {}}}}
      manager: mizzen
      operation: Apply
      time: '2026-12-30T08:41:45Z'
- apiVersion: v1
  data:
    cluster: gone-stored
    endpoint: https://127.0.0.1:37225
    objects: |
      stored/shop:
      - v1 ConfigMap stored/blue
    secretUID: 8477a778-9809-44e1-9728-b99f6cc8ad5a
  kind: ConfigMap
  metadata:
    creationTimestamp: '2026-12-30T08:41:46Z'
    generateName: abandoned-gone-stored-
    labels: {mizzen.dev/abandoned-cluster: 'true'}
    name: abandoned-gone-stored-59nht
    namespace: vela-system
    uid: cd68a731-d67e-45b1-b392-0ab36593ca98
eu-stored:
- apiVersion: v1
  data: {text: eu-stored}
  kind: ConfigMap
  metadata:
    annotations: {oam.dev/kubevela-version: v0.0.0-dev}
    creationTimestamp: '2026-12-30T08:41:45Z'
    labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: eu-stored, app.oam.dev/component: card,
      app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', oam.dev/render-hash: d2dfb275cced0739,
      workload.oam.dev/type: card}
    name: blue
    namespace: stored
    uid: 062faaec-6ac4-4d14-99d0-1f6a9c8ad44e
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1: {'f:data': {'f:text': {}}, 'f:metadata': {'f:annotations': {'f:oam.dev/kubevela-version': {}}, 'f:labels': {'f:app.oam.dev/app-revision-hash': {},
            'f:app.oam.dev/appRevision': {}, 'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {}, 'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {},
            'f:app.oam.dev/resourceType': {}, 'f:app.oam.dev/revision': {}, 'f:oam.dev/render-hash': {}, 'f:workload.oam.dev/type': {}}}}
      manager: mizzen
      operation: Apply
      time: '2026-12-30T08:41:45Z'
us-stored:
- apiVersion: v1
  data: {text: us-stored}
  kind: ConfigMap
  metadata:
    annotations: {oam.dev/kubevela-version: v0.0.0-dev}
    creationTimestamp: '2026-12-30T08:41:45Z'
    labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: us-stored, app.oam.dev/component: card,
      app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', oam.dev/render-hash: 8425eaa5917b574c,
      workload.oam.dev/type: card}
    name: blue
    namespace: stored-west
    uid: 2351f4c7-0492-418b-ab37-66daef912296
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1: {'f:data': {'f:text': {}}, 'f:metadata': {'f:annotations': {'f:oam.dev/kubevela-version': {}}, 'f:labels': {'f:app.oam.dev/app-revision-hash': {},
            'f:app.oam.dev/appRevision': {}, 'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {}, 'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {},
            'f:app.oam.dev/resourceType': {}, 'f:app.oam.dev/revision': {}, 'f:oam.dev/render-hash': {}, 'f:workload.oam.dev/type': {}}}}
      manager: mizzen
      operation: Apply
      time: '2026-12-30T08:41:45Z'
- apiVersion: v1
  data: {text: us-stored}
  kind: ConfigMap
  metadata:
    annotations: {oam.dev/kubevela-version: v0.0.0-dev}
    creationTimestamp: '2026-12-30T08:41:45Z'
    labels: {app.oam.dev/app-revision-hash: 9d3a23d202476111, app.oam.dev/appRevision: shop-v1, app.oam.dev/cluster: us-stored, app.oam.dev/component: card,
      app.oam.dev/name: shop, app.oam.dev/namespace: stored, app.oam.dev/resourceType: WORKLOAD, app.oam.dev/revision: '', oam.dev/render-hash: e5c88a172da720a8,
      workload.oam.dev/type: card}
    name: green
    namespace: stored-west
    uid: 1bae74c1-51c7-49f6-8866-566484eff831
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1: {'f:data': {'f:text': {}}, 'f:metadata': {'f:annotations': {'f:oam.dev/kubevela-version': {}}, 'f:labels': {'f:app.oam.dev/app-revision-hash': {},
            'f:app.oam.dev/appRevision': {}, 'f:app.oam.dev/cluster': {}, 'f:app.oam.dev/component': {}, 'f:app.oam.dev/name': {}, 'f:app.oam.dev/namespace': {},
            'f:app.oam.dev/resourceType': {}, 'f:app.oam.dev/revision': {}, 'f:oam.dev/render-hash': {}, 'f:workload.oam.dev/type': {}}}}
      manager: mizzen
      operation: Apply
      time: '2026-12-30T08:41:45Z'
