# The Grafana dashboard. The chart gives it a uid and a title, lays out its panels as time series, and replaces
# RELEASE_PODS with the label matchers of the release's pods.
schemaVersion: 39
tags: [mizzen]
refresh: 1m
time: {from: now-6h, to: now}
graphTooltip: 1
templating:
  list:
    - {name: datasource, label: Data source, type: datasource, query: prometheus}
panels:
  - title: Applications by phase
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (phase) (application_phase_number{RELEASE_PODS})
        legendFormat: '{{phase}}'
  - title: Unhealthy Applications by phase
    description: Applications with an unhealthy component. In the phase runningWorkflow that is usually a rollout.
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (phase) (mizzen_applications_unhealthy{RELEASE_PODS})
        legendFormat: '{{phase}}'
  - title: Runs that end, per minute
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: 60 * sum by (phase) (rate(workflow_finished_time_seconds_count{RELEASE_PODS}[$__rate_interval]))
        legendFormat: '{{phase}}'
  - title: Releases that wait, and rollbacks that hold
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (cause) (mizzen_applications_waiting{RELEASE_PODS})
        legendFormat: '{{cause}}'
      - refId: B
        expr: sum (mizzen_applications_rolled_back{RELEASE_PODS})
        legendFormat: rolled back
  - title: Waves per hour
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: 3600 * sum by (result) (rate(mizzen_waves_total{RELEASE_PODS}[$__rate_interval]))
        legendFormat: '{{result}}'
  - title: Edits, approvals, overrides and rollbacks per hour
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: 3600 * sum by (verb) (rate(mizzen_acts_total{RELEASE_PODS}[$__rate_interval]))
        legendFormat: '{{verb}}'
  - title: Repairs per minute
    description: Objects restored after someone changed or deleted them.
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: 60 * sum (rate(mizzen_repairs_total{RELEASE_PODS}[$__rate_interval]))
        legendFormat: repairs
  - title: Reconciles of Applications
    fieldConfig: {defaults: {unit: ops, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (result) (rate(controller_runtime_reconcile_total{RELEASE_PODS, controller="application"}[$__rate_interval]))
        legendFormat: '{{result}}'
  - title: Time of a reconcile
    fieldConfig: {defaults: {unit: s, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: histogram_quantile(0.5, sum by (le) (rate(application_reconcile_time_seconds_bucket{RELEASE_PODS}[$__rate_interval])))
        legendFormat: median
      - refId: B
        expr: histogram_quantile(0.99, sum by (le) (rate(application_reconcile_time_seconds_bucket{RELEASE_PODS}[$__rate_interval])))
        legendFormat: 99th percentile
  - title: Queue and workers
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum (workqueue_depth{RELEASE_PODS, controller="application"})
        legendFormat: queued
      - refId: B
        expr: sum (controller_runtime_active_workers{RELEASE_PODS, controller="application"})
        legendFormat: under way
      - refId: C
        expr: sum (mizzen_reconciles_waiting{RELEASE_PODS})
        legendFormat: of those, waiting
      - refId: D
        expr: sum (mizzen_reconciles_awaiting_cluster{RELEASE_PODS})
        legendFormat: of those, using a member cluster
  - title: API requests by answer
    fieldConfig: {defaults: {unit: reqps, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (code) (rate(rest_client_requests_total{RELEASE_PODS}[$__rate_interval]))
        legendFormat: '{{code}}'
  - title: API latency, 99th percentile
    fieldConfig: {defaults: {unit: s, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: histogram_quantile(0.99, sum by (cluster, le) (rate(kubevela_controller_client_request_time_seconds_bucket{RELEASE_PODS}[$__rate_interval])))
        legendFormat: '{{cluster}}'
  - title: Reconcile errors
    fieldConfig: {defaults: {unit: ops, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{RELEASE_PODS}[$__rate_interval]))
        legendFormat: '{{controller}}'
  - title: Evaluations of templates
    fieldConfig: {defaults: {unit: ops, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (outcome) (rate(mizzen_evaluations_total{RELEASE_PODS}[$__rate_interval]))
        legendFormat: '{{outcome}}'
  - title: Evaluators
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum (mizzen_evaluator_processes{RELEASE_PODS})
        legendFormat: processes
      - refId: B
        expr: sum (mizzen_evaluations_waiting{RELEASE_PODS})
        legendFormat: waiting
      - refId: C
        expr: sum (mizzen_evaluations_slow{RELEASE_PODS})
        legendFormat: in the slow lane
  - title: Steps that are not done
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (step_type, phase) (workflow_step_phase_number{RELEASE_PODS, phase!~"succeeded|skipped"})
        legendFormat: '{{step_type}}: {{phase}}'
  - title: Leaders
    description: 1 while the pod holds its Lease.
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: max by (pod, name) (leader_election_master_status{RELEASE_PODS})
        legendFormat: '{{pod}}: {{name}}'
  - title: Applications by shard
    description: Empty without sharding.
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (shard) (mizzen_shard_applications{RELEASE_PODS})
        legendFormat: '{{shard}}'
      - refId: B
        expr: max (mizzen_shard_waiting_applications{RELEASE_PODS})
        legendFormat: in no live shard
  - title: Clusters that answer
    description: Empty without multicluster.metrics.enabled.
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: max by (cluster) (cluster_isconnected{RELEASE_PODS})
        legendFormat: '{{cluster}}'
  - title: CPU of the controller
    description: In cores, without the evaluator processes.
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (pod) (rate(process_cpu_seconds_total{RELEASE_PODS}[$__rate_interval]))
        legendFormat: '{{pod}}'
  - title: Memory of the controller
    description: Without the evaluator processes.
    fieldConfig: {defaults: {unit: bytes, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (pod) (process_resident_memory_bytes{RELEASE_PODS})
        legendFormat: '{{pod}}'
  - title: Goroutines
    fieldConfig: {defaults: {unit: short, min: 0}, overrides: []}
    targets:
      - refId: A
        expr: sum by (pod) (go_goroutines{RELEASE_PODS})
        legendFormat: '{{pod}}'
