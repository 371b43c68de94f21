package options

import (
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const (
	clientsAreKept   = "a member cluster's client is kept until its Secret changes or it stops answering"
	ofGateway        = "it belongs to the cluster gateway, which is another program"
	ofWorkflowRunner = "it belongs to KubeVela's standalone workflow controller"
)

// caveats says why a --flag or feature gate of vela-core has no effect here. To give one its effect, delete its row: --help,
// docs/flags.md and the warnings all follow.
var caveats = map[string]string{
	"--application-revision-definition-storage-prune-duration": "a shared template is freed with the last revision that uses it",
	"--cue-compatibility-cache-size":                           "old syntax is rewritten as a template is compiled, and compiled templates are cached by size",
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
	"ClientIdentityPenetration":                                ofGateway,
	"DisableWorkflowContextConfigMapCache":                     "workflow contexts are never cached",
	"EnableBackupWorkflowRecord":                               ofWorkflowRunner,
	"EnablePatchStatusAtOnce":                                  "status is always stored as soon as a step that runs a template has ended",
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
	fs.String("optimize-cached-gvks", "", "")
	fs.Bool("optimize-disable-resource-apply-double-check", false, "")
	fs.Bool("optimize-enable-resource-tracker-delete-only-trigger", true, "")
	fs.Bool("optimize-list-op", true, "")
	fs.Float64("optimize-mark-with-prob", 0.1, "")
	fs.Bool("perf-enabled", false, "")
	fs.Int("revision-limit", 50, "")
	fs.String("storage-driver", "Local", "")
}

func noEffect(why string) string { return "It has no effect: " + why + "." }

// describe appends the caveat of a --flag or feature gate, if it has one, to its help.
func describe(key, help string) string {
	if why, isInert := caveats[key]; isInert {
		return strings.TrimSpace(help + " " + noEffect(why))
	}
	return help
}
