# A VSphereAntiAffinity and its cluster module of two VMs, as version 0.1.0 stored them.
---
apiVersion: extensions.mizzen.dev/v1alpha1
kind: VSphereAntiAffinity
metadata:
  annotations: {extensions.mizzen.dev/operator-namespace: mizzen-test}
  creationTimestamp: '2026-12-30T08:40:56Z'
  finalizers: [extensions.mizzen.dev/finalizer]
  generation: 1
  name: spread
  namespace: $NAMESPACE
  uid: 20e24961-c008-465d-a679-f737b0c5c655
spec:
  nodeGroups:
  - name: db
    nodeSelector:
      matchLabels: {pool: $NAMESPACE}
  providerRef: $NAMESPACE
status:
  conditions:
  - {lastTransitionTime: '2026-12-30T08:40:56Z', observedGeneration: 1, reason: Succeeded, status: 'True', type: ClusterModulesAvailable}
  modules:
  - {computeCluster: $COMPUTE_CLUSTER, hosts: 2, kind: NodeGroup, members: 2, moduleUUID: $MODULE, name: db}
  observedGeneration: 1
---
apiVersion: extensions.mizzen.dev/v1alpha1
kind: ExternalResource
metadata:
  annotations: {extensions.mizzen.dev/group: NodeGroup/db, extensions.mizzen.dev/operator-namespace: mizzen-test, extensions.mizzen.dev/reconcile-policy: manage}
  creationTimestamp: '2026-12-30T08:40:56Z'
  finalizers: [extensions.mizzen.dev/finalizer]
  generation: 1
  labels: {extensions.mizzen.dev/anti-affinity: 20e24961-c008-465d-a679-f737b0c5c655}
  name: spread-72918b968b5c
  namespace: $NAMESPACE
  ownerReferences:
  - {apiVersion: extensions.mizzen.dev/v1alpha1, blockOwnerDeletion: false, controller: true, kind: VSphereAntiAffinity, name: spread, uid: 20e24961-c008-465d-a679-f737b0c5c655}
  uid: 6c193a27-22a4-4713-8fa4-f02e2c151244
spec:
  parameters:
    computeCluster: $COMPUTE_CLUSTER
    members: [$FIRST_VM, $SECOND_VM]
  providerRef: $NAMESPACE
status:
  appliedHash: eba2868fd737f9c54fda7b9679c7eb95614403946f89da2d264a34439802c83d
  claim: $SERVER/$COMPUTE_CLUSTER
  conditions:
  - {lastTransitionTime: '2026-12-30T08:40:56Z', observedGeneration: 1, reason: Succeeded, status: 'True', type: Ready}
  details: {members: '2'}
  id: $MODULE
  observedHash: 68cd16a8c18d6da41e198d79b12fc6f0ce4363234cce1ac48d0b47e1f3d4f300
