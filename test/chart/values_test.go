package chart_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	membership "mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// withoutEffect lists the values that are accepted and render nothing, each with a sample to set.
// A path stands for all below it. docs/values.md says why.
var withoutEffect = settings{
	"admissionWebhooks.appConversion":      "{enabled: true}",
	"admissionWebhooks.patch.image":        "{tag: v3}",
	"admissionWebhooks.patch.nodeSelector": "{pool: system}",
	"admissionWebhooks.patch.affinity":     "{nodeAffinity: {}}",
	"admissionWebhooks.patch.tolerations":  "[{operator: Exists}]",
	"builtinDefinitions":                   "{job: {applyRetries: 1}}",
	"featureGates.enableCueExpVariable":    "false",
	"multicluster.clusterGateway.direct":   "false",
	"test":                                 "{app: {tag: v2}}",
}

// ownDefaults are the values whose defaults are not KubeVela's.
var ownDefaults = []string{
	"image.repository", "image.tag", "image.pullPolicy", "replicaCount", "resources.requests.cpu", "resources.requests.memory", "multicluster.clusterGateway.image.tag",
}

// defaults returns the leaves of values.yaml as JSON, by dotted path.
func defaults(t *testing.T) settings {
	t.Helper()
	leaves := settings{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if children, ok := value.(map[string]any); ok && len(children) > 0 {
			for key, child := range children {
				walk(strings.TrimPrefix(path+"."+key, "."), child)
			}
			return
		}
		text, err := json.Marshal(value)
		testenv.Must(t, err)
		leaves[path] = string(text)
	}
	walk("", loadChart(t).Values)
	return leaves
}

func TestKubeVelasValuesAreAcceptedWithTheirDefaults(t *testing.T) {
	table, err := os.ReadFile(testenv.Shared(t, "reference", "chart-values.tsv"))
	testenv.Must(t, err)
	ours, theirs := defaults(t), settings{}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		path, value, _ := strings.Cut(row, "\t")
		theirs[path] = value
		if differs := ours[path] != value; differs != slices.Contains(ownDefaults, path) {
			t.Errorf("%s defaults to %q here and to %q in KubeVela; ownDefaults disagrees", path, ours[path], value)
		}
	}
	parseArgs(t, render(t, theirs).args(t))
}

func TestEveryValueHasATestOfItsEffectOrHasNone(t *testing.T) {
	var known []string
	for _, tc := range flagCases {
		known = append(known, tc.path)
	}
	for _, tc := range fieldCases {
		known = append(known, tc.path)
	}
	for path := range withoutEffect {
		known = append(known, path)
	}
	for path := range defaults(t) {
		if !slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(path+".", k+".") }) {
			t.Errorf("%s is in none of flagCases, fieldCases and withoutEffect", path)
		}
	}
	if render(t, withoutEffect).Manifest != render(t, nil).Manifest {
		t.Error("a value in withoutEffect changes the manifests")
	}
}

func TestTheSchemaChecksEveryValue(t *testing.T) {
	for path, value := range defaults(t) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			wrongType := "[1]"
			if strings.HasPrefix(value, "[") {
				wrongType = "true"
			}
			_, err := tryRender(t, settings{path: wrongType})
			if pointer := "/" + strings.ReplaceAll(path, ".", "/"); err == nil || !strings.Contains(err.Error(), pointer) {
				t.Errorf("with %s the error should name %s, and is: %v", wrongType, pointer, err)
			}
		})
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for _, tc := range []struct {
		change
		says string
	}{
		{set("concurrentReconciles", "0"), "/concurrentReconciles"},
		{set("controllerArgs.reSyncPeriod", "5 minutes"), "/controllerArgs/reSyncPeriod"},
		{set("sharding.shards", "0"), "/sharding/shards"},
		{set("healthCheck.port", "70000"), "/healthCheck/port"},
		{set("image.pullPolicy", "always"), "/image/pullPolicy"},
		{set("image.tag", "1.10"), "/image/tag"}, // YAML has already made it 1.1
		{set("featureGates.applyOnce", `"false"`), "/featureGates/applyOnce"},
		{set("systemDefinitionNamespace", "Not_A_Name"), "/systemDefinitionNamespace"},
		{change{"core.metrics.prometheusRule.disabledAlerts", "[MizzenUp]", withAlerts}, "disabledAlerts has MizzenUp"},
		{set("definitionRestrictions.overrides", "{wroker: {namespaces: [a]}}"), "wroker, which is no built-in definition"},
		{set("workflow.httpDeny.defaultConfig.denyHosts", "[a.test b.test]"), "/workflow/httpDeny/defaultConfig/denyHosts"},
		{set("omitObjects", "[ComponentDefinition/scaler]"), "ComponentDefinition/scaler, which this chart does not install"},
		{set("omitObjects", "[ConfigMap/pod-view]"), "ConfigMap/pod-view, which this chart does not install"},
		{set("omitObjects", "[scaler]"), "/omitObjects"},
		{set("serviceAccount.create", "false"), "set serviceAccount.name"},
		{set("logFilePath", "/core.log"), "a volume at / would hide"},
		{set("logFilePath", "/dev/stdout"), "a volume at /dev would hide"},
		{set("logFilePath", "../core.log"), "a volume at / would hide"},
	} {
		t.Run(tc.String(), func(t *testing.T) {
			t.Parallel()
			if _, err := tryRender(t, tc.applied()); err == nil || !strings.Contains(err.Error(), tc.says) {
				t.Errorf("the error should say %q, and is: %v", tc.says, err)
			}
		})
	}
}

func TestLeastPrivilegeNeedsASourceOfIdentities(t *testing.T) {
	values := settings{"admissionWebhooks.enabled": "false"}
	if _, err := tryRender(t, values); err == nil || !strings.Contains(err.Error(), "leastPrivilege.unsealedServiceAccount") {
		t.Errorf("the error should name the way out, and is: %v", err)
	}
	values["leastPrivilege.unsealedServiceAccount"] = "deployer"
	r := render(t, values)
	if strings.Contains(r.Manifest, "name: cluster-admin") {
		t.Error("the account is still an administrator")
	}
	if notes := r.Info.Notes; !strings.Contains(notes, "service account deployer") || strings.Contains(notes, "renew") {
		t.Errorf("the notes should name the account, and no seal that nothing would renew:\n%s", notes)
	}
}

func TestLeastPrivilegeIsOnUnlessTurnedOff(t *testing.T) {
	for _, values := range []settings{nil, {"leastPrivilege": "null", "allowedHosts": "null"}, {"authentication.enabled": "true"}} {
		r := render(t, values)
		if args := r.args(t); !slices.Contains(args, "--least-privilege=true") || !slices.Contains(args, "--allowed-hosts=*") {
			t.Errorf("with %v the arguments are %q", values, args)
		}
		if strings.Contains(r.Manifest, "name: cluster-admin") || !strings.Contains(r.Manifest, "name: "+membership.TrustedGroup) {
			t.Errorf("with %v cluster-admin is bound, or the group that the controller impersonates is not", values)
		}
	}
}

func TestTheNotesWarnIfKindsAreNotWatched(t *testing.T) {
	for _, watch := range []string{"[]", "[{apiGroups: [apps], resources: ['*']}]"} {
		if notes := render(t, settings{"leastPrivilege.watch": watch}).Info.Notes; !strings.Contains(notes, "WARNING: leastPrivilege.watch") {
			t.Errorf("%s gives no warning:\n%s", watch, notes)
		}
	}
}

func TestValuesOfOtherKubeVelaReleasesAreTolerated(t *testing.T) {
	if render(t, settings{"retired": "true", "featureGates.retired": "true"}).Manifest != render(t, nil).Manifest {
		t.Error("an unknown value changes the manifests")
	}
}

func TestTheNotesWarnOfWhatWillNotWorkAsExpected(t *testing.T) {
	if notes := render(t, nil).Info.Notes; strings.Contains(notes, "WARNING") {
		t.Errorf("the defaults give a warning:\n%s", notes)
	}
	for path, value := range (settings{
		"authentication.enabled":                    "true",
		"authorization.definitionValidationEnabled": "true",
		"multicluster.metrics.enabled":              "true",
		gatewayEnabled:                              "true",
		"sharding.schedulableShards":                "a",
		"core.metrics.serviceMonitor.enabled":       "true",
		"core.metrics.prometheusRule.enabled":       "true",
		"core.metrics.dashboard.enabled":            "true",
		"featureGates.retired":                      "true",
		"leastPrivilege.enabled":                    "false",
		"rbac.create":                               "false",
	}) {
		if notes := render(t, settings{
			"leastPrivilege.enabled": "false", path: value, "admissionWebhooks.failurePolicy": "Ignore", "multicluster.enabled": "false",
		}).Info.Notes; !strings.Contains(notes, "WARNING: "+path) {
			t.Errorf("%s=%s gives no warning:\n%s", path, value, notes)
		}
	}
}
