package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

var knownHooks = []hooks.Hook{
	hooks.BeforeApplicationApply, hooks.MutateResources, hooks.ValidateResources, hooks.AfterApplicationHealthy, hooks.BeforeApplicationDelete,
}

// Discover asks a server for its handlers, and puts the outcome in the object's status. The CA's Secret is added to seen.
func Discover(ctx context.Context, secrets client.Reader, object *extensions.RuntimeExtension, seen external.SecretVersions) error {
	err := injectCA(ctx, secrets, object, seen)
	if err == nil {
		_, _, err = selectorsOf(object)
	}
	if err == nil {
		err = askForHandlers(ctx, secrets, object)
	}
	condition := extensions.Condition{
		Type: extensions.ConditionDiscovered, Status: metav1.ConditionTrue, Reason: extensions.ReasonDiscovered, ObservedGeneration: object.Generation,
	}
	if err != nil {
		condition.Status, condition.Severity = metav1.ConditionFalse, extensions.SeverityWarning
		condition.Reason, condition.Message = extensions.ReasonNotDiscovered, cut(err.Error())
	}
	object.Status.Conditions.Set(condition)
	return err
}

func injectCA(ctx context.Context, secrets client.Reader, object *extensions.RuntimeExtension, seen external.SecretVersions) error {
	source := cmp.Or(object.Annotations[extensions.AnnotationInjectCA], object.Annotations[extensions.AnnotationClusterAPIInjectCA])
	if source == "" {
		object.Status.InjectedCA = nil
		return nil
	}
	namespace, name, _ := strings.Cut(source, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("the CA is to come from %q, which is not NAMESPACE/NAME", source)
	}
	secret, err := seen.Secret(ctx, secrets, client.ObjectKey{Namespace: namespace, Name: name})
	switch {
	case err != nil:
		return err
	case secret == nil:
		return fmt.Errorf("the CA's Secret %s does not exist", source)
	}
	if _, err := external.NewTransport(secret.Data["ca.crt"]); err != nil || len(secret.Data["ca.crt"]) == 0 {
		return fmt.Errorf("the CA's Secret %s has no PEM certificate under ca.crt", source)
	}
	object.Status.InjectedCA = secret.Data["ca.crt"]
	return nil
}

func askForHandlers(ctx context.Context, secrets client.Reader, object *extensions.RuntimeExtension) error {
	s, err := newServer(object, secrets)
	if err != nil {
		return err
	}
	defer s.http.CloseIdleConnections()
	var response hooks.DiscoveryResponse
	request := hooks.DiscoveryRequest{TypeMeta: metav1.TypeMeta{APIVersion: hooks.DiscoveryAPIVersion, Kind: "DiscoveryRequest"}}
	if err := post(ctx, s, hooks.DiscoveryPath, defaultTimeout, request, &response); err != nil {
		return fmt.Errorf("calling %s: %w", s.base, err)
	}
	if refusal := refusalIn(response.Response); refusal != "" {
		return errors.New(refusal)
	}
	handlers, skipped, err := parseHandlers(object.Name, response.Handlers)
	if err == nil {
		object.Status.HandlersKnown, object.Status.Handlers, object.Status.Skipped = true, handlers, skipped
	}
	return err
}

// parseHandlers validates the offered handlers, and sorts them by name, since servers list them in any order.
func parseHandlers(extension string, offered []hooks.Handler) (handlers []extensions.ExtensionHandler, skipped []string, err error) {
	names := sets.New[string]()
	for _, h := range slices.SortedFunc(slices.Values(offered), func(a, b hooks.Handler) int { return cmp.Compare(a.Name, b.Name) }) {
		policy := cmp.Or(h.FailurePolicy, hooks.Fail)
		switch {
		case len(validation.IsDNS1123Label(h.Name)) > 0:
			return nil, nil, fmt.Errorf("the name of handler %q is no DNS label", h.Name)
		case names.Has(h.Name):
			return nil, nil, fmt.Errorf("two handlers are named %s", h.Name)
		case h.TimeoutSeconds < 0 || h.TimeoutSeconds > maxTimeout:
			return nil, nil, fmt.Errorf("handler %s has timeoutSeconds %d; use 0 to %d", h.Name, h.TimeoutSeconds, maxTimeout)
		case policy != hooks.Fail && policy != hooks.Ignore:
			return nil, nil, fmt.Errorf("handler %s has failurePolicy %q; use Fail or Ignore", h.Name, policy)
		case h.RequestHook.APIVersion != hooks.APIVersion || !slices.Contains(knownHooks, h.RequestHook.Hook):
			skipped = append(skipped, cut(fmt.Sprintf("%s: %s %s", h.Name, h.RequestHook.APIVersion, h.RequestHook.Hook)))
		default:
			handlers = append(handlers, extensions.ExtensionHandler{
				Name: h.Name + "." + extension, Hook: string(h.RequestHook.Hook), TimeoutSeconds: cmp.Or(h.TimeoutSeconds, defaultTimeout), FailurePolicy: string(policy),
			})
		}
		names.Insert(h.Name)
	}
	return handlers, skipped, nil
}
