package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// checkSecretRights warns once, since nothing here can tell which Applications have steps that will read a Secret.
func (c *Checker) checkSecretRights(ctx context.Context, subject *Subject) error {
	cure, err := c.secretRightsCure(ctx, metav1.NamespaceAll)
	if cure != "" {
		subject.addf(Warning, "a run that renders, copies or reads a Secret fails unless the controller can keep a copy in the Application's namespace; %s", cure)
	}
	return err
}

// checkCompanions blocks an Application whose next run would be forbidden from storing the copy of a Secret.
func (c *Checker) checkCompanions(ctx context.Context, app *v1beta1.Application, takeover diff.Takeover, subject *Subject) {
	// checkSecretRights reports an error, and what is granted everywhere needs no further look.
	if cure, _ := c.secretRightsCure(ctx, metav1.NamespaceAll); cure == "" || !c.keepsSecrets(ctx, app, takeover) {
		return
	}
	switch cure, err := c.secretRightsCure(ctx, app.Namespace); {
	case err != nil:
		subject.addf(Warning, "the controller's rights on Secrets are not checked: %v", err)
	case cure != "":
		subject.addf(Blocker, "its next run would be forbidden from keeping the copy of a Secret; %s", cure)
	}
}

func (c *Checker) keepsSecrets(ctx context.Context, app *v1beta1.Application, takeover diff.Takeover) bool {
	if r := takeover.Revision; r != nil && (revision.HoldsSecrets(r.Snapshot) || len(revision.WithheldSecrets(r.Snapshot)) > 0) {
		return true
	}
	if slices.ContainsFunc(slices.Concat(takeover.AtOnce, takeover.AtNextRun), func(change diff.Change) bool { return change.Ref.IsSecret() }) {
		return true
	}
	trackers, err := c.Differ.Inspector.Trackers(ctx, app) // the diff has reported an error
	return err == nil && slices.ContainsFunc(trackers.All(), func(t *inventory.Tracker) bool {
		return slices.ContainsFunc(t.Entries, func(entry v1beta1.ManagedResource) bool {
			return !entry.Deleted && (inventory.KeyOf(entry).IsSecret() || inventory.HasCompanion(entry))
		})
	})
}

// secretRightsCure says what the controller must be granted on the Secrets of a namespace, or is empty if it lacks nothing.
// Without authentication it needs such rights today, to deliver, and under least privilege the author writes the copies.
func (c *Checker) secretRightsCure(ctx context.Context, namespace string) (string, error) {
	if !c.Rules.Authenticates || c.Rules.LeastPrivilege {
		return "", nil
	}
	review, _ := c.secretRights.LoadOrStore(namespace, sync.OnceValues(func() ([]string, error) { return c.deniedOnSecrets(ctx, namespace) }))
	denied, err := review.(func() ([]string, error))()
	if len(denied) == 0 {
		return "", err
	}
	where := "in namespace " + namespace
	if namespace == metav1.NamespaceAll {
		where = "in all namespaces"
	}
	return fmt.Sprintf("grant service account %s %s on Secrets %s, as in docs/migrating.md", c.Rules.Account, strings.Join(denied, ", "), where), nil
}

func (c *Checker) deniedOnSecrets(ctx context.Context, namespace string) (denied []string, _ error) {
	account := c.Rules.Account
	for _, verb := range []string{"get", "create", "update", "patch", "delete"} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               serviceaccount.MakeUsername(account.Namespace, account.Name),
			Groups:             append(serviceaccount.MakeGroupNames(account.Namespace), user.AllAuthenticated),
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Resource: "secrets", Verb: verb},
		}}
		if err := c.Client.Create(ctx, review, client.DryRunAll); err != nil {
			return nil, fmt.Errorf("asking what service account %s may do: %w", account, err)
		}
		if !review.Status.Allowed {
			denied = append(denied, verb)
		}
	}
	return denied, nil
}
