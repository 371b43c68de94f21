package inventory_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/render"
)

func TestWhichTrackerIsTheRuns(t *testing.T) {
	adopted := plantest.Tracker(2)
	adopted.Object.Annotations[inventory.AnnotationAdopted] = "true"
	for name, tc := range map[string]struct {
		// generation is the Application's. Its run is of app-v2.
		generation       int64
		trackers         []*inventory.Tracker
		found, overtaken bool
	}{
		"the one of its generation":                   {generation: 2, trackers: []*inventory.Tracker{plantest.Tracker(1), plantest.Tracker(2)}, found: true},
		"also after an edit that started no run":      {generation: 3, trackers: []*inventory.Tracker{plantest.Tracker(1), plantest.Tracker(2)}, found: true},
		"none before it has recorded anything":        {generation: 2, trackers: []*inventory.Tracker{plantest.Tracker(0), plantest.Tracker(1)}},
		"never one that a namesake has left":          {generation: 2, trackers: []*inventory.Tracker{adopted}},
		"none if a later run's status was not stored": {generation: 4, trackers: []*inventory.Tracker{plantest.Tracker(2), plantest.Tracker(3)}, overtaken: true},
	} {
		app := plantest.App(t, 2, v1beta1.WorkflowSucceeded, nil)
		app.Generation = tc.generation
		inv := plantest.Inventory(app, tc.trackers...)
		if (inv.Current != nil) != tc.found || tc.found && inv.Current.Revision() != "app-v2" || inv.IsOvertaken() != tc.overtaken {
			t.Errorf("%s: got %+v, overtaken: %t", name, inv.Current, inv.IsOvertaken())
		}
	}
}

func TestWhatIsStillServing(t *testing.T) {
	renamed := plantest.Tracker(3, "Deployment/db")
	renamed.Entries[0].Component = "database"
	for name, tc := range map[string]struct {
		current *inventory.Tracker
		want    []string
	}{
		"each instance in its newest revision": {plantest.Tracker(3), []string{"web of app-v2", "db of app-v1"}},
		"not one that the run has delivered":   {plantest.Tracker(3, "Deployment/web"), []string{"db of app-v1"}},
		"nor one whose workload is another's":  {renamed, []string{"web of app-v2"}},
	} {
		app := plantest.App(t, 3, v1beta1.WorkflowSuspending, nil)
		var got []string
		for _, serving := range plantest.Inventory(app, plantest.Tracker(1, "Deployment/web", "Deployment/db"), plantest.Tracker(2, "Deployment/web"), tc.current).StillServing() {
			for _, id := range serving.IDs() {
				got = append(got, fmt.Sprintf("%s of %s", id.Component, serving.Tracker.Revision()))
			}
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOfAnObjectThatTwoComponentsRenderOnlyTheLastHasAManifest(t *testing.T) {
	first, second := plantest.Entry("ConfigMap/a"), plantest.Entry("ConfigMap/a")
	second.Component = "b"
	merged := inventory.Merge([]inventory.Entry{first, second}, []inventory.Entry{first})
	if len(merged) != 2 || merged[0].Component != "b" || merged[0].Raw != nil || merged[1].Raw == nil {
		t.Errorf("got %+v", merged)
	}
}

// The texts are stored in trackers, so none of them may change.
func TestStoredMetadata(t *testing.T) {
	for stored, want := range map[string]inventory.Metadata{
		"":                                     {},
		"mizzen.dev?cluster=eu&namespace=a":    {Cluster: "eu", Namespace: "a"},
		"mizzen.dev?listed=true&release=a%2Fb": {Unmanaged: true, HelmRelease: "a/b"},
		"mizzen.dev?lasting=true&protected=true&replicaKey=x%26y&sensitive=true": {
			ReplicaKey: "x&y", Sensitive: true, PolicyMarks: inventory.PolicyMarks{Lasting: true, Protected: true},
		},
		"mizzen.dev?job=succeeded&jobStep=abc&jobUID=1": {Job: jobs.Record{Phase: jobs.Succeeded, Step: "abc", UID: "1"}},
	} {
		entry := inventory.WithMetadata(inventory.Entry{}, want)
		if got := inventory.MetadataOf(entry); entry.FieldPath != stored || got != want {
			t.Errorf("%+v is stored as %q and read as %+v, want %q", want, entry.FieldPath, got, stored)
		}
	}
}

// onMembers returns the tracker of a revision that has a workload of the component web on each of that many members.
func onMembers(number int64, workload string, members int) *inventory.Tracker {
	tracker := plantest.Tracker(number)
	for i := range members {
		entry := plantest.Entry(workload)
		entry.Component, entry.Cluster = "web", fmt.Sprint("member", i)
		tracker.Entries = append(tracker.Entries, inventory.WithMetadata(entry, inventory.Metadata{Cluster: entry.Cluster}))
	}
	return tracker
}

func webOn(member int) render.Instance {
	return render.Instance{Component: v1beta1.Component{Name: "web"}, Placement: render.Placement{Cluster: fmt.Sprint("member", member)}}
}

func TestAnInstancesWorkloadIsThatOfTheNewestRunToDeliverIt(t *testing.T) {
	inv := plantest.Inventory(plantest.App(t, 2, v1beta1.WorkflowSuspending, nil), onMembers(1, "Deployment/old", 2), onMembers(2, "Deployment/new", 1))
	for member, want := range []string{"new", "old", ""} {
		if ref, found := inv.Workload(webOn(member)); ref.Name != want || found != (want != "") {
			t.Errorf("on member %d it is %v, want %q", member, ref, want)
		}
	}
}

// The time for each member must not grow with their number.
func BenchmarkWorkloadOfEachMember(b *testing.B) {
	for _, members := range []int{10, 200} {
		b.Run(fmt.Sprint(members), func(b *testing.B) {
			app, tracker := plantest.App(b, 1, v1beta1.WorkflowSucceeded, nil), onMembers(1, "Deployment/web", members)
			for b.Loop() {
				inv := plantest.Inventory(app, tracker)
				for member := range members {
					inv.Workload(webOn(member))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*members), "ns/member")
		})
	}
}

func BenchmarkMetadataOf(b *testing.B) {
	entry := inventory.WithMetadata(inventory.Entry{}, inventory.Metadata{Cluster: "eu"})
	b.ReportAllocs()
	for b.Loop() {
		inventory.MetadataOf(entry)
	}
}
