package chart_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/options"
	"mizzen.dev/mizzen/test/testenv"
)

// change is one value set to something other than its default, beside any that it depends on.
type change struct {
	path, value string
	given       settings
}

func set(path, value string) change { return change{path: path, value: value} }

func (c change) with(path, value string) change {
	c.given = settings{path: value}
	return c
}

func (c change) String() string { return c.path + "=" + c.value }

func (c change) applied() settings {
	changed := settings{}
	maps.Copy(changed, c.given)
	changed[c.path] = c.value
	return changed
}

func (c change) beforeAndAfter(t *testing.T) (before, after rendered) {
	t.Helper()
	return render(t, c.given), render(t, c.applied())
}

func gate(key, value, arg string) flagCase {
	return flagCase{set("featureGates."+key, value), "--feature-gates=" + arg}
}

// flagCase gives all the arguments, separated by spaces, that a change adds.
type flagCase struct {
	change
	adds string
}

var flagCases = []flagCase{
	{set("systemDefinitionNamespace", "definitions"), "--system-definition-namespace=definitions"},
	{set("leastPrivilege.enabled", "false"), "--least-privilege=false"},
	{set("leastPrivilege.unsealedServiceAccount", "deployer"), "--unsealed-service-account=deployer"},
	{set("allowedHosts", `[a.test, "*.b.test:8443"]`), "--allowed-hosts=a.test,*.b.test:8443"},
	{set("applicationRevisionLimit", "0"), "--application-revision-limit=0"},
	{set("definitionRevisionLimit", "7"), "--definition-revision-limit=7"},
	{set("concurrentReconciles", "16"), "--concurrent-reconciles=16"},
	{set("controllerArgs.reSyncPeriod", "1h30m"), "--application-re-sync-period=1h30m"},
	{set("controllerArgs.defaultAutoRevision", "true"), "--application-default-auto-revision=true"},
	{set("controllerArgs.defaultApplyPolicyUpdates", "false"), "--application-default-apply-policy-updates=false"},
	{set("controllerArgs.defaultApplyDataChanges", "true"), "--application-default-apply-data-changes=true"},
	{set("controllerArgs.allowNamespaceGlobalPolicies", "false"), "--allow-namespace-global-policies=false"},
	{set("controllerArgs.allowSkipGlobalPolicies", "false"), "--allow-skip-global-policies=false"},
	{set("helmCache.maxBytes", "1000000000"), "--helm-cache-max-bytes=1000000000"},
	{set("helmCache.sweepInterval", "5m"), "--helm-cache-sweep-interval=5m"},
	{set("helmCache.immutableTTL", "1h"), "--helm-cache-immutable-ttl=1h"},
	{set("helmCache.mutableTTL", "1h"), "--helm-cache-mutable-ttl=1h"},
	{set("addonRegistry", "https://addons.test"), "--addon-registry=https://addons.test"},
	{set("kubeClient.qps", "12.5"), "--kube-api-qps=12.5"},
	{set("kubeClient.burst", "2000000"), "--kube-api-burst=2000000"},
	{set("healthCheck.port", "9000"), "--health-addr=:9000"},
	{set("webhookService.port", "8443"), "--webhook-port=8443"},
	{set("admissionWebhooks.certificate.mountPath", "/certs").with(certManager, "true"), "--webhook-cert-dir=/certs"},
	{set("extraArgs", "[--logging-format=json]"), "--logging-format=json"},

	{set("logDebug", "true"), "--log-debug=true"},
	{set("devLogs", "true"), "--dev-logs=true"},
	{set("logFilePath", "/var/log/core.log"), "--log-file-max-size=1024 --log-file-path=/var/log/core.log"},
	{set("logFileMaxSize", "5").with("logFilePath", "core.log"), "--log-file-max-size=5"},

	{set("workflow.enableSuspendOnFailure", "true"), "--feature-gates=EnableSuspendOnFailure=true"},
	{set("workflow.enableExternalPackageForDefaultCompiler", "false"), "--enable-external-package-for-default-compiler=false"},
	{set("workflow.enableExternalPackageWatchForDefaultCompiler", "true"), "--enable-external-package-watch-for-default-compiler=true"},
	{set("workflow.enableCUEVersionCompatibility", "false"), "--enable-cue-version-compatibility=false"},
	{set("workflow.cueCompatibilityCacheSize", "0"), "--cue-compatibility-cache-size=0"},
	{set("workflow.cueUpgradeListConcatEnabled", "false"), "--cue-upgrade-list-concat-enabled=false"},
	{set("workflow.cueUpgradeErrorFieldLabelEnabled", "false"), "--cue-upgrade-error-field-label-enabled=false"},
	{set("workflow.cueUpgradeBoolDefaultGuardEnabled", "true"), "--cue-upgrade-bool-default-guard-enabled=true"},
	{set("workflow.cueUpgradeGenericDefaultGuardEnabled", "true"), "--cue-upgrade-generic-default-guard-enabled=true"},
	{set("workflow.cueUpgradeKeepValidatorsSingletonEnabled", "true"), "--cue-upgrade-keepvalidators-singleton-enabled=true"},
	{set("workflow.cueUpgradeEvalv3SelfRefGuardEnabled", "true"), "--cue-upgrade-evalv3-selfref-guard-enabled=true"},
	{set("workflow.http.maxTimeout", "60s"), "--max-workflow-http-timeout=60s"},
	{set("workflow.http.maxResponseBytes", "1048576"), "--max-workflow-http-response-bytes=1048576"},
	{set("workflow.httpDeny.configTemplateName", "ours"), "--workflow-http-deny-config-template-name=ours"},
	{set("workflow.httpDeny.configTemplateName", `""`), "--workflow-http-deny-config-template-name="},
	{set("workflow.backoff.maxTime.waitState", "5"), "--max-workflow-wait-backoff-time=5"},
	{set("workflow.backoff.maxTime.failedState", "6"), "--max-workflow-failed-backoff-time=6"},
	{set("workflow.step.errorRetryTimes", "0"), "--max-workflow-step-error-retry-times=0"},

	{set("optimize.cachedGvks", "Deployment.v1.apps"), "--optimize-cached-gvks=Deployment.v1.apps"},
	{set("optimize.markWithProb", "0"), "--optimize-mark-with-prob=0"},
	{set("optimize.disableComponentRevision", "false"), "--optimize-disable-component-revision=false"},
	{set("optimize.disableApplicationRevision", "true"), "--optimize-disable-application-revision=true"},
	{set("optimize.enableInMemoryWorkflowContext", "true"), "--optimize-enable-in-memory-workflow-context=true"},
	{set("optimize.disableResourceApplyDoubleCheck", "true"), "--optimize-disable-resource-apply-double-check=true"},
	{set("optimize.enableResourceTrackerDeleteOnlyTrigger", "false"), "--optimize-enable-resource-tracker-delete-only-trigger=false"},

	{set("multicluster.enabled", "true").with("multicluster.enabled", "false"), "--enable-cluster-gateway=true --enable-cluster-metrics=false"},
	{set("multicluster.metrics.enabled", "true"), "--enable-cluster-metrics=true"},
	{set("sharding.shards", "3"), "--enable-sharding=true"},
	{set("sharding.enabled", "true"), "--enable-sharding=true"},
	{set("sharding.schedulableShards", "a,b").with("sharding.enabled", "true"), "--schedulable-shards=a,b"},
	{set("authentication.enabled", "true"), "--authentication-default-user=kubevela:vela-core --authentication-group-pattern=kubevela:* " +
		"--authentication-with-user=true --feature-gates=AuthenticateApplication=true"},
	{set("authentication.withUser", "false").with("authentication.enabled", "true"), "--authentication-with-user=false"},
	{set("authentication.defaultUser", "nobody").with("authentication.enabled", "true"), "--authentication-default-user=nobody"},
	{set("authentication.groupPattern", `"*"`).with("authentication.enabled", "true"), "--authentication-group-pattern=*"},
	{set("authorization.definitionValidationEnabled", "true"), "--feature-gates=ValidateDefinitionPermissions=true"},

	{set("runtimeExtensions.warmup", "strict"), "--extension-warmup=strict"},
	{set("runtimeExtensions.warmupInterval", "5s"), "--extension-warmup-interval=5s"},
	{set("runtimeExtensions.warmupTimeout", "3m"), "--extension-warmup-timeout=3m"},
	{set("runtimeExtensions.discoveryPeriod", "1h"), "--extension-discovery-period=1h"},
	{set("operators.concurrentReconciles", "7"), "--operator-concurrent-reconciles=7"},
	{set("operators.requiredWorkers", "7"), "--operator-required-workers=7"},
	{set("operators.syncTimeout", "7m"), "--operator-sync-timeout=7m"},
	{set("operators.stateWorkers", "7"), "--state-sync-workers=7"},
	{set("operators.stateInterval", "1m"), "--state-sync-interval=1m"},
	{set("externalResources.concurrentReconciles", "2"), "--external-concurrent-reconciles=2"},
	{set("externalResources.resyncPeriod", "10m"), "--external-resync-period=10m"},
	{set("externalResources.rateLimit.enabled", "true"), "--external-rate-limit=true --external-rate-limit-burst=20 --external-rate-limit-qps=0.2"},
	{set("externalResources.rateLimit.qps", "1.5").with("externalResources.rateLimit.enabled", "true"), "--external-rate-limit-qps=1.5"},
	{set("externalResources.rateLimit.burst", "5").with("externalResources.rateLimit.enabled", "true"), "--external-rate-limit-burst=5"},
	{set("externalResources.vsphere.concurrentReconciles", "2"), "--vsphere-concurrent-reconciles=2"},
	{set("externalResources.vsphere.resyncPeriod", "1m"), "--vsphere-resync-period=1m"},

	gate("applyOnce", "true", "ApplyOnce=true"),
	gate("blockPrivateHTTPAddresses", "true", "BlockPrivateHTTPAddresses=true"),
	gate("disableBootstrapClusterInfo", "true", "DisableBootstrapClusterInfo=true"),
	gate("disableWebhookAutoSchedule", "true", "DisableWebhookAutoSchedule=true"),
	gate("disableWorkflowContextConfigMapCache", "false", "DisableWorkflowContextConfigMapCache=false"),
	gate("disableWorkflowHTTP", "true", "DisableWorkflowHTTP=true"),
	gate("enableApplicationScopedPolicies", "true", "EnableApplicationScopedPolicies=true"),
	gate("enableApplicationStatusMetrics", "true", "EnableApplicationStatusMetrics=true"),
	gate("enableCelExpressions", "true", "EnableCelExpressions=true"),
	gate("enableCueValidation", "true", "EnableCueValidation=true"),
	gate("enableGlobalPolicies", "true", "EnableGlobalPolicies=true"),
	gate("gzipApplicationRevision", "true", "GzipApplicationRevision=true"),
	gate("gzipResourceTracker", "true", "GzipResourceTracker=true"),
	gate("informerCacheFilterUnnecessaryFields", "false", "InformerCacheFilterUnnecessaryFields=false"),
	gate("multiStageComponentApply", "false", "MultiStageComponentApply=false"),
	gate("preDispatchDryRun", "false", "PreDispatchDryRun=false"),
	gate("requireCelExpressionOptIn", "false", "RequireCelExpressionOptIn=false"),
	gate("restrictDefinitionNamespaces", "false", "RestrictDefinitionNamespaces=false"),
	gate("sharedDefinitionStorageForApplicationRevision", "false", "SharedDefinitionStorageForApplicationRevision=false"),
	gate("validateComponentWhenSharding", "true", "ValidateComponentWhenSharding=true"),
	gate("validateResourcesExist", "true", "ValidateResourcesExist=true"),
	gate("validateUndeclaredParameters", "true", "ValidateUndeclaredParameters=true"),
	gate("zstdApplicationRevision", "false", "ZstdApplicationRevision=false"),
	gate("zstdResourceTracker", "false", "ZstdResourceTracker=false"),
}

func TestValuesBecomeFlagsThatTheBinaryTakes(t *testing.T) {
	for _, tc := range flagCases {
		t.Run(tc.String(), func(t *testing.T) {
			t.Parallel()
			before, after := tc.beforeAndAfter(t)
			old := before.args(t)
			added := slices.DeleteFunc(after.args(t), func(arg string) bool { return slices.Contains(old, arg) })
			if diff := cmp.Diff(strings.Fields(tc.adds), added); diff != "" {
				t.Errorf("added arguments (-want +got):\n%s", diff)
			}
			parseArgs(t, after.args(t))
		})
	}
}

func TestTheDefaultsPassNothingInert(t *testing.T) {
	for _, warning := range parseArgs(t, render(t, nil).args(t)) {
		if strings.Contains(warning, "no effect") {
			t.Error(warning)
		}
	}
}

func TestANullValueLeavesItsFlagOut(t *testing.T) {
	args := render(t, settings{"concurrentReconciles": "null", "featureGates.applyOnce": "null", "optimize.markWithProb": "null"}).args(t)
	for _, name := range []string{"--concurrent-reconciles", "ApplyOnce", "mark-with-prob"} {
		if all := strings.Join(args, " "); strings.Contains(all, name) {
			t.Errorf("%s is still in %s", name, all)
		}
	}
}

func TestTextStaysWithinItsArgument(t *testing.T) {
	args := render(t, settings{"optimize.cachedGvks": `"a: b # c\n- --other"`}).args(t)
	if want := "--optimize-cached-gvks=a: b # c\n- --other"; !slices.Contains(args, want) {
		t.Errorf("%q is not in %q", want, args)
	}
}

func TestExtraArgsComeLastAndSoWin(t *testing.T) {
	args := render(t, settings{"extraArgs": "[--concurrent-reconciles=9]"}).args(t)
	if last := args[len(args)-1]; last != "--concurrent-reconciles=9" {
		t.Errorf("the last argument is %s", last)
	}
}

// parseArgs gives the arguments to mizzen-core's own parser, and returns its warnings.
func parseArgs(t *testing.T, args []string) []string {
	t.Helper()
	parsed := options.New()
	testenv.Must(t, parsed.Parse(args))
	for _, arg := range args {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		isKnown := false
		for _, section := range parsed.FlagSets().FlagSets {
			isKnown = isKnown || section.Lookup(name) != nil
		}
		if !isKnown {
			t.Errorf("mizzen-core has no flag --%s", name)
		}
	}
	return parsed.Warnings()
}
