package diff

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// leftover is a tracked object that is not among those rendered.
type leftover struct {
	removal apply.Removal
	// lasts is set if it outlives revisions, unsure if what cannot be rendered here may want it, and ofRun if the run's own tracker has it.
	lasts, unsure, ofRun bool

	entry v1beta1.ManagedResource
	apply.Outcome
	err error
}

// sweep foresees what the end of a successful run does with the objects that it no longer wants.
func (j *job) sweep(ctx context.Context, wanted sets.Set[live.Key]) {
	leftovers := slices.DeleteFunc(j.leftovers(wanted), func(l *leftover) bool { return l.unsure || l.ofRun && !j.ofLaterRun })
	pruning, removals := j.pruningOf(ctx, leftovers), []*apply.Removal{}
	for _, l := range leftovers {
		l.removal.Pruning, l.removal.Passive = pruning, l.lasts || j.rules.KeepLegacy
		removals = append(removals, &l.removal)
	}
	failures := j.Applier.SpareContents(ctx, j.Application, removals, wanted, j.lasting())
	concurrently(leftovers, func(l *leftover) {
		if l.err = failures[l.removal.Ref.Key]; l.err == nil {
			l.Outcome, l.err = j.Applier.PreviewRemoval(ctx, j.Application, l.removal)
		}
	})
	for _, l := range leftovers {
		switch ref := l.removal.Ref; {
		case j.isOutOfSight(l.err):
		case j.Inspector.Cluster.Fleet().IsAbandoned(ref.Cluster):
			j.notef("%s is not rendered, and stays since its cluster has been abandoned", ref)
		case cluster.IsUnknown(l.err):
			j.unknownf("%s is no longer rendered, and cannot be removed while its cluster is not a member", ref)
		case l.err != nil:
			j.Errors = append(j.Errors, l.err)
		case l.Fate == apply.FateNone:
		case l.lasts || j.rules.KeepLegacy:
			j.notef("%s is not rendered, and a garbage-collect policy keeps it", ref)
		case len(j.course.Opaque) > 0:
			j.unknownf("%s is no longer rendered; it stays only if a step such as %q applies it", ref, j.course.Opaque[0].Step)
		default:
			j.letGo(l)
			j.noteDeleteHooks(l)
		}
	}
}

// lasting returns the objects that outlive revisions.
func (j *job) lasting() sets.Set[live.Key] {
	keys := sets.New[live.Key]()
	for _, t := range j.trackers {
		for _, entry := range t.Entries {
			if !t.IsVersioned() || tracker.NotesOf(entry).Lasting {
				keys.Insert(tracker.KeyOf(entry))
			}
		}
	}
	return keys
}

// pruningOf describes the deletions as the controller would after the run.
func (j *job) pruningOf(ctx context.Context, leftovers []*leftover) *apply.Pruning {
	output := deliver.Output{Objects: len(j.wanted) + len(j.unsure), OfComponents: len(j.unsure)}
	for _, w := range j.wanted {
		if !w.ofPolicy {
			output.OfComponents++
		}
	}
	var absent sets.Set[string] // a new run has none, since it begins now
	if latest := j.app.Status.LatestRevision; latest != nil && latest.Name == j.revision.Ref.Name {
		absent = j.ledger.AbsentClusters(tracker.Run{Revision: latest.Name, PublishVersion: j.app.Annotations[oam.AnnotationPublishVersion]})
	}
	dropped, missed := make([]v1beta1.ManagedResource, len(leftovers)), sets.New[live.Key]()
	for i, l := range leftovers {
		dropped[i] = l.entry
		if absent.Has(l.removal.Ref.Cluster) {
			missed.Insert(l.removal.Ref.Key)
		}
	}
	return &apply.Pruning{Rules: []*policy.Rules{j.rules}, Empty: output.IsEmpty(dropped), Missed: missed, Stateful: j.stateful(ctx, leftovers)}
}

// stateful returns the leftovers of the kinds whose state is saved. A run that moves state has a step that cannot be followed here.
func (j *job) stateful(ctx context.Context, leftovers []*leftover) sets.Set[live.Key] {
	stateful := sets.New[live.Key]()
	if !slices.ContainsFunc(leftovers, func(l *leftover) bool { return l.removal.Ref.Group != "" }) {
		return stateful
	}
	var registrations extensions.OperatorRegistrationList
	_ = j.Inspector.Reader.List(ctx, &registrations) // without them a deletion is still shown, only not as held
	for _, l := range leftovers {
		if operator.Registrations(registrations.Items).KeepState(l.removal.Ref.GroupKind) {
			stateful.Insert(l.removal.Ref.Key)
		}
	}
	return stateful
}

func (j *job) letGo(l *leftover) {
	change := Change{Action: Delete, Ref: l.removal.Ref, Remark: "no longer rendered"}
	switch l.Fate {
	case apply.FateReleased:
		change.Action, change.Remark = Release, "no longer rendered; it stays, and is no longer managed"
	case apply.FateLeftToSharers:
		change.Action, change.Remark = Release, "no longer rendered; it stays with the other Applications that share it"
	case apply.FateUnconfirmed:
		change.hold(l.Unconfirmed)
	}
	if change.Action == Delete {
		if err := j.describe(&change, l.Object, nil); err != nil {
			j.Errors = append(j.Errors, err)
		}
	}
	j.Changes = append(j.Changes, change)
}

// leftovers gathers what the trackers say of each object. One entry that saves it is enough.
func (j *job) leftovers(wanted sets.Set[live.Key]) (all []*leftover) {
	written, _ := policy.RulesOf(j.app.Spec.Policies, j.app.Labels) // even what is not published can save an object
	byKey := map[live.Key]*leftover{}
	for n, t := range j.trackers {
		for _, entry := range t.Entries {
			ref, notes := live.RefFrom(entry.ClusterObjectReference), tracker.NotesOf(entry)
			// A release's records, its groundwork and what its hooks have made stay with the release.
			staysWithRelease := notes.Listed || ref.IsHelmRecord() || slices.Contains(j.groundwork, ref.Key)
			if wanted.Has(ref.Key) || staysWithRelease && slices.Contains(j.releases, placedRelease{ref.Cluster, notes.Release}) {
				continue
			}
			l := byKey[ref.Key]
			if l == nil {
				l = &leftover{entry: entry, removal: apply.Removal{Ref: ref, Rules: []*policy.Rules{j.rules, written}}}
				byKey[ref.Key], all = l, append(all, l)
			}
			l.removal.Orphan, l.removal.Protected = l.removal.Orphan || entry.SkipGC, l.removal.Protected || notes.Protected
			l.lasts, l.unsure = l.lasts || notes.Lasting || !t.IsVersioned(), l.unsure || j.mayComeAgain(entry)
			l.ofRun = l.ofRun || n == 0 && t.IsVersioned() && t.Revision() == j.revision.Ref.Name
		}
	}
	return all
}

// mayComeAgain reports whether what made an object is still there, and has been reported as unknown.
func (j *job) mayComeAgain(entry v1beta1.ManagedResource) bool {
	if j.unsure[entry.Component] || len(j.course.Opaque) == 0 {
		return j.unsure[entry.Component]
	}
	return entry.Component == "" || !j.course.Delivers(entry.Component) &&
		slices.ContainsFunc(j.revision.Snapshot.Application.Spec.Components, func(component v1beta1.Component) bool { return component.Name == entry.Component })
}
