package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/process/fair"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// renderer gives templates what they need from the cluster.
type renderer struct {
	d *Delivery
	// ready holds, by component, what Preflight has rendered and the first step can use.
	ready map[string]render.Result
}

// request returns the objects of a request, which belong to the caller. late adds those of its PostDispatch traits.
func (r *renderer) request(ctx context.Context, request Request, late bool) (result render.Result, err error) {
	result, isReady := r.ready[request.Component.Name]
	delete(r.ready, request.Component.Name)
	if !isReady || late || request.Placement != (render.Placement{}) {
		result, err = r.component(r.d.ForCharts(ctx, request.Placement.Cluster, request.Sensitive), r.d.shared.Renderer, request, late)
	}
	if invalid, is := errors.AsType[*render.InvalidError](err); is && late && invalid.Incomplete {
		return result, errors.New(invalid.Error()) // the workload's status may yet get the field
	}
	for _, object := range result.Objects {
		if request.Patch != nil && err == nil {
			err = request.Patch(object)
		}
	}
	return result, err
}

func (r *renderer) component(ctx context.Context, with *render.Renderer, request Request, late bool) (result render.Result, err error) {
	d := r.d
	fair.KeepWorking(ctx)
	cluster.Visit(ctx, request.Placement.Cluster)
	workload, err := LiveWorkload(d.Inventory(), request.Instance, func(ref live.Ref) (*live.Object, error) { return d.Client.read(ctx, ref) })
	if err != nil {
		return result, err
	}
	instance, copiesSecrets := request.Instance, revision.HasPlaceholders(request.Component)
	instance.Component, err = d.companions.FillSecrets(ctx, d.Target.Revision, request.Component, func(app *v1beta1.Application) (catalog.Copies, error) {
		return d.shared.Copier.Copy(d.Client.AsApplication(ctx), app)
	})
	if err != nil {
		return result, err
	}
	input, err := r.input(instance)
	if err != nil {
		return result, err
	}
	input = input.On(render.Cluster{
		LiveWorkload: workload, Sensitive: copiesSecrets || request.Sensitive,
		KeyedHash: KeyedHash(ctx, d.shared.Key, d.Target.App), HasObject: d.Inventory().HasObject,
	}, late)
	// The objects of ref-objects are plain copies, but a trait may put a copied Secret's values anywhere.
	seesSecrets := copiesSecrets && len(request.Component.Traits) > 0 || with.ReadsLiveSecret(input)
	calls := d.ForTemplates(ctx, request.Component.Name)
	if seesSecrets || request.Sensitive {
		calls = steps.WithSensitiveInputs(calls)
	}
	result, err = r.timed("component", func() (*render.Result, error) { return with.Component(calls, input) })
	if seesSecrets {
		result.Sensitive, err = true, redact.Error(err)
	}
	return result, err
}

func (r *renderer) policy(ctx context.Context, with *render.Renderer, policy v1beta1.ApplicationPolicy) (render.Result, error) {
	input, err := r.input(render.Instance{})
	if err != nil {
		return render.Result{}, err
	}
	return r.timed("policy", func() (*render.Result, error) {
		return with.Policy(r.d.ForTemplates(r.d.ForCharts(ctx, "", false), ""), input, policy)
	})
}

func (r *renderer) input(instance render.Instance) (render.Input, error) {
	version, err := r.d.shared.Cluster.Version(instance.Placement.Cluster)
	return r.d.Target.RenderInput(instance, version), err
}

func (r *renderer) timed(kind string, do func() (*render.Result, error)) (render.Result, error) {
	start := time.Now()
	result, err := do()
	if err == nil {
		metrics.Since(metrics.Renders.WithLabelValues(kind, "success"), start)
		return *result, nil
	}
	if !errors.Is(err, render.ErrNeedsCall) {
		metrics.Since(metrics.Renders.WithLabelValues(kind, "error"), start)
	}
	return render.Result{}, r.d.setup.Waits.IfSlow(err)
}

// KeyedHash returns the function of that name for the render.Input of an Application's components.
func KeyedHash(ctx context.Context, key *encryption.Key, app *v1beta1.Application) func(purpose, hash string) (string, error) {
	return func(purpose, hash string) (string, error) {
		return key.Hash(ctx, purpose, app.Namespace, app.Name, hash)
	}
}

// LiveWorkload returns the workload that any run has applied for an instance, or nil.
func LiveWorkload(inv *inventory.Inventory, instance render.Instance, read func(live.Ref) (*live.Object, error)) (json.RawMessage, error) {
	ref, found := inv.Workload(instance)
	if !found {
		return nil, nil
	}
	switch object, err := read(ref); {
	case object != nil:
		return object.JSON, nil
	case meta.IsNoMatchError(err):
		return nil, nil // the kind has left the cluster, which may be why the Application was edited
	default:
		return nil, err
	}
}
