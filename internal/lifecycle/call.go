package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
)

// Error is why a hook has not passed.
type Error struct {
	// Reason is that of the Application's condition HooksPassed.
	Reason v1beta1.ConditionReason
	// Handler is set if Message is a server's own text.
	Handler, Message string
	// After is how long a block lasts.
	After time.Duration
}

func (e *Error) Error() string { return strings.TrimPrefix(e.Handler+": "+e.Message, ": ") }

func unavailable(format string, args ...any) *Error {
	return &Error{Reason: v1beta1.ReasonExtensionUnavailable, Message: cut(fmt.Sprintf(format, args...))}
}

// Selection is the extensions of one Application, in the order of their calls.
type Selection []registered

// Has reports whether any of the hooks would call a handler, or have to wait.
func (s Selection) Has(wanted ...hooks.Hook) bool {
	return slices.ContainsFunc(s, func(e registered) bool {
		return e.notReady() != nil || slices.ContainsFunc(e.Status.Handlers, func(h extensions.ExtensionHandler) bool { return slices.Contains(wanted, hooks.Hook(h.Hook)) })
	})
}

// Version changes whenever one of the selected extensions does, so that an earlier answer can no longer be reused.
func (s Selection) Version() string {
	var version strings.Builder
	for _, e := range s {
		fmt.Fprint(&version, e.ResourceVersion, e.discovering)
	}
	return version.String()
}

func (e *registered) notReady() *Error {
	switch {
	case e.discovering:
		return unavailable("extension %s is being discovered", e.Name)
	case !e.Status.HandlersKnown && e.Spec.WhenUndiscovered != extensions.UndiscoveredIgnore:
		return unavailable("extension %s has never been discovered: %s", e.Name, e.Status.Conditions.Get(extensions.ConditionDiscovered).Message)
	}
	return nil
}

// answer has the fields of every response.
type answer struct {
	hooks.RetryResponse
	Items []hooks.Patch `json:"items"`
}

// callHandlers calls the handlers of a hook one at a time, until one fails. take gets each successful response.
func callHandlers[Request any](
	ctx context.Context, s Selection, hook hooks.Hook, common hooks.Request,
	request func(*registered, hooks.Request) Request, take func(e *registered, handler string, response answer) error,
) error {
	for i := range s {
		if err := s[i].notReady(); err != nil {
			return err
		}
	}
	common.TypeMeta = metav1.TypeMeta{APIVersion: hooks.APIVersion, Kind: string(hook) + "Request"}
	for i := range s {
		e := &s[i]
		for _, h := range e.Status.Handlers {
			if h.Hook != string(hook) {
				continue
			}
			common.Settings = e.Spec.Settings
			response, err := call(ctx, e, h, request(e, common))
			if err == nil && response != nil {
				err = take(e, h.Name, *response)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// call returns neither an answer nor an error for a failure that the failure policy ignores.
func call[Request any](ctx context.Context, e *registered, h extensions.ExtensionHandler, request Request) (*answer, error) {
	release, err := e.slots.take(ctx)
	if err != nil {
		// Ignore applies only if the server is down. A server that is merely slow might reject the request, and no policy
		// ignores that.
		if h.FailurePolicy == string(hooks.Ignore) && e.slots.down.Load() && ctx.Err() == nil {
			callSeconds.WithLabelValues(h.Name, h.Hook, "ignored").Observe(0)
			return nil, nil
		}
		return nil, unavailable("%s is slow to answer for other Applications", h.Name)
	}
	defer release()
	start, result, err := time.Now(), "unavailable", e.broken
	defer func() { callSeconds.WithLabelValues(h.Name, h.Hook, result).Observe(time.Since(start).Seconds()) }()
	var response answer
	if name, _, _ := strings.Cut(h.Name, "."); err == nil {
		err = post(ctx, e.server, hooks.Hook(h.Hook).Path(name), h.TimeoutSeconds, request, &response)
	}
	e.slots.down.Store(err != nil && ctx.Err() == nil)
	switch {
	case err != nil && h.FailurePolicy == string(hooks.Ignore) && ctx.Err() == nil:
		result = "ignored"
		ctrl.LoggerFrom(ctx).Info("A handler has failed, and its failure policy is Ignore", "handler", h.Name, "cause", err.Error())
		return nil, nil
	case err != nil:
		return nil, unavailable("%s: %v", h.Name, err)
	case refusalIn(response.Response) != "":
		result = "rejected"
		return nil, &Error{Reason: v1beta1.ReasonRejected, Handler: h.Name, Message: cut(refusalIn(response.Response))}
	case response.RetryAfterSeconds > 0:
		result = "blocked"
	default:
		result = "passed"
	}
	return &response, nil
}

// blocking calls every handler of a hook that can block. If several block, the shortest delay counts.
func blocking[Request any](ctx context.Context, s Selection, hook hooks.Hook, common hooks.Request, request func(hooks.Request) Request) error {
	var delays []int32
	var messages []string
	err := callHandlers(ctx, s, hook, common, func(_ *registered, r hooks.Request) Request { return request(r) }, func(_ *registered, handler string, response answer) error {
		if response.RetryAfterSeconds > 0 {
			delays, messages = append(delays, response.RetryAfterSeconds), append(messages, handler+": "+cmp.Or(response.Message, "not yet"))
		}
		return nil
	})
	if err != nil || len(delays) == 0 {
		return err
	}
	return &Error{Reason: v1beta1.ReasonBlocked, Message: cut(strings.Join(messages, ", ")), After: time.Duration(slices.Min(delays)) * time.Second}
}

func takeNothing(*registered, string, answer) error { return nil }

// BeforeApply calls BeforeApplicationApply. Like the other hooks, it fails only with an *Error.
func (s Selection) BeforeApply(ctx context.Context, common hooks.Request, previous *v1beta1.RevisionReference) error {
	return blocking(ctx, s, hooks.BeforeApplicationApply, common, func(r hooks.Request) hooks.BeforeApplicationApplyRequest {
		return hooks.BeforeApplicationApplyRequest{Request: r, PreviousRevision: previous}
	})
}

// AfterHealthy calls AfterApplicationHealthy.
func (s Selection) AfterHealthy(ctx context.Context, common hooks.Request, clusters []string) error {
	return callHandlers(ctx, s, hooks.AfterApplicationHealthy, common, func(_ *registered, r hooks.Request) hooks.AfterApplicationHealthyRequest {
		return hooks.AfterApplicationHealthyRequest{Request: r, Clusters: clusters}
	}, takeNothing)
}

// BeforeDelete calls BeforeApplicationDelete.
func (s Selection) BeforeDelete(ctx context.Context, common hooks.Request) error {
	return blocking(ctx, s, hooks.BeforeApplicationDelete, common, func(r hooks.Request) hooks.BeforeApplicationDeleteRequest {
		return hooks.BeforeApplicationDeleteRequest{Request: r}
	})
}
