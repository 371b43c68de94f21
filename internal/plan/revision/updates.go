package revision

import (
	"context"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Why an update waits for the next revision.
const (
	heldBySetting = "apply-policy-updates is off"
	heldByFailure = "the new version fails"
	heldByRewrite = "it rewrites the spec"
)

// update is a definition of a scoped policy that is no longer as the latest revision has it.
type update struct {
	// ScopedPolicy is one use of today's definition or, if that is gone, of the revision's.
	render.ScopedPolicy
	isAdded, isRemoved bool
	// held says why the update is not taken. It is empty if it is.
	held     string
	settings Settings
}

// pinnedPolicies returns the policies of app with the definitions of a revision.
func (r Resolver) pinnedPolicies(app *v1beta1.Application, latest *Revision) ([]render.ScopedPolicy, error) {
	policies, err := render.ScopedPolicies(latest.Snapshot.PolicyDefinitions, &app.Spec, r.Policies.globalsFor(app) != NoGlobals)
	for i, policy := range policies {
		policies[i].Version = latest.Snapshot.PolicyVersions[policy.VersionKey()]
	}
	return policies, err
}

// findUpdates compares pinned with today's policies, and holds the updates that no evaluation could turn on. A fault in today's
// definitions is reported only to an Application that follows them all.
func (r Resolver) findUpdates(ctx context.Context, app *v1beta1.Application, pinned []render.ScopedPolicy) (updates []update, _ error) {
	today, err := r.Catalog.ScopedPolicies(ctx, app, r.Policies.globalsFor(app))
	if err != nil && r.Policies.settingsOf(app, "", nil).followsAll() {
		return nil, err
	} else if err != nil {
		today = pinned
	}
	before, now := byType(pinned), byType(today)
	for typ, policy := range now {
		if old, had := before[typ]; !had || !meaning.DeepEqual(policyContent(old.Definition), policyContent(policy.Definition)) {
			updates = append(updates, update{ScopedPolicy: policy, isAdded: !had})
		}
	}
	for typ, policy := range before {
		if _, has := now[typ]; !has {
			updates = append(updates, update{ScopedPolicy: policy, isRemoved: true})
		}
	}
	slices.SortFunc(updates, func(a, b update) int { return strings.Compare(a.Type, b.Type) })
	for i, u := range updates {
		updates[i].settings = r.Policies.settingsOf(app, u.Type, nil)
		if !r.Policies.settingsAtMost(app, u.ScopedPolicy).ApplyPolicyUpdates {
			updates[i].held = heldBySetting
		}
	}
	return updates, nil
}

func (s Settings) followsAll() bool { return s.implied && s.AutoRevision }

func byType(policies []render.ScopedPolicy) map[string]render.ScopedPolicy {
	all := make(map[string]render.ScopedPolicy, len(policies))
	for _, policy := range policies {
		all[policy.Type] = policy
	}
	return all
}

// runWithUpdates runs the revision's policies with the updates that are taken. A template has its own say in that, so each
// update is tried in its place, and the policies are run again without those that turn out to be held.
func (r Resolver) runWithUpdates(ctx context.Context, app *v1beta1.Application, latest *Revision, pinned []render.ScopedPolicy, updates []update) (Desired, error) {
	review := func(removals bool, d Desired, err error) (heldMore bool) {
		for i := range updates {
			if u := &updates[i]; u.held == "" && u.isRemoved == removals {
				r.review(u, app, latest, d, err)
				heldMore = heldMore || u.held != ""
			}
		}
		return heldMore
	}
	if slices.ContainsFunc(updates, func(u update) bool { return u.isRemoved && u.held == "" }) {
		before, _ := r.run(ctx, app, pinned) // a policy that fails may be removed for that very reason
		review(true, before, nil)
	}
	for {
		policies, err := withUpdates(app, pinned, updates)
		if err != nil {
			return Desired{}, err
		}
		d, err := r.run(ctx, app, policies)
		if !review(false, d, err) {
			return d, err
		}
	}
}

// review decides on an update, given a run in which its policy had a part.
func (r Resolver) review(u *update, app *v1beta1.Application, latest *Revision, d Desired, err error) {
	if err != nil && !u.settings.followsAll() {
		u.held = heldByFailure
	} else if err == nil && len(d.effects()) == 0 && !u.settings.ApplyPolicyUpdates {
		u.held = heldBySetting
	}
	for _, effect := range d.effects() {
		if effect.Type != u.Type {
			continue
		}
		u.settings = r.Policies.settingsAfter(app, effect)
		rewrites := effect.Output != nil && effect.Output.SetsSpec()
		switch {
		case u.settings.followsAll():
		case effect.Err != nil && !u.isRemoved:
			u.held = heldByFailure
		case !u.settings.ApplyPolicyUpdates:
			u.held = heldBySetting
		// vela-core holds such an update whatever the settings, and taking over from it must roll out nothing.
		case rewrites && (!u.settings.AutoRevision || latest.isOfVelaCore()):
			u.held = heldByRewrite
		}
	}
}

// withUpdates returns pinned with the updates that are not held, in the order in which they run.
func withUpdates(app *v1beta1.Application, pinned []render.ScopedPolicy, updates []update) ([]render.ScopedPolicy, error) {
	if len(updates) == 0 {
		return pinned, nil
	}
	chosen := byType(pinned)
	for _, u := range updates {
		if u.held == "" && u.isRemoved {
			delete(chosen, u.Type)
		} else if u.held == "" {
			chosen[u.Type] = u.ScopedPolicy
		}
	}
	definitions := make(map[string]*v1beta1.PolicyDefinition, len(chosen))
	for typ, policy := range chosen {
		definitions[typ] = policy.Definition
	}
	policies, err := render.ScopedPolicies(definitions, &app.Spec, true)
	for i, policy := range policies {
		policies[i].Version = chosen[policy.Type].Version
	}
	return policies, err
}
