# Mizzen takes the values of KubeVela's vela-core chart. docs/values.md is made from this file: `##` opens a section,
# a comment above a key says what it does, and one beside it names the flag or gate that it sets.

## The controller
# Where the built-in definitions are installed and looked up. It must exist. Empty means the release's namespace.
systemDefinitionNamespace: null # --system-definition-namespace
applicationRevisionLimit: 2 # --application-revision-limit
definitionRevisionLimit: 2 # --definition-revision-limit
concurrentReconciles: 4 # --concurrent-reconciles
controllerArgs:
  reSyncPeriod: 5m # --application-re-sync-period
  defaultAutoRevision: false # --application-default-auto-revision
  defaultApplyPolicyUpdates: null # --application-default-apply-policy-updates
  defaultApplyDataChanges: null # --application-default-apply-data-changes
  allowNamespaceGlobalPolicies: true # --allow-namespace-global-policies
  allowSkipGlobalPolicies: true # --allow-skip-global-policies
kubeClient:
  qps: 400 # --kube-api-qps
  burst: 600 # --kube-api-burst
workflow:
  enableSuspendOnFailure: false # EnableSuspendOnFailure
  enableExternalPackageForDefaultCompiler: true # --enable-external-package-for-default-compiler
  enableExternalPackageWatchForDefaultCompiler: false # --enable-external-package-watch-for-default-compiler
  enableCUEVersionCompatibility: true # --enable-cue-version-compatibility
  cueUpgradeListConcatEnabled: true # --cue-upgrade-list-concat-enabled
  cueCompatibilityCacheSize: 512 # --cue-compatibility-cache-size
  cueUpgradeErrorFieldLabelEnabled: true # --cue-upgrade-error-field-label-enabled
  cueUpgradeBoolDefaultGuardEnabled: false # --cue-upgrade-bool-default-guard-enabled
  cueUpgradeGenericDefaultGuardEnabled: false # --cue-upgrade-generic-default-guard-enabled
  cueUpgradeKeepValidatorsSingletonEnabled: false # --cue-upgrade-keepvalidators-singleton-enabled
  cueUpgradeEvalv3SelfRefGuardEnabled: false # --cue-upgrade-evalv3-selfref-guard-enabled
  http:
    maxTimeout: null # --max-workflow-http-timeout
    maxResponseBytes: null # --max-workflow-http-response-bytes
  httpDeny:
    configTemplateName: vela-core-http-deny # --workflow-http-deny-config-template-name
    # Adds the config template of that name, with which `vela config create` writes a deny list.
    installConfigTemplate: true
    defaultConfig:
      # Adds a deny list with the entries below. Metadata addresses are refused without it too.
      enabled: true
      # The name of its ConfigMap.
      name: vela-core-http-deny-default
      # Names such as `example.com` or `*.example.com`.
      denyHosts: [metadata.google.internal]
      # Addresses and networks.
      denyCIDRs: [169.254.0.0/16, "fe80::/10", "fd00:ec2::254", 100.100.100.200]
  backoff:
    maxTime:
      waitState: 60 # --max-workflow-wait-backoff-time
      failedState: 300 # --max-workflow-failed-backoff-time
  step:
    errorRetryTimes: 10 # --max-workflow-step-error-retry-times
helmCache:
  maxBytes: 268435456 # --helm-cache-max-bytes
  sweepInterval: 60s # --helm-cache-sweep-interval
  immutableTTL: 24h # --helm-cache-immutable-ttl
  mutableTTL: 5m # --helm-cache-mutable-ttl
optimize:
  cachedGvks: "" # --optimize-cached-gvks
  markWithProb: 0.1 # --optimize-mark-with-prob
  disableComponentRevision: true # --optimize-disable-component-revision
  disableApplicationRevision: false # --optimize-disable-application-revision
  enableInMemoryWorkflowContext: false # --optimize-enable-in-memory-workflow-context
  disableResourceApplyDoubleCheck: false # --optimize-disable-resource-apply-double-check
  enableResourceTrackerDeleteOnlyTrigger: true # --optimize-enable-resource-tracker-delete-only-trigger
# Flags to add, for what no value sets. They come last, and so win.
extraArgs: []
# Environment variables to add, as in a container, such as `HTTPS_PROXY`.
extraEnvs: []

## The built-in definitions and KubeVela's tools
## See docs/tools.md.
definitionRestrictions:
  # The `spec.restrictions` of each built-in definition, which say where it may be used. See docs/admission.md.
  default: {}
  # The same by the name of a definition, in place of the default.
  overrides: {}
# The built-in definitions, views and deny lists that are not installed, so that yours of that name stay, as in `TraitDefinition/scaler`.
# See docs/handover.md.
omitObjects: []
addonRegistry: https://kubevela.github.io/catalog/official # --addon-registry
# It has no effect: it belongs to the Helm hooks with which KubeVela's chart applies its definitions.
builtinDefinitions: {}

## Feature gates
## Any other key is ignored, with a warning. Set other gates in `extraArgs`.
featureGates:
  applyOnce: false # ApplyOnce
  blockPrivateHTTPAddresses: false # BlockPrivateHTTPAddresses
  disableBootstrapClusterInfo: false # DisableBootstrapClusterInfo
  disableWebhookAutoSchedule: false # DisableWebhookAutoSchedule
  disableWorkflowContextConfigMapCache: true # DisableWorkflowContextConfigMapCache
  disableWorkflowHTTP: false # DisableWorkflowHTTP
  enableApplicationScopedPolicies: false # EnableApplicationScopedPolicies
  enableApplicationStatusMetrics: false # EnableApplicationStatusMetrics
  enableCelExpressions: false # EnableCelExpressions
  # It has no effect: it chooses an evaluator of the older CUE in KubeVela.
  enableCueExpVariable: true
  enableCueValidation: false # EnableCueValidation
  enableGlobalPolicies: false # EnableGlobalPolicies
  gzipApplicationRevision: false # GzipApplicationRevision
  gzipResourceTracker: false # GzipResourceTracker
  informerCacheFilterUnnecessaryFields: true # InformerCacheFilterUnnecessaryFields
  multiStageComponentApply: true # MultiStageComponentApply
  preDispatchDryRun: true # PreDispatchDryRun
  requireCelExpressionOptIn: true # RequireCelExpressionOptIn
  restrictDefinitionNamespaces: true # RestrictDefinitionNamespaces
  sharedDefinitionStorageForApplicationRevision: true # SharedDefinitionStorageForApplicationRevision
  validateComponentWhenSharding: false # ValidateComponentWhenSharding
  validateResourcesExist: false # ValidateResourcesExist
  validateUndeclaredParameters: false # ValidateUndeclaredParameters
  zstdApplicationRevision: true # ZstdApplicationRevision
  zstdResourceTracker: true # ZstdResourceTracker

## Logs
logDebug: false # --log-debug
devLogs: false # --dev-logs
# A file to log to. Its folder becomes an `emptyDir`, so it may not be `/` or under `/dev`, `/etc`, `/proc` or `/sys`.
# A relative path is under `/tmp`.
logFilePath: "" # --log-file-path
logFileMaxSize: 1024 # --log-file-max-size

## Monitoring
## See docs/monitoring.md. The pods always serve metrics, and have `prometheus.io` annotations.
core:
  metrics:
    # Adds a Service for port 8080, and a second one for the shards beside the master. The values below need it.
    enabled: false
    serviceMonitor:
      # Adds a ServiceMonitor. It needs the Prometheus Operator's CRDs.
      enabled: false
      # Labels for it, such as those that your Prometheus selects by.
      additionalLabels: {}
    prometheusRule:
      # Adds a PrometheusRule with the alerts. It needs the same CRDs.
      enabled: false
      # Labels for it, such as those that your Prometheus selects by.
      additionalLabels: {}
      # Labels for each alert, to route it by.
      alertLabels: {}
      # The names of alerts to leave out.
      disabledAlerts: []
    dashboard:
      # Adds a ConfigMap with the Grafana dashboard, labelled `grafana_dashboard: "1"`.
      enabled: false
      # Its namespace. Empty means the release's.
      namespace: ""
      # Labels for it.
      additionalLabels: {}
      # Annotations for it, such as one that names a folder in Grafana.
      annotations: {}

## The pods
# Replaces `mizzen` in the objects' names and labels.
nameOverride: ""
# Replaces the full name, with which the objects' names begin.
fullnameOverride: ""
# One replica leads, and the others stand by. With shards, these are the master's.
replicaCount: 2
podDisruptionBudget:
  # A drain takes one replica of the master, and one other shard, at a time.
  enabled: true
# The image is `imageRegistry/repository:tag`. None is published: build one, push it, and name it here.
imageRegistry: ""
image:
  # The image's name.
  repository: mizzen-core
  # Empty means the chart's `appVersion`.
  tag: ""
  # As in a pod.
  pullPolicy: IfNotPresent
# As in a pod.
imagePullSecrets: []
# As in a pod. docs/performance.md says how much to give.
resources:
  limits:
    cpu: 500m
    memory: 1Gi
  requests:
    cpu: 100m
    memory: 256Mi
healthCheck:
  # The port of both probes.
  port: 9440 # --health-addr
# The probe of `/readyz`.
readinessProbe:
  initialDelaySeconds: 30
  periodSeconds: 5
  timeoutSeconds: 1
  successThreshold: 1
  failureThreshold: 3
# The probe of `/healthz`.
livenessProbe:
  initialDelaySeconds: 90
  periodSeconds: 5
  timeoutSeconds: 1
  successThreshold: 1
  failureThreshold: 3
# Merged over settings that meet the `restricted` Pod Security level.
podSecurityContext: {}
# The same for the container, whose root file system is read-only.
securityContext: {}
# As in a pod.
nodeSelector: {}
# As in a pod.
tolerations: []
# As in a pod. Empty means that replicas prefer different nodes.
affinity: {}

## Rights
## See docs/security.md.
serviceAccount:
  # With `false`, `name` is required.
  create: true
  # Annotations for the account.
  annotations: {}
  # Empty means the full name.
  name: null
rbac:
  # Binds the account to the roles that docs/security.md lists or, without `leastPrivilege.enabled`, to `cluster-admin`.
  # With `false`, grant the rights yourself.
  create: true
leastPrivilege:
  # Does all work for an Application as its author, and adds webhooks for Workflows and Policies. With `false`, and without
  # `authentication.enabled`, whoever may write an Application is a cluster administrator.
  enabled: true # --least-privilege
  # The service account, in its own namespace, of an Application whose author admission has not sealed. Empty means
  # that such an Application starts no run. It is required if the webhooks are off.
  unsealedServiceAccount: "" # --unsealed-service-account
  # The `apiGroups` and `resources` that the controller may list and watch in every namespace. A kind that you leave out
  # is read as the author at each resync, so its health and repair lag.
  watch:
    - apiGroups: ["*"]
      resources: ["*"]
# The servers that templates, steps and charts may reach: `example.com`, `*.example.com:8443`, `10.1.0.0/16`, or `*` for all.
# Empty means none with `leastPrivilege.enabled`, and otherwise all.
allowedHosts: ["*"] # --allowed-hosts

## Webhooks
## docs/admission.md describes the checks, and the three ways to a certificate. Least privilege takes the place of `authentication`.
## That and `authorization` protect nothing unless the webhooks are on with `failurePolicy: Fail`, and `helm install` warns if they are not.
admissionWebhooks:
  # Adds the Service and both webhook configurations, and sets `--use-webhook`.
  enabled: true
  # Of each webhook.
  failurePolicy: Fail
  certificate:
    # A TLS Secret of your own to mount. Empty means that Mizzen makes and rotates a certificate.
    secretName: ""
    # Where a Secret is mounted.
    mountPath: /etc/k8s-webhook-certs # --webhook-cert-dir
  certManager:
    # Adds cert-manager's Issuers and Certificates, and mounts the result.
    enabled: false
    # Of those Certificates.
    revisionHistoryLimit: 3
  # It has no effect: Applications are served in one version, so there is nothing to convert.
  appConversion:
    enabled: false
  patch:
    # With `false`, Mizzen makes no certificate, and mounts the Secret `<full name>-admission`. No Job runs either way.
    enabled: true
    # It has no effect: it belongs to KubeVela's certificate Job, which is a Helm hook.
    image:
      repository: oamdev/kube-webhook-certgen
      tag: v2.4.1
      pullPolicy: IfNotPresent
    # It has no effect: it belongs to that Job.
    nodeSelector: {}
    # It has no effect: it belongs to that Job.
    affinity: {}
    # It has no effect: it belongs to that Job.
    tolerations: []
# The `timeoutSeconds` of each webhook.
admissionWebhookTimeout: 10
webhookService:
  # The Service's type.
  type: ClusterIP
  # The Service's port. The pod listens on the same, and gets the sysctl for that if it is below 1024.
  port: 9443 # --webhook-port
authentication:
  enabled: false # AuthenticateApplication
  withUser: true # --authentication-with-user
  defaultUser: kubevela:vela-core # --authentication-default-user
  groupPattern: kubevela:* # --authentication-group-pattern
authorization:
  definitionValidationEnabled: false # ValidateDefinitionPermissions

## Member clusters
## See docs/clusters.md.
multicluster:
  # Deliver to the member clusters that have a Secret in `systemDefinitionNamespace`, or in the namespace of KubeVela's cluster gateway.
  enabled: true # --enable-cluster-gateway
  # The namespace of a cluster gateway that another release has installed. The controller finds it by itself; this grants the right
  # to the Secrets there, which it lacks if `externalResources.secretNamespaces` leaves that namespace out.
  gatewayNamespace: ""
  metrics:
    enabled: false # --enable-cluster-metrics
  clusterGateway:
    # Installs KubeVela's cluster gateway, through which its tools reach members. Mizzen itself needs none.
    enabled: false
    # It has no effect: members are reached without the gateway. To go through it, put `--cluster-gateway-url` in `extraArgs`.
    direct: true
    # Of its Deployment.
    replicaCount: 1
    # Of its Service.
    port: 9443
    # Its image, under `imageRegistry`.
    image:
      repository: oamdev/cluster-gateway
      tag: v1.9.2
      pullPolicy: IfNotPresent
    # As in a pod.
    resources:
      limits:
        cpu: 500m
        memory: 200Mi
      requests:
        cpu: 50m
        memory: 20Mi
    secureTLS:
      # Mizzen makes and renews its certificate. With `false` the gateway makes one, which the API server does not verify.
      # To change this to `false`, first upgrade once without the gateway.
      enabled: true
      # Where the certificate is mounted.
      certPath: /etc/k8s-cluster-gateway-certs
      certManager:
        # Leaves the certificate to cert-manager.
        enabled: false
    serviceMonitor:
      # Adds a ServiceMonitor for it.
      enabled: false
      # Labels for that.
      additionalLabels: {}

## Shards
## docs/sharding.md says how Applications are assigned and moved.
sharding:
  # How many shards run, the master included. More than one turns sharding on.
  shards: 1 # --enable-sharding
  # Turns sharding on in any case, for shards that you run yourself.
  enabled: false # --enable-sharding
  # The only shards that get Applications, as in `shard-1,shard-2`. Leave `master` out to keep it free of them. Empty means all.
  schedulableShards: "" # --schedulable-shards

## Lifecycle hooks
## See docs/hooks.md.
runtimeExtensions:
  warmup: each # --extension-warmup
  warmupInterval: 2s # --extension-warmup-interval
  warmupTimeout: 1m # --extension-warmup-timeout
  discoveryPeriod: 5m # --extension-discovery-period

## Operators on demand
## See docs/operators.md.
operators:
  concurrentReconciles: 4 # --operator-concurrent-reconciles
  requiredWorkers: 2 # --operator-required-workers
  syncTimeout: 2m # --operator-sync-timeout
  stateWorkers: 4 # --state-sync-workers
  stateInterval: 10s # --state-sync-interval

## External resources
## See docs/external-resources.md.
externalResources:
  concurrentReconciles: 8 # --external-concurrent-reconciles
  resyncPeriod: 1h # --external-resync-period
  rateLimit:
    enabled: false # --external-rate-limit
    qps: 0.2 # --external-rate-limit-qps
    burst: 20 # --external-rate-limit-burst
  # The namespaces in which the controller may use Secrets for these, for hooks and for saved state. `*` means all.
  secretNamespaces: ["*"]
  azure:
    # Labels the master's pods for Azure's workload identity webhook.
    workloadIdentity: false
  vsphere:
    concurrentReconciles: 4 # --vsphere-concurrent-reconciles
    resyncPeriod: 5m # --vsphere-resync-period

## Helm's test hook
# It has no effect: it names the images of KubeVela's `helm test` hook.
test:
  app:
    repository: oamdev/hello-world
    tag: v1
  k8s:
    repository: oamdev/alpine-k8s
    tag: 1.18.2
