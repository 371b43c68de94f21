package deliver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Verdict is the health of a unit.
type Verdict struct {
	v1beta1.ComponentStatus
	// Cause is what the pods of an unhealthy workload show, if anything. The message ends with it.
	Cause string
}

// Health judges a unit by the live objects that the run recorded for it; nothing is rendered.
// An object that is missing, going or unreadable makes it unhealthy, and the message says which.
func (d *Delivery) Health(ctx context.Context, unit Unit) Verdict {
	site := d.SiteOf(unit)
	if verdict, done := d.judged[site]; done {
		return verdict
	}
	input := health.Input{
		AppName: d.App.Name, AppRevision: d.Revision.Ref.Name, Namespace: cmp.Or(site.Namespace, d.App.Namespace), Cluster: unit.Placement.Cluster,
		Component: unit.Component, Definitions: d.definitions(), SingleStage: d.shared.SingleStage,
	}
	var trouble []fault
	var workload *live.Object
	var ended bool
	var sensitive bool
	var unfinished, workloadCluster string
	for _, entry := range d.entriesOf(unit) {
		if entry.Deleted {
			ended = ended || entry.Trait == ""
			continue
		}
		ref := live.RefFrom(entry.ClusterObjectReference)
		object, usable, err := d.readTracked(ctx, entry)
		switch {
		case err != nil:
			trouble = append(trouble, fault{entry.Trait, err.Error()})
		case object == nil && expires(entry) && d.lastHealth(site).Healthy:
			ended = ended || entry.Trait == ""
		case object == nil:
			trouble = append(trouble, fault{entry.Trait, fmt.Sprintf("%s is missing", ref)})
		case !usable:
			trouble = append(trouble, fault{entry.Trait, fmt.Sprintf("%s no longer belongs to this Application", ref)})
		case object.Deleting && !expires(entry):
			trouble = append(trouble, fault{entry.Trait, fmt.Sprintf("%s is being deleted", ref)})
		case object.Helm.Unfinished != "":
			trouble, unfinished = append(trouble, fault{entry.Trait, object.Helm.Unfinished}), object.Helm.Unfinished
		default:
			judged := health.Object{Trait: entry.Trait, JSON: object.JSON, Sensitive: tracker.NotesOf(entry).Sensitive}
			judged.Key, judged.TraitIndex = outputOf(entry, object)
			input.Objects, sensitive = append(input.Objects, judged), sensitive || judged.Sensitive
			if entry.Trait == "" {
				workload, workloadCluster = object, ref.Cluster
			}
		}
	}
	status, err := d.shared.Checker.Component(ctx, input)
	if err != nil {
		status = v1beta1.ComponentStatus{Name: site.Component, Namespace: input.Namespace, Cluster: input.Cluster}
		trouble = append(trouble, fault{message: fmt.Sprintf("checking health: %v", d.NoteSlow(err))})
		d.Unwatched = true // no event will say when to try again
	}
	d.markRefused(unit, &status)
	if ended {
		status = endedStatus(status, d.lastHealth(site))
	}
	for _, f := range slices.Backward(trouble) {
		f.mark(&status)
	}
	verdict := Verdict{ComponentStatus: status, Cause: unfinished}
	if workload != nil && unfinished == "" && !status.WorkloadHealthy {
		if verdict.Cause = d.diagnose(ctx, workloadCluster, workload, sensitive); verdict.Cause != "" {
			verdict.Message = strings.TrimPrefix(verdict.Message+"; "+verdict.Cause, "; ")
		} else if len(trouble) == 0 && health.IsReadyMidRollout(workload.JSON) {
			// It has no counts, which would cost a status write for each pod.
			verdict.Message = strings.TrimPrefix(verdict.Message+"; the rollout is not over", "; ")
		}
	}
	if d.judged == nil {
		d.judged = map[Site]Verdict{}
	}
	d.judged[site] = verdict
	return verdict
}

// endedStatus is the health of a unit whose workload has expired, or was removed by a step: what it was last.
func endedStatus(judged, last v1beta1.ComponentStatus) v1beta1.ComponentStatus {
	if last.Healthy {
		return *last.DeepCopy()
	}
	judged.Healthy, judged.WorkloadHealthy, judged.Message, judged.Traits = true, true, "Removed by a step", nil
	return judged
}

// fault is something wrong with an object that no health policy gets to see.
type fault struct{ trait, message string }

func (f fault) mark(status *v1beta1.ComponentStatus) {
	status.Healthy, status.Message = false, f.message
	i := slices.IndexFunc(status.Traits, func(trait v1beta1.TraitStatus) bool { return trait.Type == f.trait })
	if i < 0 {
		status.WorkloadHealthy = false
		return
	}
	status.Traits[i].Healthy, status.Traits[i].Message = false, f.message
}

// Applied lists the objects that the run has recorded. It reports false if the run has no tracker.
func (d *Delivery) Applied() ([]v1beta1.ClusterObjectReference, bool) {
	if d.Ledger.Current(d.Run) == nil {
		return nil, false
	}
	var applied []v1beta1.ClusterObjectReference
	for _, entry := range lastOfEach(d.runEntries()) {
		if !entry.Deleted {
			entry.FieldPath = ""
			applied = append(applied, entry.ClusterObjectReference)
		}
	}
	return applied, true
}

// lastEntries returns one entry for each object of a tracker: the one that has its manifest.
func lastEntries(t *tracker.Tracker) []v1beta1.ManagedResource { return lastOfEach(t.Entries) }

func lastOfEach(all []v1beta1.ManagedResource) []v1beta1.ManagedResource {
	last := make(map[live.Key]int, len(all))
	for i, entry := range all {
		last[tracker.KeyOf(entry)] = i
	}
	if len(last) == len(all) {
		return all
	}
	entries := make([]v1beta1.ManagedResource, 0, len(last))
	for i, entry := range all {
		if last[tracker.KeyOf(entry)] == i {
			entries = append(entries, entry)
		}
	}
	return entries
}
