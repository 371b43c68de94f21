package webhook

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// permissions checks that the requester may get each definition, in the namespace where it was found. One that was not found
// may yet appear in the system namespace, so the check is made there.
func (r *review) permissions(ctx context.Context, found resolution, v *result) (allowed bool, err error) {
	before, due := len(v.problems), sets.New[definitionType]()
	for _, use := range r.uses() {
		due.Insert(typeOf(use))
	}
	for _, m := range r.mentions() {
		namespace := namespaceOf(&found.definitions, m.definitionType)
		needsNone := m.generated || namespace == "" && m.kind == policyKind && render.IsBuiltInPolicy(m.name)
		// The dry run will refuse a missing type, with a more helpful message.
		isRefusedLater := !r.SkipDryRun && namespace == "" && len(found.missing) > 0
		if !due.Has(m.definitionType) || needsNone || isRefusedLater {
			continue
		}
		due.Delete(m.definitionType)
		wanted := authorizationv1.ResourceAttributes{
			Verb: "get", Group: v1beta1.GroupVersion.Group, Resource: strings.ToLower(m.kind) + "s",
			Namespace: cmp.Or(namespace, r.SystemNamespace), Name: bareName(m.name),
		}
		may, err := r.userMay(ctx, wanted)
		if err != nil {
			return false, err
		}
		if !may {
			v.refuse(m.path, "user %q may not get %s %q in namespace %s (ValidateDefinitionPermissions)", r.user.Username, m.kind, wanted.Name, wanted.Namespace)
		}
	}
	return len(v.problems) == before, nil
}

func (r *review) userMay(ctx context.Context, wanted authorizationv1.ResourceAttributes) (bool, error) {
	return r.may(ctx, r.user, wanted)
}

func (a *admitter) may(ctx context.Context, user authenticationv1.UserInfo, wanted authorizationv1.ResourceAttributes) (bool, error) {
	access := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: &wanted, User: user.Username, UID: user.UID, Groups: user.Groups,
		Extra: map[string]authorizationv1.ExtraValue{},
	}}
	for key, values := range user.Extra {
		access.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := a.client.Create(ctx, access); err != nil {
		return false, fmt.Errorf("asking whether the requester may %s %s: %w", wanted.Verb, path.Join(wanted.Resource, wanted.Name), err)
	}
	return access.Status.Allowed, nil
}

func bareName(typ string) string {
	name, _, _ := strings.Cut(typ, "@")
	return name
}

// namespaceOf returns "" for a type that is not among the definitions.
func namespaceOf(defs *v1beta1.Definitions, typ definitionType) string {
	if definition := definitionOf(defs, typ); definition != nil {
		return definition.GetNamespace()
	}
	return ""
}

// definitionOf returns nil for a type that is not among the definitions.
func definitionOf(defs *v1beta1.Definitions, typ definitionType) client.Object {
	switch typ.kind {
	case componentKind:
		return cmp.Or(definitionIn(defs.ComponentDefinitions, typ.name), definitionIn(defs.WorkloadDefinitions, typ.name))
	case traitKind:
		return definitionIn(defs.TraitDefinitions, typ.name)
	case policyKind:
		return definitionIn(defs.PolicyDefinitions, typ.name)
	default:
		return definitionIn(defs.WorkflowStepDefinitions, typ.name)
	}
}

func definitionIn[D client.Object](defs map[string]D, typ string) client.Object {
	for _, key := range []string{typ, bareName(typ)} {
		if definition, ok := defs[key]; ok {
			return definition
		}
	}
	return nil
}
