package webhook

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// maxDependents is how many Applications a refusal names. The search ends once it has found one more.
const maxDependents = 10

// guardDeletion refuses to delete a definition or a DefinitionRevision that Applications depend on.
// Every other request goes to next.
func guardDeletion[T any, P interface {
	*T
	client.Object
}](a *admitter, next admission.Handler) admission.HandlerFunc {
	return func(ctx context.Context, in admission.Request) admission.Response {
		if in.Operation != admissionv1.Delete {
			return next.Handle(ctx, in)
		}
		target := P(new(T))
		if err := utiljson.Unmarshal(in.OldObject.Raw, target); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		dependents, err := a.blockingApplications(ctx, target)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, fmt.Errorf("finding the Applications that use %s: %w", target.GetName(), err))
		}
		if len(dependents) == 0 {
			return admission.Allowed("")
		}
		return admission.Denied(fmt.Sprintf(
			"%s %s is used by %s; change or delete them first, or to delete it all the same, run: kubectl annotate --overwrite %s %s -n %s %s=%s",
			in.Kind.Kind, target.GetName(), a.describeFor(ctx, in.UserInfo, dependents),
			strings.ToLower(in.Kind.Kind), target.GetName(), target.GetNamespace(), oam.AnnotationConfirmDeletion, target.GetUID()))
	}
}

func allowAll(context.Context, admission.Request) admission.Response { return admission.Allowed("") }

// blockingApplications returns the first of the Applications that keep target from being deleted.
func (a *admitter) blockingApplications(ctx context.Context, target client.Object) (dependents []types.NamespacedName, err error) {
	confirmed := target.GetAnnotations()[oam.AnnotationConfirmDeletion] == string(target.GetUID())
	if confirmed || target.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	// The deletion of a namespace cannot be called off, so a refusal would only leave it stuck.
	namespace := &corev1.Namespace{}
	if found, err := a.exists(ctx, "", target.GetNamespace(), namespace); !found || namespace.DeletionTimestamp != nil {
		return nil, err
	}
	definitions := catalog.New(a.client, a.SystemNamespace)
	err = definitions.VisitApplications(ctx, a.server, target.GetNamespace(), func(app *v1beta1.Application) (bool, error) {
		// An Application that is being deleted needs no definition, and its deletion may be what deletes this one.
		if app.DeletionTimestamp != nil {
			return true, nil
		}
		depends, err := definitions.DependsOn(ctx, app, target)
		if depends {
			dependents = append(dependents, client.ObjectKeyFromObject(app))
		}
		return len(dependents) <= maxDependents, err
	})
	return dependents, err
}

// describeFor names only the Applications that the user could list. Of the others it tells neither namespace nor number.
func (a *admitter) describeFor(ctx context.Context, user authenticationv1.UserInfo, apps []types.NamespacedName) string {
	var names []string
	mayList := map[string]bool{}
	for _, app := range apps[:min(len(apps), maxDependents)] {
		if _, asked := mayList[app.Namespace]; !asked {
			allowed, err := a.may(ctx, user, authorizationv1.ResourceAttributes{
				Verb: "list", Group: v1beta1.GroupVersion.Group, Resource: "applications", Namespace: app.Namespace,
			})
			if err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Leaving Applications unnamed in a refusal", "namespace", app.Namespace)
			}
			mayList[app.Namespace] = allowed
		}
		if mayList[app.Namespace] {
			names = append(names, app.String())
		}
	}
	if len(names) == 0 {
		return "Applications in namespaces where you may not list them"
	}
	text := "the Applications " + strings.Join(names, ", ")
	if len(names) < len(apps) {
		text += " and others"
	}
	return text
}
