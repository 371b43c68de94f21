package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Health is that of one instance.
type Health struct {
	v1beta1.ComponentStatus
	// Cause is what the objects or the pods of an unhealthy instance show, if anything. The message ends with it.
	Cause string
	// Failure is a *JobError if the instance can never become healthy in this run.
	Failure error
	// Unknown says that its health policy is still being evaluated. The status is then the last that is known.
	Unknown bool

	droppedFields []string
}

// IsReady reports whether what waits for the instance may go on.
func (h Health) IsReady() bool { return h.Healthy && !h.Unknown }

// Health checks an instance by the live objects that the run has recorded for it; nothing is rendered.
// An object that is missing, going or unreadable makes it unhealthy, and the message says which.
func (d *Delivery) Health(ctx context.Context, instance render.Instance) Health {
	return d.health.of(ctx, d.Target.Revision, d.Inventory().Instances(), instance)
}

// HealthFromServers is Health after the objects have been read from their API servers. A watch can fall behind without knowing it.
func (d *Delivery) HealthFromServers(ctx context.Context, instances []render.Instance) []Health {
	in, errs := d.Inventory().Instances(), make([]error, len(instances))
	forEach(len(instances), d.shared.Concurrency, func(i int) {
		for _, entry := range in.EntriesOf(in.IDOf(instances[i])) {
			if entry.Deleted || errs[i] != nil {
				continue
			}
			ref := inventory.RefOf(entry)
			object, err := d.Client.Fetch(ctx, ref) // which puts the answer before the watch's
			if watched, _ := d.shared.Cluster.Peek(ctx, ref); err == nil && object == nil && watched != nil {
				err = fmt.Errorf("%s is missing", ref)
			}
			errs[i] = err
		}
	})
	d.health.checked = map[inventory.InstanceID]Health{}
	all := make([]Health, len(instances))
	for i, instance := range instances {
		if errs[i] == nil {
			all[i] = d.Health(ctx, instance)
		} else {
			all[i].Cause = errs[i].Error()
		}
	}
	return all
}

// Delivered returns the instances in applied, and any other of which the run has recorded objects.
func (d *Delivery) Delivered(applied []render.Instance) []render.Instance {
	return d.Inventory().Instances().Delivered(d.Target.Revision.Snapshot, applied)
}

// Services is the health of all that is serving, as status lists it.
type Services struct {
	List []v1beta1.ComponentStatus
	// DroppedFields names the rendered fields that the API server has not kept.
	DroppedFields []string
	ChartWarnings status.ChartWarnings
	// HasCause says that the cause of an unhealthy instance is known, and Undiagnosed that pods have not been looked at yet.
	HasCause, Undiagnosed bool
}

// EarlierRun returns a revision by name, with what its run applied. The revision is nil if it is not at hand.
type EarlierRun func(name string) (*revision.Revision, []render.Instance)

// Services checks the health of the run's instances. Until the run has succeeded, it adds those of earlier runs that are still serving.
func (d *Delivery) Services(ctx context.Context, applied []render.Instance, earlier EarlierRun) Services {
	all := Services{ChartWarnings: d.chartWarnings(ctx)}
	inv := d.Inventory()
	if d.Target.IsPartialRollback() { // elsewhere, another revision is serving
		applied = slices.DeleteFunc(slices.Clone(applied), func(instance render.Instance) bool {
			return inv.Instances().EntriesOf(inv.Instances().IDOf(instance)) == nil
		})
	}
	all.List = d.health.services(ctx, &all, d.Target.Revision, inv.Instances(), d.Delivered(applied))
	if workflow.Succeeded(d.Target.App.Status.Workflow) || d.Target.IsRollback() && !d.Target.IsPartialRollback() {
		return all
	}
	for _, serving := range inv.StillServing() {
		name := serving.Tracker.Revision()
		r, applied := earlier(name)
		if r == nil {
			r = &revision.Revision{Ref: v1beta1.RevisionReference{Name: name}, Snapshot: &v1beta1.Snapshot{Definitions: *d.Target.Definitions()}}
		}
		applied = slices.DeleteFunc(applied, func(instance render.Instance) bool { return serving.EntriesOf(serving.IDOf(instance)) == nil })
		services := d.health.services(ctx, &all, r, serving, serving.Delivered(r.Snapshot, applied))
		all.List = append(all.List, status.OfEarlierRevision(services, name)...)
	}
	return all
}

// healthChecker checks each instance once, until a tracker or an object is written.
type healthChecker struct {
	d *Delivery
	// refused says why the server has not taken the objects of an instance's PostDispatch traits.
	refused map[inventory.InstanceID]string
	pods    podInspector

	inventory *inventory.Inventory
	writes    int64
	checked   map[inventory.InstanceID]Health
}

// services returns one entry for each instance. Replicas share theirs, which is that of the first unhealthy one.
func (c *healthChecker) services(
	ctx context.Context, all *Services, r *revision.Revision, in *inventory.Instances, instances []render.Instance,
) (services []v1beta1.ComponentStatus) {
	for _, instance := range instances {
		h := c.of(ctx, r, in, instance)
		all.DroppedFields, all.HasCause = append(all.DroppedFields, h.droppedFields...), all.HasCause || h.Cause != ""
		if last := len(services) - 1; last < 0 || in.IDOfService(services[last]) != in.IDOfService(h.ComponentStatus) {
			services = append(services, h.ComponentStatus)
		} else if services[last].Healthy {
			services[last] = h.ComponentStatus
		}
	}
	all.Undiagnosed = c.pods.skipped
	return services
}

func (c *healthChecker) of(ctx context.Context, r *revision.Revision, in *inventory.Instances, instance render.Instance) Health {
	if inv, writes := c.d.Inventory(), c.d.Client.writes.Load(); inv != c.inventory || writes != c.writes {
		c.inventory, c.writes, c.checked = inv, writes, map[inventory.InstanceID]Health{}
	}
	if in != c.inventory.Instances() {
		return c.check(ctx, r, in, instance)
	}
	id := in.IDOf(instance)
	if _, done := c.checked[id]; !done {
		c.checked[id] = c.check(ctx, r, in, instance)
	}
	return c.checked[id]
}

func (c *healthChecker) check(ctx context.Context, r *revision.Revision, in *inventory.Instances, instance render.Instance) Health {
	d, id := c.d, in.IDOf(instance)
	found, last := c.read(ctx, in, id), in.LastHealth(id)
	input := health.Input{
		AppName: d.Target.App.Name, AppRevision: r.Ref.Name, Namespace: cmp.Or(id.Namespace, d.Target.App.Namespace), Cluster: instance.Placement.Cluster,
		Component: instance.Component, Definitions: &r.Snapshot.Definitions, SingleStage: d.Target.SingleStage, Objects: found.objects,
	}
	h := Health{Cause: found.helmState, droppedFields: found.droppedFields}
	var err error
	h.ComponentStatus, err = d.shared.Checker.Component(ctx, input)
	_, h.Unknown = errors.AsType[*cueeval.SlowError](d.setup.Waits.IfSlow(err))
	switch {
	case h.Unknown && last.Name != "":
		h.ComponentStatus = *last.DeepCopy()
	case err != nil:
		h.ComponentStatus = v1beta1.ComponentStatus{Name: id.Component, Namespace: input.Namespace, Cluster: input.Cluster}
		found.problems = append(found.problems, objectProblem{message: fmt.Sprintf("checking health: %v", err)})
		d.setup.Waits.unwatched.Store(true) // no event will say when to try again
	case r == d.Target.Revision:
		c.markRefused(in, instance, &h.ComponentStatus)
	}
	found.amend(&h.ComponentStatus, last)
	if !h.Healthy && !h.Unknown {
		if found.helmState == "" { // a Helm release that is under way fails by itself, and undoes what its options ask for
			h.Failure = found.failedJob
		}
		c.explain(ctx, found, &h)
	}
	h.Message = status.Shorten(h.Message)
	for i, trait := range h.Traits {
		h.Traits[i].Message = status.Shorten(trait.Message)
	}
	return h
}

// explain adds the cause to the message of an unhealthy instance.
func (c *healthChecker) explain(ctx context.Context, found liveObjects, h *Health) {
	if found.helmState != "" {
		return
	}
	for _, object := range found.objects {
		h.Cause = cmp.Or(h.Cause, health.Cause(object.JSON, object.Sensitive))
	}
	isWorkloads := found.workload != nil && !h.WorkloadHealthy
	for _, object := range found.placed {
		// The main workload may be of any kind that selects pods. A chart, or a list of manifests, has others.
		if h.Cause == "" && isWorkloads && (object.Object == found.workload || health.IsUnreadyWorkload(object.JSON)) {
			h.Cause = c.pods.diagnose(ctx, c.d, object, found.sensitive)
		}
	}
	switch {
	case h.Cause != "" && !strings.Contains(h.Message, h.Cause):
		h.Message = strings.TrimPrefix(h.Message+"; "+h.Cause, "; ")
	case h.Cause == "" && isWorkloads && len(found.problems) == 0 && health.IsReadyMidRollout(found.workload.JSON):
		// It has no counts, which would cost a status write for each pod.
		h.Message = strings.TrimPrefix(h.Message+"; the rollout is not over", "; ")
	}
}
