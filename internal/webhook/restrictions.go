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
		write := quotaWrite{after: mentions}
		if r.old != nil {
			write.application = r.object.Name
		}
		return r.quotas(ctx, restricted, namespace, write, v)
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

// quotaWrite is a write that may add uses. It replaces those of the Application that it names, or else those in before.
type quotaWrite struct {
	application   string
	before, after []mention
}

// quotas counts the Applications on the server, since the cache may be behind and lacks those of other shards. Nothing is
// locked, so writes at the same moment can pass a limit together.
func (a *admitter) quotas(ctx context.Context, restricted []catalog.Restricted, namespace restrict.Namespace, write quotaWrite, v *result) error {
	quotas, usages := map[definitionType]*v1beta1.Quota{}, map[definitionType]*restrict.Usage{}
	for _, use := range restricted {
		quota, err := use.QuotaIn(namespace, a.SystemNamespace)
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
	definitions := catalog.New(a.client, a.SystemNamespace)
	err := definitions.VisitApplications(ctx, a.server, namespace.Name, func(app *v1beta1.Application) (bool, error) {
		uses, err := definitions.WrittenUses(ctx, app)
		for _, use := range uses {
			if usage := usages[typeOf(use).unpinned()]; usage != nil && app.Name == write.application {
				usage.Before++
			} else if usage != nil {
				usage.Others++
			}
		}
		return true, err
	})
	if err != nil {
		return fmt.Errorf("counting the uses of definitions with a quota: %w", err)
	}
	for _, m := range write.before {
		if usage := usages[m.unpinned()]; usage != nil {
			usage.Before, usage.Others = usage.Before+1, max(usage.Others-1, 0)
		}
	}
	for _, m := range write.after {
		if usage := usages[m.unpinned()]; usage != nil {
			usage.After++
		}
	}
	for _, m := range write.after {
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
	mentionsIn := func(workflow *v1alpha1.Workflow) (mentions []mention) {
		for _, step := range placeSteps(workflow.Steps, field.NewPath("steps")) {
			mentions = append(mentions, mentionsInStep(step)...)
		}
		return mentions
	}
	return a.restrictReference(ctx, object.Namespace, r.user, quotaWriteOf(r, mentionsIn), v)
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
	mentionsIn := func(policy *v1alpha1.Policy) []mention {
		return mentionsInPolicy(v1beta1.ApplicationPolicy{Type: policy.Type, Properties: policy.Properties}, nil)
	}
	return a.restrictReference(ctx, object.Namespace, r.user, quotaWriteOf(r, mentionsIn), v)
}

func quotaWriteOf[T any](r request[T], mentionsIn func(*T) []mention) quotaWrite {
	write := quotaWrite{after: mentionsIn(r.object)}
	if r.old != nil {
		write.before = mentionsIn(r.old)
	}
	return write
}

// restrictReference checks a Workflow or a Policy, since an edit of one reaches its Applications without a write of theirs.
// The controller may still repair one that it has delivered.
func (a *admitter) restrictReference(ctx context.Context, namespace string, user authenticationv1.UserInfo, write quotaWrite, v *result) error {
	found := &result{}
	quotas := func(restricted []catalog.Restricted, namespace restrict.Namespace, v *result) error {
		return a.quotas(ctx, restricted, namespace, write, v)
	}
	if allowed, err := a.checkRestrictions(ctx, &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}, write.after, found, quotas); allowed || err != nil {
		return err
	}
	self, err := a.isSelf(ctx, user)
	if !self {
		v.add(found)
	}
	return err
}
