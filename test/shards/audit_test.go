package shards

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// applicationOf names the Application that a request is for. Its objects and records have its name, up to a dash.
func applicationOf(r testenv.Request) string {
	if !on("applications", "applicationrevisions", "resourcetrackers", "configmaps")(r) || strings.HasPrefix(r.Name, "component-schema-") {
		return ""
	}
	name, _, _ := strings.Cut(r.Name, "-")
	return name
}

// patchOf returns the metadata that a merge patch sets.
func patchOf(r testenv.Request) metav1.ObjectMeta {
	var patch metav1.PartialObjectMetadata
	if r.Verb != "patch" || r.ContentType != "application/merge-patch+json" || json.Unmarshal(r.Body, &patch) != nil {
		return metav1.ObjectMeta{}
	}
	return patch.ObjectMeta
}

// relabels reports whether a request only carries a record to another shard.
func relabels(r testenv.Request) bool {
	patch := patchOf(r)
	return on("applicationrevisions", "resourcetrackers")(r) && len(patch.Labels) == 1 && patch.Labels[oam.LabelShard] != "" && patch.ResourceVersion == ""
}

// audit goes through the writes of all shards in order of arrival. Each must come from a process whose Lease has neither run out
// nor been released, and work on an Application from the shard that has claimed it and not let go.
func (s *scene) audit() {
	s.Helper()
	type write struct {
		testenv.Request
		by *process
	}
	var writes []write
	for _, p := range *s.started {
		for _, r := range p.proxy.Requests().Filter(testenv.Request.IsWrite) {
			if lostElection := r.Resource == "leases" && r.Code == http.StatusConflict; p.id != "" && !lostElection {
				writes = append(writes, write{r, p})
			}
		}
	}
	slices.SortStableFunc(writes, func(a, b write) int { return a.At.Compare(b.At) })

	expiry, owners := map[*process]time.Time{}, map[string]string{}
	var work, releases int
	for _, w := range writes {
		until, hasLed := expiry[w.by]
		if w.At.After(until) && (hasLed || w.Resource != "leases") {
			s.Errorf("shard %s wrote %s after its Lease had ended: %s", w.by.id, w.At.Sub(until), w.Request)
		}
		app, patch := applicationOf(w.Request), patchOf(w.Request)
		owner, setsOwner := patch.Labels[oam.LabelShardOwner]
		_, announces := patch.Annotations[oam.AnnotationShardMove]
		switch {
		case w.Resource == "leases":
			var lease coordinationv1.Lease
			s.must(json.Unmarshal(w.Body, &lease))
			expiry[w.by] = w.At
			if *lease.Spec.HolderIdentity != "" {
				expiry[w.by] = w.At.Add(time.Duration(*lease.Spec.LeaseDurationSeconds) * time.Second)
			}
		case w.Resource == "applications" && setsOwner && w.Code != http.StatusConflict:
			if owners[app] != "" && owner == "" {
				releases++
			}
			owners[app] = owner
		case app == "", w.Resource == "applications" && (setsOwner || announces), relabels(w.Request):
		case owners[app] != w.by.id:
			s.Errorf("shard %s worked on %s, whose owner was %q: %s", w.by.id, app, owners[app], w.Request)
		default:
			work++
		}
	}
	s.Logf("audited %d writes, %d of them work on Applications, and %d hand-overs", len(writes), work, releases)
	if work == 0 || releases == 0 {
		s.Error("the audit has not recognised the requests")
	}
}
