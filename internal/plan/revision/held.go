package revision

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// betweenRevisions is Desired for an Application that nobody has edited since its latest revision, or whose publishVersion
// freezes that. The policies' settings say what may change all the same.
func (r Resolver) betweenRevisions(ctx context.Context, app *v1beta1.Application, latest *Revision) (d Desired, err error) {
	frozen := latest.Freezes(app)
	var updates []update
	pinned, err := r.pinnedPolicies(app, latest)
	if err == nil && !frozen {
		updates, err = r.findUpdates(ctx, app, pinned)
	}
	if err == nil {
		d, err = r.runWithUpdates(ctx, app, latest, pinned, updates)
	}
	if err != nil && frozen {
		return Desired{App: withSpec(app, app.Spec), UpToDate: true, RewriteFailed: true}, nil // whatever is wrong is not part of what was published
	}
	if err != nil {
		return d, err
	}
	stored, err := r.originOf(ctx, latest, d)
	if err != nil {
		return d, err
	}

	inForce := &latest.Snapshot.Application
	followsSpec, followsContext := r.follows(app, d, updates)
	specDiffers := !SameSpec(&d.App.Spec, &inForce.Spec)
	isUpdated := slices.ContainsFunc(updates, func(u update) bool { return u.held == "" && !u.settings.implied })
	mayChange := !frozen && d.GlobalFailure == nil && !d.HasTransientFailure()
	isNew := mayChange && (isUpdated || followsSpec && specDiffers || followsContext && d.origin != stored)

	if specDiffers && (!isNew || !followsSpec) {
		d.App.Spec = inForce.Spec
	}
	d.noteHeldUpdates(updates)
	if !isNew {
		d.holdData(app, &inForce.ObjectMeta, stored, updates)
	}
	d.UpToDate = frozen || d.GlobalFailure != nil || !isNew && !FollowsDefinitions(app)
	return d, nil
}

// follows reports whether a change in the rewritten spec, and one in the context, makes a revision. If any policies rewrite the
// spec, it is for them to say.
func (r Resolver) follows(app *v1beta1.Application, d Desired, updates []update) (spec, custom bool) {
	all := slices.Clone(d.Settings)
	for _, u := range updates {
		if u.isRemoved && u.held == "" {
			all = append(all, u.settings)
		}
	}
	if len(all) == 0 {
		all = append(all, r.Policies.settingsOf(app, "", nil))
	}
	var deciding []Settings
	for i, effect := range d.effects() {
		if effect.Output != nil && effect.Output.SetsSpec() {
			deciding = append(deciding, d.Settings[i])
		}
	}
	if len(deciding) == 0 {
		deciding = all
	}
	return slices.ContainsFunc(deciding, func(s Settings) bool { return s.AutoRevision }), slices.ContainsFunc(all, Settings.followsAll)
}

func (d *Desired) notePending(policyType, message string) {
	if d.Pending == nil {
		d.Pending = map[string]string{}
	}
	d.Pending[policyType] = cmp.Or(d.Pending[policyType], message)
}

func (d *Desired) noteHeldUpdates(updates []update) {
	for _, u := range updates {
		if u.held == "" {
			continue
		}
		what := "the definition has changed"
		if u.isRemoved {
			what = "the policy is gone"
		} else if u.isAdded {
			what, d.Waiting = "the policy is new", append(d.Waiting, u.ScopedPolicy)
		}
		d.notePending(u.Type, fmt.Sprintf("update pending: %s, which takes effect with the next revision, since %s", what, u.held))
	}
}

// holdData takes back the changes of context, labels and annotations that wait for the next revision. inForce is the
// Application's metadata as the latest revision has it.
func (d *Desired) holdData(app *v1beta1.Application, inForce *metav1.ObjectMeta, stored Origin, updates []update) {
	contextDiffers := d.origin.Custom != stored.Custom
	d.origin = stored
	if d.Rewrite == nil {
		return
	}
	// Of each key, the last policy that gives it decides.
	labelsLeft, annotationsLeft := sets.KeySet(d.Rewrite.Labels), sets.KeySet(d.Rewrite.Annotations)
	for i, effect := range slices.Backward(d.effects()) {
		if effect.Output == nil {
			continue
		}
		applies := d.Settings[i].ApplyDataChanges || slices.ContainsFunc(updates, func(u update) bool { return u.Type == effect.Type && u.held == "" })
		isPending := contextDiffers && len(effect.Output.Ctx) > 0
		for key := range effect.Output.Labels {
			if labelsLeft.Has(key) && !applies {
				isPending = holdKey(key, d.App.Labels, app.Labels, inForce.Labels) || isPending
			}
			labelsLeft.Delete(key)
		}
		for key := range effect.Output.Annotations {
			if annotationsLeft.Has(key) && !applies {
				isPending = holdKey(key, d.App.Annotations, app.Annotations, inForce.Annotations) || isPending
			}
			annotationsLeft.Delete(key)
		}
		if isPending {
			d.notePending(effect.Type, "data change pending: the output has changed, which takes effect with the next revision")
		}
	}
}

// holdKey keeps a new value out of wanted, and reports whether there was one. The value that the revision has is no change, so
// the policy still puts that back.
func holdKey(key string, wanted, present, inForce map[string]string) (isHeld bool) {
	old, had := inForce[key]
	value, has := present[key]
	switch {
	case had && old == wanted[key], has && value == wanted[key]:
		return false
	case has:
		wanted[key] = value
	case had:
		wanted[key] = old
	default:
		delete(wanted, key)
	}
	return true
}
