package options

import (
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const (
	clientsAreKept   = "a member cluster's client is kept until its Secret changes or it stops answering"
	ofGateway        = "it belongs to the cluster gateway, which is another program"
	noSuchRewrite    = "Mizzen makes no such rewrite; mizzen preflight names each template that does not evaluate"
	noSuchComponent  = "that type of component is not supported, and is refused either way"
	ofWorkflowRunner = "it belongs to KubeVela's standalone workflow controller"
)

// caveats says why a --flag or feature gate of vela-core has no effect here. To give one its effect, delete its row: --help,
// docs/flags.md and the warnings all follow.
var caveats = map[string]string{
	"--application-revision-definition-storage-prune-duration": "a shared template is freed with the last revision that uses it",
	"--cue-compatibility-cache-size":                           "old syntax is rewritten as a template is compiled, and compiled templates are cached by size",
	"--cue-upgrade-bool-default-guard-enabled":                 noSuchRewrite,
	"--cue-upgrade-error-field-label-enabled":                  "a field named error needs no rewrite",
	"--cue-upgrade-evalv3-selfref-guard-enabled":               noSuchRewrite,
	"--cue-upgrade-generic-default-guard-enabled":              noSuchRewrite,
	"--cue-upgrade-keepvalidators-singleton-enabled":           noSuchRewrite,
	"--max-for-each-items":                                     "forEach is not supported, and is refused",
	"--optimize-cached-gvks":                                   "every kind that is delivered is watched",
	"--optimize-disable-resource-apply-double-check":           "an object is not read again after it is applied",
	"--optimize-enable-resource-tracker-delete-only-trigger":   "repair follows the delivered objects, not edits to trackers",
	"--optimize-list-op":                                       "an Application's revisions and trackers are always found by index",
	"--optimize-mark-with-prob":                                "garbage collection is never left to chance",
	"--perf-enabled":                                           "timings are always exported as metrics",
	"--remote-cluster-client-cache-prune-probability":          clientsAreKept,
	"--remote-cluster-client-cache-timeout":                    clientsAreKept,
	"--revision-limit":                                         "no component revisions are made; see --application-revision-limit",
	"--sharding-slave-discovery-resync-period":                 "shards are found by a watch of their Leases",
	"--storage-driver":                                         "the API server is the only store",
	"--webhook-conversion-crds":                                "Applications are served in one version, so there is nothing to convert",
	"AutoMigrateLegacyConfigs":                                 "the kinds Config and ConfigTemplate are not supported, so configs stay as they are",
	"ClientIdentityPenetration":                                ofGateway,
	"DisableWorkflowContextConfigMapCache":                     "workflow contexts are never cached",
	"EnableAddonComponent":                                     noSuchComponent,
	"EnableBackupWorkflowRecord":                               ofWorkflowRunner,
	"EnableCrateComponent":                                     noSuchComponent,
	"EnableDefinitionInheritance":                              "extends is not supported, and is refused either way",
	"EnableModuleComponent":                                    noSuchComponent,
	"EnablePatchStatusAtOnce":                                  "status is always stored as soon as a step that runs a template has ended",
	"EnableSourceAutoUpdate":                                   "sources are not supported, and are refused either way",
	"EnableWatchEventListener":                                 ofWorkflowRunner,
	"HealthinessCheck":                                         ofGateway,
	"LegacyResourceTrackerGC":                                  "the trackers that KubeVela kept on member clusters before 1.2 are never read",
	"OCMClusterCache":                                          ofGateway,
	"SecretCache":                                              ofGateway,
}

// addInertFlags adds the flags that are parsed and then forgotten. Their caveats are their help.
func addInertFlags(fs *pflag.FlagSet) {
	fs.Duration("application-revision-definition-storage-prune-duration", time.Hour, "")
	fs.Int("cue-compatibility-cache-size", 2000, "")
	fs.Bool("cue-upgrade-bool-default-guard-enabled", false, "")
	fs.Bool("cue-upgrade-error-field-label-enabled", true, "")
	fs.Bool("cue-upgrade-evalv3-selfref-guard-enabled", false, "")
	fs.Bool("cue-upgrade-generic-default-guard-enabled", false, "")
	fs.Bool("cue-upgrade-keepvalidators-singleton-enabled", false, "")
	fs.Int("max-for-each-items", 50, "")
	fs.String("optimize-cached-gvks", "", "")
	fs.Bool("optimize-disable-resource-apply-double-check", false, "")
	fs.Bool("optimize-enable-resource-tracker-delete-only-trigger", true, "")
	fs.Bool("optimize-list-op", true, "")
	fs.Float64("optimize-mark-with-prob", 0.1, "")
	fs.Bool("perf-enabled", false, "")
	fs.Int("revision-limit", 50, "")
	fs.String("storage-driver", "Local", "")
	fs.StringSlice("webhook-conversion-crds", nil, "")
}

func noEffect(why string) string { return "It has no effect: " + why + "." }

// describe appends the caveat of a --flag or feature gate, if it has one, to its help.
func describe(key, help string) string {
	if why, isInert := caveats[key]; isInert {
		return strings.TrimSpace(help + " " + noEffect(why))
	}
	return help
}
