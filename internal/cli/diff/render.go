package diff

import (
	"context"
	"errors"
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

var errNeedsKey = errors.New("its name has a keyed hash")

// Output is what the controller's limits and feature gates check of a run. It leaves out what cannot be rendered here.
type Output struct {
	limits.Size
	Properties render.Findings
	// Mistakes would fail a run at its start.
	Mistakes []validate.Mistake
}

// render collects the objects of the policies and of each instance, in the order in which a run would apply them.
func (j *job) render(ctx context.Context) error {
	snapshot := j.target.Revision.Snapshot
	plan, err := workflow.Build(snapshot)
	if err != nil {
		return err
	}
	j.output.Mistakes = validate.Run(snapshot, plan, !j.Gates.NoDeprecatedSelector)
	if len(j.output.Mistakes) > 0 && !j.isLaterRun {
		for _, mistake := range j.output.Mistakes {
			j.fail(mistake)
		}
		return nil
	}
	steps := j.place(snapshot, plan)
	j.output.Properties = steps.CheckProperties(j.Renderer)
	refused, ignored := j.output.Properties.Split(render.Strictness{})
	for _, unknown := range ignored {
		j.notef("%v", unknown)
	}
	for _, misspelt := range refused {
		if !j.isLaterRun {
			j.fail(misspelt)
		}
	}
	for _, step := range j.deliveries.Unknown {
		switch {
		case errors.Is(step.Err, placement.ErrNeedsFleet):
			_, unread := j.Inspector.Cluster.Fleet().Members()
			j.unknownf("step %q is not followed, since %v: %v", step.Step, step.Err, unread)
		case step.Err != nil:
			return fmt.Errorf("step %q: %w", step.Step, step.Err)
		default:
			j.unknownf("what step %q (%s) applies or deletes is known only once it runs", step.Step, step.Type)
		}
	}
	for _, name := range j.deliveries.Conditional {
		j.unknownf("step %q is taken to run; if its condition is false, what only it delivers is not applied, or is deleted", name)
	}

	for _, p := range j.target.ObjectPolicies() {
		result, err := j.Renderer.Policy(ctx, j.target.RenderInput(render.Instance{}, j.ClusterVersion), p)
		j.take(ctx, p.Name, fmt.Sprintf("policy %q", p.Name), nil, result, err)
	}
	for _, instance := range j.deliveries.Instances {
		component, err := revision.ReferredBy(snapshot, instance.Component)
		switch name := instance.Component.Name; {
		case instance.TakesInputs:
			j.markUnknown(name, "%s takes inputs, so its objects are known only once step %q runs", instance, instance.Step)
		case downloads(instance.Component):
			j.markUnknown(name, "%s has objects from URLs, which are not fetched here", instance)
		case err != nil:
			j.fail(err)
		case revision.HasPlaceholders(component):
			j.markUnknown(name, "%s copies Secrets, whose stored values only the controller can read", instance)
		default:
			result, err := j.renderInstance(ctx, placement.Instance{Instance: render.Instance{Component: component, Placement: instance.Placement}})
			j.take(ctx, name, instance.String(), &instance, result, err)
		}
	}
	return nil
}

func (j *job) renderInstance(ctx context.Context, instance placement.Instance) (*render.Result, error) {
	version, err := j.Inspector.Cluster.Version(instance.Placement.Cluster)
	if err != nil {
		return nil, err
	}
	facts := render.Cluster{HasObject: j.inventory.HasObject, KeyedHash: func(purpose, hash string) (string, error) {
		key, err := j.Inspector.Key(ctx, "")
		if err != nil {
			return "", fmt.Errorf("%w: %w", errNeedsKey, err)
		}
		return deliver.KeyedHash(ctx, key, j.app)(purpose, hash)
	}}
	readsWorkload, lateVaries := j.Renderer.Varies(j.target.Definitions(), instance.Component)
	if readsWorkload {
		facts.LiveWorkload, err = deliver.LiveWorkload(j.inventory, instance.Instance, func(ref live.Ref) (*live.Object, error) { return j.Inspector.Cluster.Fetch(ctx, ref) })
		if err != nil {
			return nil, fmt.Errorf("reading the workload of %s: %w", instance, err)
		}
	}
	hasLate := j.target.HasStage(instance.Component, v1beta1.StagePostDispatch)
	if hasLate && lateVaries {
		j.markUnknown(instance.Component.Name, "%s has a PostDispatch trait whose objects are known only once the workload is healthy", instance)
	}
	return j.component(ctx, j.target.RenderInput(instance.Instance, version).On(facts, hasLate && !lateVaries))
}

// take keeps the objects of an instance, or of a policy if that is nil, or says why there are none.
func (j *job) take(ctx context.Context, name, source string, instance *placement.Instance, result *render.Result, err error) {
	switch {
	case errors.Is(err, render.ErrNeedsCall), errors.Is(err, errNeedsKey):
		j.markUnknown(name, "the objects of %s are not known, since %v", source, err)
		return
	case j.isUnreachable(err):
		j.unknown[name] = true
		return
	case err != nil:
		j.Errors = append(j.Errors, err)
		return
	}
	objects := make([]wanted, len(result.Objects))
	for i, object := range result.Objects {
		objects[i] = wanted{object: object, entry: inventory.EntryForPolicy(name), source: source, sensitive: result.Sensitive}
		if instance == nil {
			continue
		}
		objects[i].entry = inventory.WithMetadata(inventory.EntryFor(inventory.NewInstanceID(j.app.Namespace, name, instance.Placement), object, result.Sensitive))
		if j.target.StageOf(instance.Component, objects[i].entry.Trait) == v1beta1.StagePostDispatch {
			objects[i].lateFor = instance
		}
	}
	objects, err = j.unpackReleases(ctx, objects)
	if j.isUnreachable(err) {
		j.unknown[name] = true
	} else if err != nil {
		j.Errors = append(j.Errors, fmt.Errorf("%s: %w", source, err))
	}
	j.wanted = append(j.wanted, objects...)
	for _, w := range objects {
		j.fail(j.output.Add(w.object))
	}
}

func (j *job) markUnknown(name, format string, args ...any) {
	j.unknown[name] = true
	j.unknownf(format, args...)
}
