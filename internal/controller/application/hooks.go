package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/lifecycle"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
)

// hookCaller calls the lifecycle hooks of an Application's extensions.
type hookCaller struct {
	*scope
	selected  bool
	selection lifecycle.Selection
	selectErr error
	// result is the condition HooksPassed, once a hook has been called.
	result v1beta1.Condition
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
	// backoff spaces out the calls that give no time of their own.
	backoff workqueue.TypedRateLimiter[struct{}]
}

func (h *hookCaller) extensions(ctx context.Context) (lifecycle.Selection, error) {
	if !h.selected {
		h.selected = true
		h.selection, h.selectErr = h.options.Extensions.Select(ctx, h.app, sync.OnceValues(func() (labels.Set, error) { return h.namespaceLabels(ctx) }))
	}
	return h.selection, h.selectErr
}

func (h *hookCaller) hasHooks(ctx context.Context, wanted ...hooks.Hook) bool {
	selection, err := h.extensions(ctx)
	return err != nil || selection.Has(wanted...)
}

// callHook returns nil, or why the hook has not passed. subject tells the calls of one hook apart.
func (h *hookCaller) callHook(ctx context.Context, hook hooks.Hook, subject string, call func(lifecycle.Selection) error) *lifecycle.Error {
	selection, err := h.extensions(ctx)
	key, version := string(hook)+" "+subject, fmt.Sprint(h.app.Generation, " ", selection.Version(), err == nil)
	last := h.memory.hooks.refusals[key]
	if last == nil || last.version != version {
		last = &refusal{version: version, backoff: external.NewPollLimiter[struct{}]()}
	}
	if !time.Now().Before(last.until) {
		if err == nil {
			err = call(selection)
		}
		last.Error = lifecycle.FailureOf(err)
		if last.Error == nil {
			delete(h.memory.hooks.refusals, key)
			h.result = cmp.Or(h.result, v1beta1.Condition{Status: corev1.ConditionTrue, Reason: v1beta1.ReasonPassed})
			return nil
		}
		last.until = time.Now().Add(cmp.Or(last.After, last.backoff.When(struct{}{})))
	}
	if h.memory.hooks.refusals == nil {
		h.memory.hooks.refusals = map[string]*refusal{}
	}
	h.memory.hooks.refusals[key] = last
	h.awaitExtensions(last.until)
	h.result = v1beta1.Condition{Status: corev1.ConditionFalse, Reason: last.Reason, Message: fmt.Sprintf("%s: %v", hook, last.Error)}
	return last.Error
}

func (h *hookCaller) waitingError() error { return &apply.WaitingError{Message: h.result.Message} }

func (h *hookCaller) hookRequest(of *revision.Revision) hooks.Request {
	request := hooks.Request{Application: *h.app.DeepCopy()}
	request.Application.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Application"))
	request.Application.ManagedFields = nil
	if of != nil {
		request.Application.Spec, request.Revision = of.Snapshot.Application.Spec, &of.Ref
	}
	return request
}

// states reads and writes the ApplicationState, which has the hooks that were passed and the state of operators.
func (s *scope) states() operator.Records {
	return operator.Records{Reader: s.uncached, Writer: s.client, Key: s.options.Key}
}

func (h *hookCaller) beforeRun(ctx context.Context, chosen *revision.Revision, run revision.Run) error {
	if selection, err := h.extensions(ctx); err == nil && len(selection) == 0 {
		return nil
	}
	if h.callHook(ctx, hooks.BeforeApplicationApply, "", func(s lifecycle.Selection) error {
		return s.BeforeApply(ctx, h.hookRequest(chosen), h.app.Status.LatestRevision)
	}) != nil {
		return h.waitingError()
	}
	h.memory.hooks.refusals = nil
	return h.states().Change(ctx, h.app, func(state *operator.State) {
		state.Hooks.Run, state.Hooks.Passed = run.Key(), []string{string(hooks.BeforeApplicationApply)}
	})
}

// Check implements deliver.Check. Extensions may change the objects, and then refuse them.
func (h *hookCaller) Check(ctx context.Context, group deliver.Group) error {
	if !h.hasHooks(ctx, hooks.MutateResources, hooks.ValidateResources) {
		return nil
	}
	return group.Review(ctx, func() error { return h.review(ctx, group) })
}

func (h *hookCaller) review(ctx context.Context, group deliver.Group) error {
	resources := lifecycle.Resources{Cluster: group.Cluster, Component: group.Component, Objects: group.Objects}
	request, subject := h.hookRequest(group.Revision), group.Cluster+"/"+group.Component
	for _, object := range group.Objects {
		subject += " " + live.RefOf(object).String()
	}
	redacted := func(err error) error {
		if failure, is := errors.AsType[*lifecycle.Error](err); is && group.Sensitive && failure.Handler != "" {
			failure.Message = "its message is withheld, since the objects may hold a value from a Secret"
		}
		return err
	}
	failure := h.callHook(ctx, hooks.MutateResources, subject, func(s lifecycle.Selection) error { return redacted(s.Mutate(ctx, request, resources)) })
	if failure == nil {
		failure = h.callHook(ctx, hooks.ValidateResources, subject, func(s lifecycle.Selection) error { return redacted(s.Validate(ctx, request, resources)) })
	}
	switch {
	case failure == nil:
		return nil
	case failure.Reason == v1beta1.ReasonRejected:
		return &render.InvalidError{Component: resources.Component, Problem: h.result.Message}
	}
	return h.waitingError()
}

// afterHealthy comes one reconcile after status has shown the health, which a slow extension must not delay. Only an Application
// that had extensions when its run began has the condition, so one that is added later is not told of old revisions.
func (h *hookCaller) afterHealthy(ctx context.Context, healthy *revision.Revision) error {
	current := &h.app.Status
	isUntold := current.Phase == v1beta1.PhaseRunning && current.LatestRevision != nil && h.memory.hooks.healthy != current.LatestRevision.Name
	hadExtensions := current.Conditions.Get(v1beta1.ConditionHooksPassed).Status != "" || h.result.Status != ""
	if !isUntold || !hadExtensions || !h.hasHooks(ctx, hooks.AfterApplicationHealthy) {
		return nil
	}
	if h.stored.Phase != v1beta1.PhaseRunning || h.stored.LatestRevision == nil || *h.stored.LatestRevision != *current.LatestRevision {
		h.waits.RequeueNow()
		return nil
	}
	state, err := h.states().StateOf(ctx, h.app)
	if err == nil && state.Hooks.HealthyRevision != current.LatestRevision.Name {
		clusters := sets.New[string]()
		for _, applied := range current.AppliedResources {
			clusters.Insert(operator.ClusterName(applied.Cluster))
		}
		if h.callHook(ctx, hooks.AfterApplicationHealthy, "", func(s lifecycle.Selection) error {
			return s.AfterHealthy(ctx, h.hookRequest(healthy), sets.List(clusters))
		}) != nil {
			return nil
		}
		err = h.states().Change(ctx, h.app, func(state *operator.State) {
			state.Hooks.HealthyRevision = current.LatestRevision.Name
			notePassed(&state.Hooks, hooks.AfterApplicationHealthy)
		})
	}
	if err == nil {
		h.memory.hooks.healthy = current.LatestRevision.Name
	}
	return err
}

func notePassed(passed *extensions.PassedHooks, hook hooks.Hook) {
	if !slices.Contains(passed.Passed, string(hook)) {
		passed.Passed = append(passed.Passed, string(hook))
	}
}

func (h *hookCaller) beforeDelete(ctx context.Context, latest *revision.Revision) error {
	if h.memory.hooks.mayDelete || !h.hasHooks(ctx, hooks.BeforeApplicationDelete) {
		return nil
	}
	// Without the note, which a namespace that is being deleted has no room for, the hook is only called again.
	if state, err := h.states().StateOf(ctx, h.app); err != nil || !slices.Contains(state.Hooks.Passed, string(hooks.BeforeApplicationDelete)) {
		if h.callHook(ctx, hooks.BeforeApplicationDelete, "", func(s lifecycle.Selection) error { return s.BeforeDelete(ctx, h.hookRequest(latest)) }) != nil {
			return h.waitingError()
		}
		if err := h.states().Change(ctx, h.app, func(state *operator.State) { notePassed(&state.Hooks, hooks.BeforeApplicationDelete) }); err != nil {
			ctrl.LoggerFrom(ctx).V(1).Info("Could not note that the deletion may go ahead", "cause", err.Error())
		}
	}
	h.memory.hooks.mayDelete = true
	return nil
}

// outcome returns what status is to say of the hooks.
func (h *hookCaller) outcome(ctx context.Context) status.Hooks {
	outcome := status.Hooks{Result: h.result}
	if h.selected || h.app.Status.Conditions.Get(v1beta1.ConditionHooksPassed).Status == corev1.ConditionFalse {
		if selection, err := h.extensions(ctx); err == nil {
			outcome.Selected = new(len(selection))
		}
	}
	return outcome
}
