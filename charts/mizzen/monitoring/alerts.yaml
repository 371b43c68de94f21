# The rules of the chart's PrometheusRule. docs/monitoring.md says what to do about each.
# The chart replaces RELEASE_PODS and MASTER_PODS with the label matchers of those pods, ANY_JOB with that of their
# jobs alone, for series that bring a namespace of their own, and RELEASE_NAMESPACE with its name.
- alert: MizzenDown
  expr: absent(up{MASTER_PODS} == 1)
  for: 5m
  labels: {severity: critical, namespace: "RELEASE_NAMESPACE"}
  annotations:
    summary: No pod of Mizzen's master answers.
    description: >-
      Its Applications are neither delivered nor repaired, and its webhooks refuse edits.
      Run `kubectl -n RELEASE_NAMESPACE describe pods`: a failed start gives its cause as the last state's message.
- alert: MizzenNoLeader
  expr: max by (namespace, name) (leader_election_master_status{RELEASE_PODS}) == 0
  for: 5m
  labels: {severity: critical}
  annotations:
    summary: Mizzen runs, but none of its pods holds the Lease {{ $labels.name }}.
    description: >-
      Nothing of that shard is delivered or repaired by Mizzen.
      Run `kubectl -n RELEASE_NAMESPACE get lease {{ $labels.name }}` to see whether a vela-core holds it, and look for errors about it in the log.
- alert: MizzenRestarting
  expr: max by (namespace, pod) (changes(process_start_time_seconds{RELEASE_PODS}[30m])) > 2
  labels: {severity: warning}
  annotations:
    summary: Pod {{ $labels.pod }} has restarted {{ $value }} times in 30 minutes.
    description: >-
      Run `kubectl -n RELEASE_NAMESPACE describe pod {{ $labels.pod }}`. OOMKilled asks for more memory, and "leader election lost" points to the API server.
- alert: MizzenAPIRequestsFailing
  expr: >-
    sum by (namespace, host) (rate(rest_client_requests_total{RELEASE_PODS, code=~"401|429|5..|<error>"}[5m]))
    / sum by (namespace, host) (rate(rest_client_requests_total{RELEASE_PODS}[5m])) > 0.1
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: '{{ $value | humanizePercentage }} of the requests to the API server {{ $labels.host }} fail.'
    description: Work is delayed, and goes on by itself afterwards. Check that server, its admission webhooks, and Mizzen's credentials for it.
- alert: MizzenReconcilesFailing
  expr: >-
    sum by (namespace, controller) (rate(controller_runtime_reconcile_errors_total{RELEASE_PODS}[10m]))
    / sum by (namespace, controller) (rate(controller_runtime_reconcile_total{RELEASE_PODS}[10m])) > 0.25
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $value | humanizePercentage }} of the reconciles of the controller {{ $labels.controller }} end in an error.'
    description: The leader's log lines "Reconciler error" name the objects and the cause.
- alert: MizzenBacklog
  expr: sum by (namespace, pod) (workqueue_depth{RELEASE_PODS, controller="application"}) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: Applications have been waiting for a worker of {{ $labels.pod }} for 15 minutes.
    description: Releases and repairs are late. If the API server is quick, raise the CPU limit, concurrentReconciles or kubeClient.qps, or add shards.
- alert: MizzenTemplatesSlow
  expr: max by (namespace, pod) (mizzen_evaluations_slow{RELEASE_PODS}) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: The slow lane of {{ $labels.pod }} has been busy for 15 minutes.
    description: A template takes over a second of CPU. Run `mizzen list -A` to find the Applications that wait for it or have passed a limit, and fix its definition.
- alert: MizzenApplicationsFailed
  expr: >-
    sum by (namespace, phase) (application_phase_number{RELEASE_PODS, phase=~"workflowFailed|starting|rendering|generatingPolicy"})
    - sum by (namespace, phase) (mizzen_applications_waiting{RELEASE_PODS}) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $value }} Applications are in the phase {{ $labels.phase }}.'
    description: Their newest spec is not delivered. Run `mizzen list -A` for the causes, then correct the spec, restart the workflow or roll back.
# Components are unhealthy during every rollout and deletion, which MizzenApplicationsStuck covers. They are so in the phase
# running only under a policy that manages health itself.
- alert: MizzenApplicationsUnhealthy
  expr: sum by (namespace) (mizzen_applications_unhealthy{RELEASE_PODS, phase!~"running|runningWorkflow|deleting"}) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $value }} Applications are unhealthy.'
    description: >-
      A delivered object does not work. Its Application may also wait for an approval, or have a run that failed.
      Run `mizzen list -A`, and `mizzen status` for the object and the cause.
- alert: MizzenApplicationsStuck
  expr: >-
    sum by (namespace, phase) (application_phase_number{RELEASE_PODS, phase=~"runningWorkflow|deleting"})
    - sum by (namespace, phase) (mizzen_applications_waiting{RELEASE_PODS}) > 0
  for: 1h
  labels: {severity: warning}
  annotations:
    summary: For an hour there has always been an Application in the phase {{ $labels.phase }}.
    description: Run `mizzen list -A` to see what each waits for, such as a pod that cannot start or an object with a finalizer.
- alert: MizzenApplicationsHindered
  expr: sum by (namespace, cause) (mizzen_applications_hindered{RELEASE_PODS}) > 0
  for: 30m
  labels: {severity: warning}
  annotations:
    summary: '{{ $value }} Applications have a problem that their phase does not show: {{ $labels.cause }}.'
    description: >-
      A step has failed and suspended its run, an old object cannot be removed or waits for `mizzen confirm`, a repair fails,
      a DeliveryWindow is invalid, or waves have gone on without a cluster. Run `mizzen list -A`, and `mizzen status` for the cause.
- alert: MizzenRollbackHolds
  expr: sum by (namespace) (mizzen_applications_rolled_back{RELEASE_PODS}) > 0
  for: 1h
  labels: {severity: warning}
  annotations:
    summary: For an hour there has been an Application whose spec is not what runs, because of a rollback.
    description: A restart of its workflow would release the bad revision again. Run `mizzen list -A`, and correct or revert the spec.
- alert: MizzenWindowOverridden
  expr: sum by (namespace) (increase(mizzen_acts_total{RELEASE_PODS, verb="Overrode"}[15m])) > 0
  labels: {severity: info}
  annotations:
    summary: Someone has overridden a DeliveryWindow.
    description: Run `kubectl get events -A --field-selector reason=Overrode` for who, and why.
- alert: MizzenRepairsRepeating
  expr: sum by (namespace) (increase(mizzen_repairs_total{RELEASE_PODS}[15m])) > 0
  for: 1h
  labels: {severity: warning}
  annotations:
    summary: Something has kept changing delivered objects for an hour, and Mizzen keeps changing them back.
    description: >-
      Run `kubectl get events -A --field-selector reason=Repaired` for the objects and fields.
      Stop the other writer, or leave those fields to it with an apply-once policy.
- alert: MizzenShardDown
  expr: max by (namespace, shard) (mizzen_shard_live{RELEASE_PODS}) == 0
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: Shard {{ $labels.shard }} does not renew its Lease.
    description: The other shards carry its Applications, unless those are pinned. Fix its pod or, if it was removed on purpose, delete its Lease.
- alert: MizzenApplicationsWithoutShard
  expr: max by (namespace) (mizzen_shard_waiting_applications{RELEASE_PODS}) > 0
  for: 10m
  labels: {severity: critical}
  annotations:
    summary: '{{ $value }} Applications are in no live shard.'
    description: >-
      They are neither delivered nor repaired. Run `kubectl get events -A --field-selector reason=Stranded`,
      then start their shard, or change their shard label.
- alert: MizzenClusterUnreachable
  expr: max by (namespace, cluster) (cluster_isconnected{RELEASE_PODS}) == 0
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: Cluster {{ $labels.cluster }} does not answer.
    description: Releases and deletions that involve it wait. Run `mizzen cluster list` for the cause, then fix the network or the credentials in its Secret.
- alert: MizzenExtensionDown
  expr: min by (namespace, extension) (mizzen_extension_discovered{RELEASE_PODS}) == 0
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: The discovery of the runtime extension {{ $labels.extension }} fails.
    description: Releases of the Applications that it selects may wait. Run `kubectl describe runtimeextension {{ $labels.extension }}` for the cause.
- alert: MizzenExternalResourceFailing
  expr: max by (namespace, name) (mizzen_external_resource_ready{ANY_JOB, severity=~"Warning|Error"}) == 0
  for: 30m
  labels: {severity: warning}
  annotations:
    summary: The ExternalResource {{ $labels.namespace }}/{{ $labels.name }} is failing.
    description: Run `kubectl -n {{ $labels.namespace }} describe externalresource {{ $labels.name }}` for the reason.
