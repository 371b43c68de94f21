package webhook

import (
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/restrict"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// restrictions checks the types that an Application's author has written against their definitions' namespaces and quotas.
// It reports whether all are allowed.
func (r *review) restrictions(ctx context.Context, v *result) (allowed bool, _ error) {
	mentions := slices.DeleteFunc(r.mentions(), func(m mention) bool { return m.generated })
	return r.checkRestrictions(ctx, r.object, mentions, v, func(restricted []catalog.Restricted, namespace restrict.Namespace, v *result) error {
		return r.quotas(ctx, restricted, namespace, mentions, v)
	})
}

// checkRestrictions believes the cache only when it finds no fault, since a restriction may have been lifted a moment ago.
// more, unless it is nil, makes further checks where the namespace is allowed.
func (a *admitter) checkRestrictions(
	ctx context.Context, user *v1beta1.Application, mentions []mention, v *result, more func([]catalog.Restricted, restrict.Namespace, *result) error,
) (allowed bool, _ error) {
	if !a.Restrictions {
		return true, nil
	}
	uses := make([]catalog.Use, len(mentions))
	for i, m := range mentions {
		uses[i] = m.use()
	}
	namespace, found := catalog.Namespace(ctx, a.server, user.Namespace), &result{}
	for _, reader := range []client.Reader{a.client, a.server} {
		restricted, err := catalog.New(reader, a.SystemNamespace).Restrictions(ctx, user, uses)
		if err != nil {
			return false, err
		}
		violations, err := catalog.Violations(restricted, namespace)
		found = &result{}
		found.refuseViolations(mentions, violations)
		if err == nil && len(violations) == 0 && more != nil {
			err = more(restricted, namespace, found)
		}
		if err != nil {
			return false, err
		}
		if len(found.problems) == 0 {
			break
		}
	}
	v.add(found)
	return len(found.problems) == 0, nil
}

func (v *result) refuseViolations(mentions []mention, violations []catalog.Violation) {
	for _, m := range mentions {
		for _, violation := range violations {
			if typeOf(violation.Use) == m.definitionType {
				v.refuse(m.path, "%s", violation.Problem())
			}
		}
	}
}

// quotas counts the Applications on the server, since the cache may be behind and lacks those of other shards. Nothing is
// locked, so writes at the same moment can pass a limit together.
func (r *review) quotas(ctx context.Context, restricted []catalog.Restricted, namespace restrict.Namespace, mentions []mention, v *result) error {
	quotas, usages := map[definitionType]*v1beta1.Quota{}, map[definitionType]*restrict.Usage{}
	for _, use := range restricted {
		quota, err := use.QuotaIn(namespace, r.SystemNamespace)
		if err != nil {
			return err
		}
		if typ := typeOf(use.Use).unpinned(); quota != nil {
			quotas[typ], usages[typ] = quota, &restrict.Usage{}
		}
	}
	if len(quotas) == 0 {
		return nil
	}
	definitions := catalog.New(r.client, r.SystemNamespace)
	err := definitions.VisitApplications(ctx, r.server, namespace.Name, func(app *v1beta1.Application) (bool, error) {
		uses, err := definitions.WrittenUses(ctx, app)
		for _, use := range uses {
			if usage := usages[typeOf(use).unpinned()]; usage != nil && app.Name == r.object.Name && r.old != nil {
				usage.Before++
			} else if usage != nil && app.Name != r.object.Name {
				usage.Others++
			}
		}
		return true, err
	})
	if err != nil {
		return fmt.Errorf("counting the uses of definitions with a quota: %w", err)
	}
	for _, m := range mentions {
		if usage := usages[m.unpinned()]; usage != nil {
			usage.After++
		}
	}
	for _, m := range mentions {
		typ := m.unpinned()
		if quotas[typ] == nil {
			continue
		}
		if refusal, warning := usages[typ].Against(quotas[typ]); refusal != "" {
			v.refuse(m.path, "%s %q %s", typ.kind, typ.name, refusal)
		} else if warning != "" {
			v.warn(m.path, "%s %q %s", typ.kind, typ.name, warning)
		}
		delete(quotas, typ)
	}
	return nil
}

func (a *admitter) validateWorkflow(ctx context.Context, r request[v1alpha1.Workflow], v *result) error {
	object := r.object
	if r.old != nil && (r.old.DeletionTimestamp != nil || revision.SameReferences(&v1beta1.Snapshot{Workflow: r.old}, &v1beta1.Snapshot{Workflow: object})) {
		return nil
	}
	v.refuseFindings(support.InWorkflow(object, a.Support.ReadExpressionsIn(&v1beta1.Application{})))
	var mentions []mention
	for _, step := range placeSteps(object.Steps, field.NewPath("steps")) {
		mentions = append(mentions, mentionsInStep(step)...)
	}
	return a.restrictReference(ctx, object.Namespace, r.user, mentions, v)
}

func (a *admitter) validatePolicy(ctx context.Context, r request[v1alpha1.Policy], v *result) error {
	alone := func(policy *v1alpha1.Policy) *v1beta1.Snapshot {
		return &v1beta1.Snapshot{Policies: map[string]v1alpha1.Policy{policy.Name: *policy}}
	}
	object := r.object
	if r.old != nil && (r.old.DeletionTimestamp != nil || revision.SameReferences(alone(r.old), alone(object))) {
		return nil
	}
	v.refuseFindings(support.InPolicy(object, a.Support.ReadExpressionsIn(&v1beta1.Application{})))
	mentions := mentionsInPolicy(v1beta1.ApplicationPolicy{Type: object.Type, Properties: object.Properties}, nil)
	return a.restrictReference(ctx, object.Namespace, r.user, mentions, v)
}

// restrictReference checks a Workflow or a Policy, since an edit of one reaches its Applications without a write of theirs.
// The controller may still repair one that it has delivered.
func (a *admitter) restrictReference(ctx context.Context, namespace string, user authenticationv1.UserInfo, mentions []mention, v *result) error {
	found := &result{}
	if allowed, err := a.checkRestrictions(ctx, &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}, mentions, found, nil); allowed || err != nil {
		return err
	}
	self, err := a.isSelf(ctx, user)
	if !self {
		v.add(found)
	}
	return err
}
