package diff

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// removal is a tracked object that the run does not want, with what would become of it.
type removal struct {
	prune.Removal
	apply.RemovalPreview
	// lasts is set for one that outlives revisions.
	lasts bool
	err   error
}

// prune shows what the end of a successful run does with the objects that it no longer wants.
func (j *job) prune(ctx context.Context) {
	recorded := j.entriesAfterRun()
	after := j.inventory.AfterRun(recorded, j.isNewRun)
	plan := prune.AfterRun(after, prune.Everything, j.stateful(ctx, after))

	var removals []*removal
	var planned []*prune.Removal
	for _, object := range plan.Objects {
		r := &removal{Removal: object.Removal}
		removals, planned = append(removals, r), append(planned, &r.Removal)
	}
	failures := j.Applier.ProtectContents(ctx, j.Application, planned, plan.Staying, plan.Lasting)
	wanted := inventory.Trackers{after.Current}.Keys()
	for _, ref := range after.Wanted().Refs() {
		if plan.Lasting.Has(ref.Key) && !wanted.Has(ref.Key) {
			removals = append(removals, &removal{Removal: prune.Removal{Ref: ref}, lasts: true})
		}
	}
	concurrently(removals, func(r *removal) {
		r.err = failures[r.Ref.Key]
		if r.err == nil {
			r.RemovalPreview, r.err = j.Applier.PreviewRemoval(ctx, j.Application, r.Removal)
		}
	})
	for _, r := range removals {
		switch ref := r.Ref; {
		case j.isUnreachable(r.err):
		case j.Inspector.Cluster.Fleet().IsAbandoned(ref.Cluster):
			j.notef("%s is not rendered, and stays since its cluster has been abandoned", ref)
		case cluster.IsUnknown(r.err):
			j.unknownf("%s is no longer rendered, and cannot be removed while its cluster is not a member", ref)
		case r.err != nil:
			j.Errors = append(j.Errors, r.err)
		case r.Action == prune.None:
		case r.lasts || r.Passive:
			j.notef("%s is not rendered, and a garbage-collect policy keeps it", ref)
		case len(j.deliveries.Unknown) > 0:
			j.unknownf("%s is no longer rendered; it stays only if a step such as %q applies it", ref, j.deliveries.Unknown[0].Step)
		default:
			j.addRemoval(r)
			j.noteDeleteHooks(r)
		}
	}
}

// entriesAfterRun returns what the run's tracker would list. What cannot be rendered here is taken to be as it is today.
func (j *job) entriesAfterRun() (entries []inventory.Entry) {
	for _, tried := range j.dryRuns {
		entries = append(entries, inventory.WithRef(tried.entry, tried.manifest.Ref))
	}
	for name := range j.unknown {
		entries = append(entries, inventory.Entry{Component: name}) // so that the run does not count as empty
	}
	for _, entry := range j.inventory.All.Entries() {
		key, metadata := inventory.KeyOf(entry), inventory.MetadataOf(entry)
		// A Helm release's records, its prerequisites and what its hooks have made stay with the release.
		staysWithRelease := metadata.Unmanaged || key.IsHelmRecord() || slices.Contains(j.prerequisites, key)
		if j.mayComeAgain(entry) || staysWithRelease && slices.Contains(j.releases, placedRelease{key.Cluster, metadata.HelmRelease}) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// mayComeAgain reports whether what made an object is still there, and has been reported as unknown.
func (j *job) mayComeAgain(entry inventory.Entry) bool {
	if j.unknown[entry.Component] || len(j.deliveries.Unknown) == 0 {
		return j.unknown[entry.Component]
	}
	inSpec := slices.ContainsFunc(j.target.Spec().Components, func(component v1beta1.Component) bool { return component.Name == entry.Component })
	return entry.Component == "" || inSpec && !j.deliveries.Delivers(entry.Component)
}

// stateful returns the unwanted objects of the kinds whose state is saved. A run that moves state has a step that cannot be followed here.
func (j *job) stateful(ctx context.Context, after *inventory.Inventory) sets.Set[live.Key] {
	unwanted, _ := prune.Unwanted(after, prune.Everything)
	stateful := sets.New[live.Key]()
	if !slices.ContainsFunc(unwanted, func(entry inventory.Entry) bool { return inventory.KeyOf(entry).Group != "" }) {
		return stateful
	}
	var registrations extensions.OperatorRegistrationList
	_ = j.Inspector.Reader.List(ctx, &registrations) // without them a deletion is still shown, only not as held
	for _, entry := range unwanted {
		if key := inventory.KeyOf(entry); operator.Registrations(registrations.Items).KeepState(key.GroupKind) {
			stateful.Insert(key)
		}
	}
	return stateful
}

func (j *job) addRemoval(r *removal) {
	change := Change{Action: Delete, Ref: r.Ref, Remark: "no longer rendered"}
	switch r.Action {
	case prune.Orphan:
		change.Action, change.Remark = Release, "no longer rendered; it stays, and is no longer managed"
	case prune.LeaveToSharers:
		change.Action, change.Remark = Release, "no longer rendered; it stays with the other Applications that share it"
	case prune.Hold:
		change.hold(r.Decision.Unconfirmed)
	}
	if change.Action == Delete {
		j.fail(j.describe(&change, r.Object, nil))
	}
	j.Changes = append(j.Changes, change)
}
