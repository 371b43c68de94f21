package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/lifecycle"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// hookState is what a pass knows of the Application's extensions.
type hookState struct {
	selected  bool
	selection lifecycle.Selection
	selectErr error
	// verdict is the condition HooksPassed, once a hook has been called.
	verdict v1beta1.Condition
}

// hookMemory spares the extensions calls.
type hookMemory struct {
	// refusals stand until their time is up, or the Application's generation or one of its extensions changes.
	refusals map[string]*refusal
	// healthy is the revision of which AfterApplicationHealthy is known to have told.
	healthy string
	// mayDelete is set once BeforeApplicationDelete has passed.
	mayDelete bool
}

type refusal struct {
	*lifecycle.Error
	version string
	until   time.Time
	count   int
}

func (p *pass) extensions(ctx context.Context) (lifecycle.Selection, error) {
	if h := &p.hooks; !h.selected {
		var namespace *corev1.Namespace
		h.selected = true
		h.selection, h.selectErr = p.options.Extensions.Select(ctx, p.app, func() (labels.Set, error) {
			if namespace != nil {
				return namespace.Labels, nil
			}
			namespace = &corev1.Namespace{}
			err := p.uncached.Get(ctx, client.ObjectKey{Name: p.app.Namespace}, namespace)
			return namespace.Labels, err
		})
	}
	return p.hooks.selection, p.hooks.selectErr
}

func (p *pass) hasHooks(ctx context.Context, wanted ...hooks.Hook) bool {
	selection, err := p.extensions(ctx)
	return err != nil || selection.Has(wanted...)
}

// callHook returns nil, or why the hook has not passed. subject tells the calls of one hook apart.
func (p *pass) callHook(ctx context.Context, hook hooks.Hook, subject string, call func(lifecycle.Selection) error) *lifecycle.Error {
	selection, err := p.extensions(ctx)
	key, version := string(hook)+" "+subject, fmt.Sprint(p.app.Generation, " ", selection.Version(), err == nil)
	last := p.memory.hooks.refusals[key]
	if last == nil || last.version != version {
		last = &refusal{version: version}
	}
	if !time.Now().Before(last.until) {
		if err == nil {
			err = call(selection)
		}
		last.Error = lifecycle.FailureOf(err)
		if last.Error == nil {
			delete(p.memory.hooks.refusals, key)
			p.hooks.verdict = cmp.Or(p.hooks.verdict, v1beta1.Condition{Status: corev1.ConditionTrue, Reason: v1beta1.ReasonPassed})
			return nil
		}
		last.until, last.count = time.Now().Add(cmp.Or(last.After, external.PollDelay(last.count))), last.count+1
	}
	if p.memory.hooks.refusals == nil {
		p.memory.hooks.refusals = map[string]*refusal{}
	}
	p.memory.hooks.refusals[key] = last
	p.awaitExtensions(last.until)
	p.hooks.verdict = v1beta1.Condition{Status: corev1.ConditionFalse, Reason: last.Reason, Message: fmt.Sprintf("%s: %v", hook, last.Error)}
	return last.Error
}

func (p *pass) heldByHook() error { return &apply.HeldError{Message: p.hooks.verdict.Message} }

func (p *pass) hookRequest(of *revision.Revision) hooks.Request {
	request := hooks.Request{Application: *p.app.DeepCopy()}
	request.Application.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Application"))
	if request.Application.ManagedFields = nil; of != nil {
		request.Application.Spec, request.Revision = of.Snapshot.Application.Spec, &of.Ref
	}
	return request
}

func (p *pass) records() operator.Records {
	return operator.Records{Reader: p.uncached, Writer: p.client, Key: p.options.Key}
}

// beforeRun comes before anything of the last run is cleared away, so that one is looked after for as long as this blocks.
func (p *pass) beforeRun(ctx context.Context, chosen *revision.Revision, run tracker.Run) error {
	if selection, err := p.extensions(ctx); err == nil && len(selection) == 0 {
		return nil
	}
	if p.callHook(ctx, hooks.BeforeApplicationApply, "", func(s lifecycle.Selection) error {
		return s.BeforeApply(ctx, p.hookRequest(chosen), p.app.Status.LatestRevision)
	}) != nil {
		return p.heldByHook()
	}
	p.memory.hooks.refusals = nil
	return p.records().Change(ctx, p.app, func(state *operator.State) {
		state.Hooks.Run, state.Hooks.Passed = keyOf(run), []string{string(hooks.BeforeApplicationApply)}
	})
}

// Reviews implements deliver.Gate.
func (p *pass) Reviews(ctx context.Context) bool {
	return p.hasHooks(ctx, hooks.MutateResources, hooks.ValidateResources)
}

// Review implements deliver.Gate.
func (p *pass) Review(ctx context.Context, resources lifecycle.Resources, sensitive bool) error {
	var current *revision.Revision
	if p.delivery != nil { // an Application that is being deleted has none, and its charts' delete hooks are reviewed too
		current = p.delivery.Revision
	}
	request, subject := p.hookRequest(current), resources.Cluster+"/"+resources.Component
	for _, object := range resources.Objects {
		subject += " " + live.RefOf(object).String()
	}
	discreetly := func(err error) error {
		if failure, is := errors.AsType[*lifecycle.Error](err); is && sensitive && failure.Handler != "" {
			failure.Message = "its message is withheld, since the objects may hold a value from a Secret"
		}
		return err
	}
	failure := p.callHook(ctx, hooks.MutateResources, subject, func(s lifecycle.Selection) error { return discreetly(s.Mutate(ctx, request, resources)) })
	if failure == nil {
		failure = p.callHook(ctx, hooks.ValidateResources, subject, func(s lifecycle.Selection) error { return discreetly(s.Validate(ctx, request, resources)) })
	}
	switch {
	case failure == nil:
		return nil
	case failure.Reason == v1beta1.ReasonRejected:
		return &render.InvalidError{Component: resources.Component, Problem: p.hooks.verdict.Message}
	}
	return p.heldByHook()
}

// afterHealthy comes a pass after status has shown the health, which a slow extension must not delay. Only an Application
// that had extensions when its run began has the condition, so one that is added later is not told of old revisions.
func (p *pass) afterHealthy(ctx context.Context) error {
	status := &p.app.Status
	if status.Phase != v1beta1.PhaseRunning || status.LatestRevision == nil || p.memory.hooks.healthy == status.LatestRevision.Name ||
		status.Conditions.Get(v1beta1.ConditionHooksPassed).Status == "" && p.hooks.verdict.Status == "" || !p.hasHooks(ctx, hooks.AfterApplicationHealthy) {
		return nil
	}
	if p.stored.Phase != v1beta1.PhaseRunning || p.stored.LatestRevision == nil || *p.stored.LatestRevision != *status.LatestRevision {
		p.wakeAt(time.Now())
		return nil
	}
	state, err := p.records().StateOf(ctx, p.app)
	if err == nil && state.Hooks.HealthyRevision != status.LatestRevision.Name {
		clusters := sets.New[string]()
		for _, applied := range status.AppliedResources {
			clusters.Insert(operator.ClusterName(applied.Cluster))
		}
		if p.callHook(ctx, hooks.AfterApplicationHealthy, "", func(s lifecycle.Selection) error {
			return s.AfterHealthy(ctx, p.hookRequest(p.delivery.Revision), sets.List(clusters))
		}) != nil {
			return nil
		}
		err = p.records().Change(ctx, p.app, func(state *operator.State) {
			state.Hooks.HealthyRevision = status.LatestRevision.Name
			notePassed(&state.Hooks, hooks.AfterApplicationHealthy)
		})
	}
	if err == nil {
		p.memory.hooks.healthy = status.LatestRevision.Name
	}
	return err
}

func notePassed(passed *extensions.PassedHooks, hook hooks.Hook) {
	if !slices.Contains(passed.Passed, string(hook)) {
		passed.Passed = append(passed.Passed, string(hook))
	}
}

func (p *pass) beforeDelete(ctx context.Context, latest *revision.Revision) error {
	if p.memory.hooks.mayDelete || !p.hasHooks(ctx, hooks.BeforeApplicationDelete) {
		return nil
	}
	// Without the note, which a namespace that is being deleted has no room for, the hook is only called again.
	if state, err := p.records().StateOf(ctx, p.app); err != nil || !slices.Contains(state.Hooks.Passed, string(hooks.BeforeApplicationDelete)) {
		if p.callHook(ctx, hooks.BeforeApplicationDelete, "", func(s lifecycle.Selection) error { return s.BeforeDelete(ctx, p.hookRequest(latest)) }) != nil {
			return p.heldByHook()
		}
		if err := p.records().Change(ctx, p.app, func(state *operator.State) { notePassed(&state.Hooks, hooks.BeforeApplicationDelete) }); err != nil {
			ctrl.LoggerFrom(ctx).V(1).Info("Could not note that the deletion may go ahead", "cause", err.Error())
		}
	}
	p.memory.hooks.mayDelete = true
	return nil
}

// reportHooks keeps the last verdict until there is another, or no extension is left to give one.
func (p *pass) reportHooks(ctx context.Context) {
	verdict, conditions := p.hooks.verdict, &p.app.Status.Conditions
	stored := conditions.Get(v1beta1.ConditionHooksPassed)
	if verdict.Status == "" && (stored.Status == corev1.ConditionFalse || stored.Status != "" && p.hooks.selected) {
		selection, err := p.extensions(ctx)
		if run := p.app.Status.Workflow; err == nil && len(selection) == 0 {
			conditions.Remove(v1beta1.ConditionHooksPassed)
		} else if err == nil && (run == nil || run.Phase != v1beta1.WorkflowFailed) && (p.app.Status.Phase == v1beta1.PhaseRunning || !p.app.DeletionTimestamp.IsZero()) {
			verdict = v1beta1.Condition{Status: corev1.ConditionTrue, Reason: v1beta1.ReasonPassed}
		}
	}
	if verdict.Status == "" {
		return
	}
	if verdict.Status == corev1.ConditionFalse && verdict.Reason != stored.Reason {
		p.announce(corev1.EventTypeWarning, "Hook"+string(verdict.Reason), verdict.Message)
	}
	// Not setCondition: the extension's text has a limit of its own.
	verdict.Type, verdict.LastTransitionTime = v1beta1.ConditionHooksPassed, p.now
	conditions.Set(verdict)
}
