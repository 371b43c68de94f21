package options

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	_ "k8s.io/apiserver/pkg/features" // Registers Kubernetes' own gates, which vela-core takes too.
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"mizzen.dev/mizzen/config"
)

// Gate is one of KubeVela's feature gates.
type Gate struct {
	Name    featuregate.Feature
	Spec    featuregate.FeatureSpec
	Meaning string
}

var (
	alphaOff = featuregate.FeatureSpec{PreRelease: featuregate.Alpha}
	alphaOn  = featuregate.FeatureSpec{PreRelease: featuregate.Alpha, Default: true}
	betaOff  = featuregate.FeatureSpec{PreRelease: featuregate.Beta}
	betaOn   = featuregate.FeatureSpec{PreRelease: featuregate.Beta, Default: true}
)

// kubeVelaGates has no meaning for a feature gate without effect. Its row in caveats supplies one.
var kubeVelaGates = []Gate{
	{config.ApplyOnce, alphaOff, "Never repair drift, and resync at --informer-sync-period."},
	{"ApplyResourceByReplace", alphaOff, "Write objects whole, Services apart, where no resource-update policy says otherwise."},
	{"AuthenticateApplication", alphaOff, "Record at admission who wrote an Application, and act as that identity."},
	{"AutoMigrateLegacyConfigs", alphaOff, ""},
	{config.BlockPrivateHTTPAddresses, alphaOff, "Refuse HTTP requests of steps, templates and charts to private addresses, which include those of Services."},
	{"ClientIdentityPenetration", alphaOff, ""},
	{"DeprecatedObjectLabelSelector", alphaOff, "Accept the old spelling of a ref-objects selector."},
	{"DeprecatedPolicySpec", alphaOff, "Accept the old spelling of a topology's selector."},
	{"DisableBootstrapClusterInfo", alphaOff, "Do not note member clusters' versions on their Secrets. A member is then left alone until it is needed."},
	{"DisableReferObjectsFromURL", alphaOff, "Refuse URLs in ref-objects components."},
	{"DisableWebhookAutoSchedule", alphaOff, "Never set or change the shard label of an Application, in admission or in the scheduler."},
	{"DisableWorkflowContextConfigMapCache", alphaOn, ""},
	{config.DisableWorkflowHTTP, alphaOff, "Refuse the HTTP requests of steps, and of a trait's processing field."},
	{"EnableAddonComponent", alphaOff, ""},
	{"EnableApplicationScopedPolicies", alphaOff, "Run policies that rewrite their Application."},
	{config.EnableApplicationStatusMetrics, alphaOff, "Export the health and phases of each single Application."},
	{"EnableBackupWorkflowRecord", alphaOff, ""},
	{config.EnableCelExpressions, alphaOff, "Take $( ) in properties for an expression. Mizzen evaluates none, so it refuses such an Application."},
	{"EnableCrateComponent", alphaOff, ""},
	{"EnableCueValidation", betaOff, "Refuse at admission an Application that lacks a required property."},
	{"EnableDefinitionInheritance", alphaOff, ""},
	{"EnableGlobalPolicies", alphaOff, "Attach global policies to every Application."},
	{"EnableModuleComponent", alphaOff, ""},
	{"EnablePatchStatusAtOnce", alphaOff, "Write status after each step."},
	{"EnableSourceAutoUpdate", alphaOff, ""},
	{"EnableSuspendOnFailure", alphaOff, "Suspend a run whose step has used up its retries."},
	{"EnableWatchEventListener", alphaOff, ""},
	{config.GzipApplicationRevision, alphaOff, "Compress ApplicationRevisions with gzip."},
	{config.GzipResourceTracker, alphaOff, "Compress ResourceTrackers with gzip."},
	{"HealthinessCheck", alphaOff, ""},
	{config.InformerCacheFilterUnnecessaryFields, alphaOn, "Keep managedFields, and kubectl's last-applied copy of Applications and definitions, out of the caches."},
	{"LegacyObjectTypeIdentifier", alphaOff, "Accept apiVersion and kind in a ref-objects selector."},
	{config.LegacyResourceOwnerValidation, alphaOff, "Take over existing objects that no Application owns."},
	{"LegacyResourceTrackerGC", betaOff, ""},
	{"MultiStageComponentApply", alphaOn, "Apply a trait's objects at the stage that its definition names."},
	{"OCMClusterCache", betaOn, ""},
	{config.PreDispatchDryRun, alphaOn, "Try writes as a dry run on the server before making them."},
	{config.RequireCelExpressionOptIn, alphaOn, "Under EnableCelExpressions, look for expressions only in Applications with the annotation app.oam.dev/cel-expressions."},
	{config.RestrictDefinitionNamespaces, betaOn, "Enforce the namespaces and quotas to which a definition restricts its use."},
	{"SecretCache", betaOn, ""},
	{config.SharedDefinitionStorageForApplicationRevision, alphaOn, "Hold one copy of each template for all the revisions in the cache."},
	{"ValidateComponentWhenSharding", alphaOff, "Render components at admission under sharding too."},
	{"ValidateDefinitionPermissions", alphaOff, "Refuse at admission an Application whose author may not read its definitions."},
	{"ValidateResourcesExist", alphaOff, "Refuse at admission a definition that makes kinds which the cluster lacks."},
	{"ValidateUndeclaredParameters", alphaOff, "Refuse at admission a property that its definition does not declare."},
	{config.ZstdApplicationRevision, alphaOff, "Compress ApplicationRevisions with zstd. Wins over gzip."},
	{config.ZstdResourceTracker, alphaOff, "Compress ResourceTrackers with zstd. Wins over gzip."},
}

// kubernetesGates are the gates of Kubernetes that vela-core takes. They stay accepted after Kubernetes drops them.
var kubernetesGates = []featuregate.Feature{
	"APIResponseCompression", "APIServerIdentity", "APIServerTracing", "APIServingWithRoutine",
	"AnonymousAuthConfigurableEndpoints", "AuthorizeWithSelectors", "ComponentSLIs", "ConcurrentWatchObjectDecode",
	"ConsistentListFromCache", "CoordinatedLeaderElection", "InPlacePodVerticalScaling", "OpenAPIEnums",
	"ResilientWatchCacheInitialization", "RetryGenerateName", "SeparateCacheWatchRPC", "StorageVersionAPI",
	"StorageVersionHash", "StrictCostEnforcementForVAP", "StrictCostEnforcementForWebhooks",
	"StructuredAuthenticationConfiguration", "StructuredAuthorizationConfiguration", "UnauthenticatedHTTP2DOSMitigation",
	"WatchCacheInitializationPostStartHook", "WatchFromStorageWithoutResourceVersion", "WatchList",
}

// Gates returns KubeVela's feature gates by name, each with its caveat, if it has one, as part of its meaning.
func Gates() []Gate {
	described := slices.Clone(kubeVelaGates)
	for i, gate := range described {
		described[i].Meaning = describe(string(gate.Name), gate.Meaning)
	}
	return described
}

// gates is the section of --feature-gates. The library's own flag would stop at the first error, and refuse the feature gates
// that Kubernetes has dropped.
type gates struct {
	entries []string
	// values is a copy of the API server library's gate, so that two command lines do not share state.
	values  featuregate.MutableVersionedFeatureGate
	notices []string
}

func newGates() *gates {
	specs := map[featuregate.Feature]featuregate.FeatureSpec{}
	for _, gate := range kubeVelaGates {
		specs[gate.Name] = gate.Spec
	}
	values := utilfeature.DefaultFeatureGate.DeepCopy()
	utilruntime.Must(values.Add(specs))
	return &gates{values: values}
}

func (g *gates) addFlags(fs *pflag.FlagSet) {
	usage := "Gates to turn on or off, as NAME=true,OTHER=false. May be repeated. AllAlpha and AllBeta set every gate of that stage."
	for _, gate := range Gates() {
		usage += fmt.Sprintf("\n%s (default %t): %s", gate.Name, gate.Spec.Default, gate.Meaning)
	}
	fs.Var(g, "feature-gates", usage)
}

func (g *gates) Type() string { return "mapStringBool" }

func (g *gates) String() string { return strings.Join(g.entries, ",") }

func (g *gates) Set(text string) error {
	g.entries = append(g.entries, strings.Split(text, ",")...)
	return nil
}

// validate also sets the gates, since only then are all the entries known. The last entry for a gate wins.
func (g *gates) validate() []error {
	wanted, errs := parseGateEntries(g.entries)
	known, settable := g.values.GetAll(), map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		_, isKnown := known[name]
		switch {
		case isKnown && !isKubernetesGate(name):
			settable[string(name)] = wanted[name]
		case isKnown:
			g.notices = append(g.notices, gateWarning(name, "it belongs to the Kubernetes API server"))
		case slices.Contains(kubernetesGates, name):
			g.notices = append(g.notices, gateWarning(name, "Kubernetes has dropped it"))
		case !wanted[name]: // KubeVela's chart passes each new gate, turned off.
			g.notices = append(g.notices, fmt.Sprintf("Feature gate %s is unknown, and is ignored since it is off.", name))
		default:
			errs = append(errs, fmt.Errorf("--feature-gates: there is no gate %q; see --help", name))
		}
	}
	if err := g.values.SetFromMap(settable); err != nil {
		errs = append(errs, fmt.Errorf("--feature-gates: %w", err))
	}
	return errs
}

func isKubernetesGate(name featuregate.Feature) bool {
	return name != "AllAlpha" && name != "AllBeta" && !slices.ContainsFunc(kubeVelaGates, func(g Gate) bool { return g.Name == name })
}

func parseGateEntries(entries []string) (wanted map[featuregate.Feature]bool, errs []error) {
	wanted = map[featuregate.Feature]bool{}
	for _, entry := range entries {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, text, _ := strings.Cut(entry, "=")
		value, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			errs = append(errs, fmt.Errorf("--feature-gates has %q; use %s=true or %[2]s=false", entry, name))
			continue
		}
		wanted[featuregate.Feature(strings.TrimSpace(name))] = value
	}
	return wanted, errs
}

func (g *gates) warnings() []string {
	warnings := slices.Clone(g.notices)
	for _, gate := range kubeVelaGates {
		why, isInert := caveats[string(gate.Name)]
		if isInert && (g.values.ExplicitlySet(gate.Name) || g.values.Enabled(gate.Name) != gate.Spec.Default) {
			warnings = append(warnings, gateWarning(gate.Name, why))
		}
	}
	return warnings
}

func gateWarning(name featuregate.Feature, why string) string {
	return fmt.Sprintf("Feature gate %s is set. %s", name, noEffect(why))
}
