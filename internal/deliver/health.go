package deliver

import (
	"context"
	"fmt"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/health"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/tracker"
)

// Health judges a component by the live objects that the run recorded for it; nothing is rendered.
// An object that is missing, going or unreadable makes it unhealthy, and the message says which.
func (d *Delivery) Health(ctx context.Context, component v1beta1.Component) v1beta1.ComponentStatus {
	if status, done := d.judged[component.Name]; done {
		return status
	}
	input := health.Input{
		AppName: d.App.Name, AppRevision: d.Revision.Ref.Name, Namespace: d.App.Namespace,
		Component: component, Definitions: d.definitions(), SingleStage: d.shared.SingleStage,
	}
	var trouble []fault
	var expired bool
	for _, entry := range d.entriesOf(component.Name) {
		ref := live.RefFrom(entry.ClusterObjectReference)
		object, err := d.read(ctx, ref)
		switch {
		case err != nil:
			trouble = append(trouble, fault{entry.Trait, err.Error()})
		case object == nil && expires(entry) && d.lastHealth(entry.Component).Healthy:
			expired = expired || entry.Trait == ""
		case object == nil:
			trouble = append(trouble, fault{entry.Trait, fmt.Sprintf("%s is missing", ref)})
		case object.Owner != d.owner() && !slices.Contains(object.SharedBy, d.owner()):
			trouble = append(trouble, fault{entry.Trait, fmt.Sprintf("%s no longer belongs to this Application", ref)})
		case object.Deleting && !expires(entry):
			trouble = append(trouble, fault{entry.Trait, fmt.Sprintf("%s is being deleted", ref)})
		default:
			input.Objects = append(input.Objects, health.Object{Trait: entry.Trait, Key: object.OutputKey, TraitIndex: object.TraitIndex, JSON: object.JSON})
		}
	}
	status, err := d.shared.Checker.Component(ctx, input)
	if err != nil {
		status = v1beta1.ComponentStatus{Name: component.Name, Namespace: d.App.Namespace}
		trouble = append(trouble, fault{message: fmt.Sprintf("checking health: %v", d.noteSlow(err))})
		d.Unwatched = true // no event will say when to try again
	}
	if expired {
		last := d.lastHealth(component.Name)
		last.DeepCopyInto(&status)
	}
	for _, f := range slices.Backward(trouble) {
		f.mark(&status)
	}
	if d.judged == nil {
		d.judged = map[string]v1beta1.ComponentStatus{}
	}
	d.judged[component.Name] = status
	return status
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

// entriesOf returns what the run has recorded for a component.
func (d *Delivery) entriesOf(component string) []v1beta1.ManagedResource {
	if d.byComponent == nil {
		d.byComponent = map[string][]v1beta1.ManagedResource{}
		if t := d.Ledger.Current(d.Run); t != nil {
			for _, entry := range t.Entries {
				if !entry.Deleted && entry.Creator != creatorPolicy {
					d.byComponent[entry.Component] = append(d.byComponent[entry.Component], entry)
				}
			}
		}
	}
	return d.byComponent[component]
}

// Applied lists the objects that the run has recorded. It reports false if the run has no tracker.
func (d *Delivery) Applied() ([]v1beta1.ClusterObjectReference, bool) {
	t := d.Ledger.Current(d.Run)
	if t == nil {
		return nil, false
	}
	var applied []v1beta1.ClusterObjectReference
	for _, entry := range lastEntries(t) {
		if !entry.Deleted {
			applied = append(applied, entry.ClusterObjectReference)
		}
	}
	return applied, true
}

// lastEntries returns one entry for each object of a tracker: the one that has its manifest.
func lastEntries(t *tracker.Tracker) []v1beta1.ManagedResource {
	last := make(map[live.Key]int, len(t.Entries))
	for i, entry := range t.Entries {
		last[tracker.KeyOf(entry)] = i
	}
	if len(last) == len(t.Entries) {
		return t.Entries
	}
	entries := make([]v1beta1.ManagedResource, 0, len(last))
	for i, entry := range t.Entries {
		if last[tracker.KeyOf(entry)] == i {
			entries = append(entries, entry)
		}
	}
	return entries
}
