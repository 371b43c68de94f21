package scheduler

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/shard"
)

func TestDecide(t *testing.T) {
	shards := map[string]shard.Status{
		"live":     {State: shard.Live, Native: true, Steady: true},
		"other":    {State: shard.Live, Native: true, Steady: true},
		"young":    {State: shard.Live, Native: true},
		"velacore": {State: shard.Live, Steady: true},
		"silent":   {State: shard.Silent, Native: true},
		"dead":     {State: shard.Dead, Native: true},
	}
	for rule, tc := range map[string]struct{ given, schedulable, want string }{
		"one without a shard gets one":                {"", "live", "live unassigned"},
		"even while it is deleted":                    {"deleting", "live", "live unassigned"},
		"a pin needs a shard":                         {"pinned", "live", "live unassigned"},
		"it waits for a live shard":                   {"", "dead,silent", "stranded"},
		"or else goes to one that has no Lease":       {"", "dead,missing", "missing unassigned"},
		"vela-core gets it if named":                  {"", "velacore", "velacore unassigned"},
		"a dead shard loses what was placed by hand":  {"in:dead", "young", "young dead"},
		"and what is being deleted":                   {"in:dead deleting", "live", "live dead"},
		"but not what is pinned":                      {"in:dead pinned", "live", "dead stranded"},
		"nor anything to a shard without a Lease":     {"in:dead", "missing", "dead stranded"},
		"a silent shard loses nothing":                {"in:silent placed", "live", "silent"},
		"a shard without a Lease may be running":      {"in:missing", "live", "missing stranded"},
		"unless one of ours has been it":              {"in:missing owner:missing", "live", "live dead"},
		"what Mizzen placed there moves on":           {"in:missing placed", "live", "live dead"},
		"but not just after the master's start":       {"in:missing placed early", "live", "missing"},
		"what Mizzen placed follows the hash":         {"in:other placed", "live", "live rebalance"},
		"not to a shard that has only just come":      {"in:other placed", "young", "other"},
		"not from vela-core, which cannot hand over":  {"in:velacore placed", "live", "velacore"},
		"not while it is deleted":                     {"in:other placed deleting", "live", "other"},
		"not if it is pinned":                         {"in:other placed pinned", "live", "other"},
		"what was placed by hand stays":               {"in:other", "live", "other"},
		"a live owner hands over by itself":           {"in:other owner:live", "live", "other"},
		"a dead one is stood in for":                  {"in:other owner:dead", "live", "other by-hand"},
		"so is one whose Lease vela-core has":         {"in:other owner:velacore", "live", "other by-hand"},
		"the gate stops assigning":                    {"manual", "live", "stranded"},
		"and failing over":                            {"in:dead manual", "live", "dead stranded"},
		"and rebalancing":                             {"in:other placed manual", "live", "other"},
		"but not the end of a hand-over made by hand": {"in:other owner:dead manual", "live", "other by-hand"},
	} {
		app := &metav1.ObjectMeta{Name: "app", Labels: map[string]string{}, Annotations: map[string]string{}}
		view, manual := &shard.View{Shards: shards, Schedulable: strings.Split(tc.schedulable, ","), Aged: true}, false
		for fact := range strings.FieldsSeq(tc.given) {
			switch fact, id, _ := strings.Cut(fact, ":"); fact {
			case "in":
				app.Labels[oam.LabelShard] = id
			case "owner":
				app.Labels[oam.LabelShardOwner] = id
			case "placed":
				app.Annotations[oam.AnnotationShardPlaced] = app.Labels[oam.LabelShard]
			case "pinned":
				app.Annotations[oam.AnnotationShardPinned] = "true"
			case "deleting":
				app.DeletionTimestamp = new(metav1.Now())
			case "early":
				view.Aged = false
			case "manual":
				manual = true
			}
		}
		d := decide(app, view, manual)
		got := strings.Fields(d.to + " " + d.reason)
		if d.stranded != "" {
			got = append(got, "stranded")
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s: got %s, want %s", rule, got, tc.want)
		}
	}
}
