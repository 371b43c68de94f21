package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/course"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/tracker"
)

var errNeedsKey = errors.New("its name has a keyed hash")

// Output is what the controller's limits and gates judge of a run. It leaves out what cannot be rendered here.
type Output struct {
	Objects                              int
	Bytes                                int64
	UnknownProperties, MissingProperties []string
	// Mistakes would fail a run at its start.
	Mistakes []validate.Mistake
}

func (o *Output) add(objects []wanted) error {
	for _, w := range objects {
		encoded, err := json.Marshal(w.object.Object)
		if err != nil {
			return err
		}
		o.Objects, o.Bytes = o.Objects+1, o.Bytes+int64(len(encoded))
	}
	return nil
}

// render collects the objects of the policies and of each unit, in the order in which a run would apply them.
func (j *job) render(ctx context.Context, subject *v1beta1.Application) error {
	snapshot := j.revision.Snapshot
	plan, err := workflow.Build(snapshot)
	if err != nil {
		return err
	}
	j.output.Mistakes = validate.Run(snapshot, plan, !j.Gates.NoDeprecatedSelector)
	if len(j.output.Mistakes) > 0 && !j.ofLaterRun {
		for _, mistake := range j.output.Mistakes {
			j.fail(mistake)
		}
		return nil
	}
	j.course = j.follow(snapshot, plan)
	for _, step := range j.course.Opaque {
		if errors.Is(step.Err, course.ErrNeedsFleet) {
			_, unread := j.Inspector.Cluster.Fleet().Members()
			j.unknownf("step %q is not followed, since %v: %v", step.Step, step.Err, unread)
			continue
		} else if step.Err != nil {
			return fmt.Errorf("step %q: %w", step.Step, step.Err)
		}
		j.unknownf("what step %q (%s) applies or deletes is known only once it runs", step.Step, step.Type)
	}
	for _, name := range j.course.Conditional {
		j.unknownf("step %q is taken to run; if its condition is false, what only it delivers is not applied, or is deleted", name)
	}
	input := render.Input{Application: subject, Revision: j.revision.Ref, Definitions: &snapshot.Definitions, ClusterVersion: j.ClusterVersion, Custom: j.revision.Custom()}
	for _, p := range render.ObjectPolicies(input.Definitions, &subject.Spec) {
		result, err := j.Renderer.Policy(ctx, input, p)
		j.take(ctx, p.Name, fmt.Sprintf("policy %q", p.Name), nil, result, err)
	}
	for _, unit := range j.course.Units {
		switch name := unit.Component.Name; {
		case unit.TakesInputs:
			j.doubt(name, "%s takes inputs, so its objects are known only once step %q runs", unit.Subject(), unit.Step)
		case downloads(unit.Component):
			j.doubt(name, "%s has objects from URLs, which are not fetched here", unit.Subject())
		case j.copiesWithheldSecrets(unit.Component):
			j.doubt(name, "%s copies Secrets, whose stored values only the controller can read", unit.Subject())
		default:
			result, err := j.renderUnit(ctx, input, unit)
			j.take(ctx, name, unit.Subject(), &unit, result, err)
		}
	}
	return nil
}

func (j *job) renderUnit(ctx context.Context, input render.Input, unit course.Unit) (result *render.Result, err error) {
	if input.ClusterVersion, err = j.Inspector.Cluster.Version(unit.Placement.Cluster); err != nil {
		return nil, err
	}
	if input.Component, err = revision.ReferredBy(j.revision.Snapshot, unit.Component); err != nil {
		return nil, err
	}
	if input.LiveWorkload, err = j.liveWorkload(ctx, unit); err != nil {
		return nil, err
	}
	input.Placement, input.HasObject = unit.Placement, j.ledger.HasObject
	input.KeyedHash = func(purpose, hash string) (string, error) {
		key, err := j.Inspector.Key(ctx, "")
		if err != nil {
			return "", fmt.Errorf("%w: %w", errNeedsKey, err)
		}
		return key.Hash(ctx, purpose, j.app.Namespace, j.app.Name, hash)
	}
	if result, err = j.component(ctx, input); err != nil {
		return nil, err
	}
	if findings, err := j.Renderer.Properties(ctx, input); err == nil {
		for _, unknown := range findings.Unknown {
			j.notef("%v", unknown)
			j.output.UnknownProperties = append(j.output.UnknownProperties, unknown.Error())
		}
		for _, missing := range findings.Missing {
			j.output.MissingProperties = append(j.output.MissingProperties, missing.Error())
		}
	}
	if !render.HasStage(input.Definitions, unit.Component, v1beta1.StagePostDispatch) {
		return result, nil
	}
	if _, late := j.Renderer.Varies(input.Definitions, unit.Component); late {
		j.doubt(unit.Component.Name, "%s has a PostDispatch trait whose objects are known only once the workload is healthy", unit.Subject())
		return result, nil
	}
	input.PostDispatch = true
	return j.component(ctx, input)
}

// take keeps the objects of a unit, or of a policy if that is nil, or says why there are none.
func (j *job) take(ctx context.Context, name, source string, unit *course.Unit, result *render.Result, err error) {
	switch {
	case errors.Is(err, render.ErrNeedsCall), errors.Is(err, errNeedsKey):
		j.doubt(name, "the objects of %s are not known, since %v", source, err)
	case j.isOutOfSight(err):
		j.unsure[name] = true
	case err != nil:
		j.Errors = append(j.Errors, err)
	default:
		objects := make([]wanted, len(result.Objects))
		for i, object := range result.Objects {
			objects[i] = wanted{object: object, source: source, sensitive: result.Sensitive, ofPolicy: unit == nil}
			if unit != nil && j.isLate(unit, object.GetLabels()[oam.LabelTraitType]) {
				objects[i].lateFor = unit
			}
		}
		if objects, err = j.unpackReleases(ctx, objects); j.isOutOfSight(err) {
			j.unsure[name] = true
		} else if err != nil {
			j.Errors = append(j.Errors, fmt.Errorf("%s: %w", source, err))
		}
		j.wanted = append(j.wanted, objects...)
		j.fail(j.output.add(objects))
	}
}

// isLate reports whether the objects with a trait's label wait for the unit to be healthy.
func (j *job) isLate(unit *course.Unit, trait string) bool {
	return !j.Gates.SingleStage && render.StageOfObject(&j.revision.Snapshot.Definitions, unit.Component, trait) == v1beta1.StagePostDispatch
}

func (j *job) doubt(name, format string, args ...any) {
	j.unsure[name] = true
	j.unknownf(format, args...)
}

// liveWorkload returns the workload that any run has applied for a unit, if one of its templates may read it.
func (j *job) liveWorkload(ctx context.Context, unit course.Unit) (json.RawMessage, error) {
	if early, _ := j.Renderer.Varies(&j.revision.Snapshot.Definitions, unit.Component); !early {
		return nil, nil
	}
	for _, t := range j.trackers {
		i := slices.IndexFunc(t.Entries, func(entry v1beta1.ManagedResource) bool { return entry.Trait == "" && j.isEntryOf(&unit, entry) })
		if i < 0 {
			continue
		}
		ref := live.RefFrom(t.Entries[i].ClusterObjectReference)
		switch object, err := j.Inspector.Cluster.Fetch(ctx, ref); {
		case err != nil && !meta.IsNoMatchError(err):
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		case object != nil:
			return object.JSON, nil
		}
		break
	}
	return nil, nil
}

func (j *job) isEntryOf(unit *course.Unit, entry v1beta1.ManagedResource) bool {
	notes, place := tracker.NotesOf(entry), unit.Placement
	return entry.Component == unit.Component.Name && notes.ReplicaKey == place.ReplicaKey &&
		cmp.Or(entry.Cluster, oam.LocalCluster) == cmp.Or(place.Cluster, oam.LocalCluster) &&
		(cmp.Or(notes.Namespace, j.app.Namespace) == cmp.Or(place.Namespace, j.app.Namespace) || !tracker.IsNoted(entry) && entry.Namespace == place.Namespace)
}
