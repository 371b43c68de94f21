{{/*
Flags by name, as JSON. Values stay data until they are quoted in "mizzen.args", so no text of
the user's can add a flag or break the manifest.
*/}}
{{- define "mizzen.flags" -}}
{{- $v := .Values }}
{{- $flags := dict
  "enable-leader-election" true
  "leader-election-namespace" .Release.Namespace
  "system-definition-namespace" (include "mizzen.definitionNamespace" .)
  "health-addr" (printf ":%d" (int $v.healthCheck.port))
  "metrics-addr" (printf ":%s" (include "mizzen.metricsPort" .))
  "application-revision-limit" $v.applicationRevisionLimit
  "definition-revision-limit" $v.definitionRevisionLimit
  "concurrent-reconciles" $v.concurrentReconciles
  "application-re-sync-period" $v.controllerArgs.reSyncPeriod
  "application-default-auto-revision" $v.controllerArgs.defaultAutoRevision
  "application-default-apply-policy-updates" $v.controllerArgs.defaultApplyPolicyUpdates
  "application-default-apply-data-changes" $v.controllerArgs.defaultApplyDataChanges
  "allow-namespace-global-policies" $v.controllerArgs.allowNamespaceGlobalPolicies
  "allow-skip-global-policies" $v.controllerArgs.allowSkipGlobalPolicies
  "kube-api-qps" $v.kubeClient.qps
  "kube-api-burst" $v.kubeClient.burst
  "max-workflow-wait-backoff-time" $v.workflow.backoff.maxTime.waitState
  "max-workflow-failed-backoff-time" $v.workflow.backoff.maxTime.failedState
  "max-workflow-step-error-retry-times" $v.workflow.step.errorRetryTimes
  "enable-external-package-for-default-compiler" $v.workflow.enableExternalPackageForDefaultCompiler
  "enable-external-package-watch-for-default-compiler" $v.workflow.enableExternalPackageWatchForDefaultCompiler
  "enable-cue-version-compatibility" $v.workflow.enableCUEVersionCompatibility
  "cue-upgrade-list-concat-enabled" $v.workflow.cueUpgradeListConcatEnabled
  "max-workflow-http-timeout" ($v.workflow.http).maxTimeout
  "max-workflow-http-response-bytes" ($v.workflow.http).maxResponseBytes
  "helm-cache-max-bytes" ($v.helmCache).maxBytes
  "helm-cache-sweep-interval" ($v.helmCache).sweepInterval
  "helm-cache-immutable-ttl" ($v.helmCache).immutableTTL
  "helm-cache-mutable-ttl" ($v.helmCache).mutableTTL
  "addon-registry" $v.addonRegistry
  "optimize-disable-component-revision" $v.optimize.disableComponentRevision
  "optimize-disable-application-revision" $v.optimize.disableApplicationRevision
  "optimize-enable-in-memory-workflow-context" $v.optimize.enableInMemoryWorkflowContext
  "log-debug" $v.logDebug
  "dev-logs" $v.devLogs
}}
{{- /* These flags have no effect and warn when given, so they are passed only when changed. */}}
{{- range $inert := list
  (list "cue-compatibility-cache-size" $v.workflow.cueCompatibilityCacheSize 512)
  (list "cue-upgrade-error-field-label-enabled" $v.workflow.cueUpgradeErrorFieldLabelEnabled true)
  (list "cue-upgrade-bool-default-guard-enabled" $v.workflow.cueUpgradeBoolDefaultGuardEnabled false)
  (list "cue-upgrade-generic-default-guard-enabled" $v.workflow.cueUpgradeGenericDefaultGuardEnabled false)
  (list "cue-upgrade-keepvalidators-singleton-enabled" $v.workflow.cueUpgradeKeepValidatorsSingletonEnabled false)
  (list "cue-upgrade-evalv3-selfref-guard-enabled" $v.workflow.cueUpgradeEvalv3SelfRefGuardEnabled false)
  (list "optimize-cached-gvks" $v.optimize.cachedGvks "")
  (list "optimize-mark-with-prob" $v.optimize.markWithProb 0.1)
  (list "optimize-disable-resource-apply-double-check" $v.optimize.disableResourceApplyDoubleCheck false)
  (list "optimize-enable-resource-tracker-delete-only-trigger" $v.optimize.enableResourceTrackerDeleteOnlyTrigger true)
}}
{{- if ne (index $inert 1 | toString) (last $inert | toString) }}
{{- $_ := set $flags (first $inert) (index $inert 1) }}
{{- end }}
{{- end }}
{{- if $v.logFilePath }}
{{- $flags = merge $flags (dict "log-file-path" $v.logFilePath "log-file-max-size" $v.logFileMaxSize) }}
{{- end }}
{{- if $v.admissionWebhooks.enabled }}
{{- $flags = merge $flags (include "mizzen.webhookFlags" . | fromJson) }}
{{- end }}
{{- if $v.multicluster.enabled }}
{{- $flags = merge $flags (dict "enable-cluster-gateway" true "enable-cluster-metrics" $v.multicluster.metrics.enabled) }}
{{- end }}
{{- if eq (include "mizzen.gatewayCertificate" .) "own" }}
{{- $_ := set $flags "cluster-gateway-tls-secret" (printf "%s/%s" .Release.Namespace (include "mizzen.gatewaySecret" .)) }}
{{- $_ = set $flags "cluster-gateway-service" (printf "%s/%s" .Release.Namespace (include "mizzen.gatewayName" .)) }}
{{- end }}
{{- if or $v.sharding.enabled (gt (include "mizzen.shardCount" . | int) 1) }}
{{- $flags = merge $flags (dict "enable-sharding" true "schedulable-shards" $v.sharding.schedulableShards) }}
{{- end }}
{{- if $v.authentication.enabled }}
{{- $flags = merge $flags (dict
  "authentication-with-user" $v.authentication.withUser
  "authentication-default-user" $v.authentication.defaultUser
  "authentication-group-pattern" $v.authentication.groupPattern
) }}
{{- end }}
{{- $external := $v.externalResources | default dict }}
{{- $flags = merge $flags (dict
  "operator-namespace" .Release.Namespace
  "extension-warmup" ($v.runtimeExtensions).warmup
  "extension-warmup-interval" ($v.runtimeExtensions).warmupInterval
  "extension-warmup-timeout" ($v.runtimeExtensions).warmupTimeout
  "extension-discovery-period" ($v.runtimeExtensions).discoveryPeriod
  "operator-concurrent-reconciles" ($v.operators).concurrentReconciles
  "operator-required-workers" ($v.operators).requiredWorkers
  "operator-sync-timeout" ($v.operators).syncTimeout
  "state-sync-workers" ($v.operators).stateWorkers
  "state-sync-interval" ($v.operators).stateInterval
  "external-concurrent-reconciles" $external.concurrentReconciles
  "external-resync-period" $external.resyncPeriod
  "vsphere-concurrent-reconciles" ($external.vsphere).concurrentReconciles
  "vsphere-resync-period" ($external.vsphere).resyncPeriod
) }}
{{- if ($external.rateLimit).enabled }}
{{- $flags = merge $flags (dict "external-rate-limit" true "external-rate-limit-qps" $external.rateLimit.qps "external-rate-limit-burst" $external.rateLimit.burst) }}
{{- end }}
{{- $_ := set $flags "allowed-hosts" (include "mizzen.listOr" (list $v.allowedHosts (list "*")) | fromJsonArray | join ",") }}
{{- $_ = set $flags "identity-key-secret" (printf "%s/%s" .Release.Namespace (include "mizzen.partName" (list . "identity-key"))) }}
{{- $_ = set $flags "least-privilege" (include "mizzen.leastPrivilege" . | empty | not) }}
{{- if include "mizzen.leastPrivilege" . }}
{{- $_ = set $flags "unsealed-service-account" ($v.leastPrivilege).unsealedServiceAccount }}
{{- end }}
{{- toJson $flags }}
{{- end }}

{{/* The keys of featureGates that name a gate. Any other is skipped, because a gate that does not exist stops start-up if it is on. */}}
{{- define "mizzen.gateKeys" -}}
applyOnce blockPrivateHTTPAddresses disableBootstrapClusterInfo disableWebhookAutoSchedule disableWorkflowContextConfigMapCache
disableWorkflowHTTP enableApplicationScopedPolicies enableApplicationStatusMetrics enableCelExpressions enableCueValidation
enableGlobalPolicies gzipApplicationRevision gzipResourceTracker informerCacheFilterUnnecessaryFields multiStageComponentApply
preDispatchDryRun requireCelExpressionOptIn restrictDefinitionNamespaces sharedDefinitionStorageForApplicationRevision
validateComponentWhenSharding validateResourcesExist validateUndeclaredParameters zstdApplicationRevision zstdResourceTracker
{{- end }}

{{/* Feature gates by name, as JSON. */}}
{{- define "mizzen.gates" -}}
{{- $gates := dict }}
{{- range $key := regexSplit "\\s+" (include "mizzen.gateKeys" .) -1 }}
{{- $_ := set $gates (title $key) (get $.Values.featureGates $key) }}
{{- end }}
{{- /* Like the flags above, this one has no effect and warns when given. */}}
{{- if .Values.featureGates.disableWorkflowContextConfigMapCache }}
{{- $_ := unset $gates "DisableWorkflowContextConfigMapCache" }}
{{- end }}
{{- $_ := set $gates "EnableSuspendOnFailure" .Values.workflow.enableSuspendOnFailure }}
{{- $_ = set $gates "AuthenticateApplication" .Values.authentication.enabled }}
{{- $_ = set $gates "ValidateDefinitionPermissions" .Values.authorization.definitionValidationEnabled }}
{{- toJson $gates }}
{{- end }}

{{/* The container's arguments. An empty or null value leaves its flag at the binary's default. */}}
{{- define "mizzen.args" -}}
{{- $args := list }}
{{- range $name, $value := include "mizzen.flags" . | fromJson }}
{{- /* toJson, because Helm would print a million as 1e+06. */}}
{{- if not (has $value (list nil "")) }}
{{- $args = append $args (printf "--%s=%s" $name (ternary $value (toJson $value) (kindIs "string" $value))) }}
{{- end }}
{{- end }}
{{- /* Here an empty value counts: it turns the deny lists off. */}}
{{- $args = append $args (printf "--workflow-http-deny-config-template-name=%s" (include "mizzen.denyListType" .)) }}
{{- range $name, $on := include "mizzen.gates" . | fromJson }}
{{- if kindIs "bool" $on }}
{{- $args = append $args (printf "--feature-gates=%s=%t" $name $on) }}
{{- end }}
{{- end }}
{{- concat $args (.Values.extraArgs | default list) | toYaml }}
{{- end }}
