// Package webhook answers admission requests for Applications and definitions, on KubeVela's paths.
//
// It tells users early what the controllers would tell them later, so what cannot be checked now is let through. Patches name
// single fields, and never carry the object back through Go's types.
package webhook

import (
	"context"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/process/fair"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// Options hold the flags and feature gates that affect admission.
type Options struct {
	SystemNamespace string
	Render          render.Options
	Limits          limits.Limits
	RefObjects      revision.Reach
	// Identity is nil unless requesters are recorded.
	Identity *Identity
	// Sealer is nil without least privilege. With it, Identity is not used.
	Sealer *tenancy.Sealer

	// Key signs the record of who did what.
	Key *encryption.Key
	// SkipDryRun leaves it to the controller to find missing definitions and to render.
	SkipDryRun bool
	// Sharded puts back the shard keys that an update drops during a hand-over.
	Sharded bool
	// Place, if set, chooses the shard of a new Application, or none. An update then cannot drop the shard's label either.
	Place      func(types.NamespacedName) string
	Properties render.Strictness
	// DeprecatedPolicySpec admits the clusterSelector of a topology policy.
	DeprecatedPolicySpec bool
	// CheckPermissions requires that the requester may get each definition that an Application uses.
	CheckPermissions bool
	// Restrictions enforces the namespaces and the quotas of definitions.
	Restrictions bool
	Policies     revision.PolicyRules
	Support      support.Gates
	// DenyListType is also the name of the ConfigTemplate in KubeVela's chart.
	DenyListType string
	// CheckOutputKinds requires that the cluster has the kinds that a definition makes.
	CheckOutputKinds            bool
	GenerateWorkloadDefinitions bool
}

// admitter is what all requests share.
type admitter struct {
	Options
	// client reads from the cache, and server does not.
	client      client.Client
	server      client.Reader
	credentials *rest.Config
	discovery   discovery.ServerVersionInterface
	evaluator   cueeval.Evaluator
	renderer    *render.Renderer
	// facts holds what the API server says of itself and of us.
	facts *cache.Expiring
}

// Add registers every webhook with the manager's server. The evaluator must make no call that does I/O.
func Add(mgr ctrl.Manager, evaluator cueeval.Evaluator, o Options) error {
	api, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	a := &admitter{
		Options: o, client: mgr.GetClient(), server: mgr.GetAPIReader(), credentials: mgr.GetConfig(), discovery: api,
		evaluator: evaluator, renderer: render.New(evaluator, o.Render), facts: cache.NewExpiring(),
	}
	const mutating, validating = "/mutating-core-oam-dev-v1beta1-", "/validating-core-oam-dev-v1beta1-"
	for path, handler := range map[string]admission.Handler{
		mutating + "applications":                                    handle(a.mutateApplication),
		mutating + "applications-status":                             handleSubresource("status", a.signStatusAct),
		"/validating-extensions-mizzen-dev-v1alpha1-deliverywindows": handle(validateWindow),
		"/mutating-core-oam-dev-v1alpha1-workflows":                  handle(a.sealWorkflow),
		"/mutating-core-oam-dev-v1alpha1-policies":                   handle(a.sealPolicy),
		"/validating-core-oam-dev-v1alpha1-workflows":                handle(a.validateWorkflow),
		"/validating-core-oam-dev-v1alpha1-policies":                 handle(a.validatePolicy),
		validating + "applications":                                  handle(a.validateApplication),
		mutating + "componentdefinitions":                            handle(a.defaultWorkload),
		validating + "componentdefinitions":                          handleDefinition(a, a.checkComponent),
		validating + "traitdefinitions":                              handleDefinition(a, a.checkTrait),
		validating + "policydefinitions":                             handleDefinition(a, a.checkPolicy),
		validating + "workflowstepdefinitions":                       handleDefinition(a, a.checkStep),
		validating + "definitionrevisions":                           guardDeletion[v1beta1.DefinitionRevision](a, admission.HandlerFunc(allowAll)),

		// Only the charts of newer KubeVela releases register these. Without an answer, they would block every write.
		validating + "sourcedefinitions":                      handle(a.refuseKind("SourceDefinition")),
		"/validating-config-oam-dev-v1alpha1-configtemplates": handle(a.refuseKind("ConfigTemplate")),
		"/validating-config-oam-dev-v1alpha1-configs":         handle(a.refuseKind("Config")),
		"/validating-config-oam-dev-v1alpha1-configsecrets":   admission.HandlerFunc(allowAll),
		"/validating-cue-oam-dev-v1alpha1-packages":           handle(refuseRestrictedPackage),
	} {
		mgr.GetWebhookServer().Register(path, &admission.Webhook{Handler: handler, WithContextFunc: withEvaluationDeadline})
	}
	return nil
}

// request is an admission request, decoded.
type request[T any] struct {
	// old is nil on creation.
	object, old *T
	user        authenticationv1.UserInfo
	dryRun      bool
}

// handle adapts a function that checks a request. An error means that the check could not be made, and the write may be tried
// again.
func handle[T any](check func(context.Context, request[T], *result) error) admission.HandlerFunc {
	return handleSubresource("", check)
}

func handleSubresource[T any](name string, check func(context.Context, request[T], *result) error) admission.HandlerFunc {
	return func(ctx context.Context, in admission.Request) admission.Response {
		if in.SubResource != name || in.Operation != admissionv1.Create && in.Operation != admissionv1.Update {
			return admission.Allowed("")
		}
		r := request[T]{object: new(T), user: in.UserInfo, dryRun: in.DryRun != nil && *in.DryRun}
		err := utiljson.Unmarshal(in.Object.Raw, r.object)
		if err == nil && in.Operation == admissionv1.Update {
			r.old = new(T)
			err = utiljson.Unmarshal(in.OldObject.Raw, r.old)
		}
		if err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		v := &result{}
		if err := check(fair.WithFlow(ctx, "admission/"+in.Namespace), r, v); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return v.response(in)
	}
}

type deadlineKey struct{}

// withEvaluationDeadline notes when evaluation must end for an answer to reach the API server in time.
func withEvaluationDeadline(ctx context.Context, r *http.Request) context.Context {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil {
		timeout = 10 * time.Second
	}
	return context.WithValue(ctx, deadlineKey{}, time.Now().Add(timeout*2/3))
}

func forEvaluation(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Value(deadlineKey{}).(time.Time)
	return context.WithDeadline(ctx, deadline)
}

// fact returns a remembered answer of the API server, or asks for it.
func fact[T any](a *admitter, name string, ask func() (T, error)) (T, error) {
	if known, ok := a.facts.Get(name); ok {
		return known.(T), nil
	}
	answer, err := ask()
	if err == nil {
		a.facts.Set(name, answer, 10*time.Minute)
	}
	return answer, err
}
