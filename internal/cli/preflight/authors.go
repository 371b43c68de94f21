package preflight

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
	"mizzen.dev/mizzen/options"
)

const (
	flagLeastPrivilege = "--least-privilege"
	renewSeal          = "set its annotation " + oam.AnnotationIdentitySeal + " to \"renew\""
)

// ownMaster selects the master's Deployment in a release of Mizzen's chart.
var ownMaster = client.MatchingLabels{"app.kubernetes.io/name": "mizzen"}

// withChartDefault adds least privilege to the arguments of a release of Mizzen's chart from before that was its default.
// Later releases say outright whether they have it.
func withChartDefault(deployment *appsv1.Deployment, args []string, subject *Subject) []string {
	isOwn := strings.HasPrefix(deployment.Labels["helm.sh/chart"], "mizzen-")
	if !isOwn || slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flagLeastPrivilege) }) {
		return args
	}
	subject.addf(Note, "an upgrade of the chart turns least privilege on, unless leastPrivilege.enabled is false; it is taken to be on here")
	return append(slices.Clone(args), flagLeastPrivilege)
}

// noteRights says what it means if the arguments do not confine Applications.
func noteRights(parsed *options.Options, subject *Subject) {
	switch s := parsed.Settings(); {
	case s.Tenancy.LeastPrivilege:
	case !s.Gates.Enabled("AuthenticateApplication"):
		subject.addf(Note, "authentication is off, so whoever may write an Application has all the controller's rights, usually those of cluster-admin; "+
			"--least-privilege ends that")
	case !s.Webhook.Enabled:
		subject.addf(Note, "without --use-webhook nothing records authors, so whoever may write an Application can have it act as any user")
	}
}

// sealerOnce returns nil if there is no key yet.
func (c *Checker) sealerOnce(ctx context.Context) (*tenancy.Sealer, error) {
	c.sealer.once.Do(func() {
		key := client.ObjectKey{Namespace: c.Rules.SystemNamespace, Name: "mizzen-identity-key"}
		if named := c.Rules.KeySecret; named != "" {
			key.Namespace, key.Name, _ = strings.Cut(named, "/")
		}
		c.sealer.value, c.sealer.err = tenancy.ReadSealer(ctx, c.Client, key)
	})
	return c.sealer.value, c.sealer.err
}

// checkAuthor says what least privilege does to an Application that has no valid seal. latest may be nil.
func (c *Checker) checkAuthor(ctx context.Context, app *v1beta1.Application, latest *revision.Revision, subject *Subject) {
	if !c.Rules.LeastPrivilege {
		return
	}
	if app.Annotations[oam.AnnotationIdentitySeal] != "" {
		sealer, err := c.sealerOnce(ctx)
		if err != nil {
			subject.addf(Warning, "its seal is not checked: %v", err)
			return
		}
		if sealer != nil && sealer.IsSealed(tenancy.OfApplication(app)) {
			return
		}
	}
	if account := c.Rules.UnsealedServiceAccount; account != "" {
		subject.addf(AtSwap, "it has no seal, so it acts as service account %s/%s, also in repair and deletion", app.Namespace, account)
		return
	}
	trackers, err := tracker.Read(ctx, c.Client, c.Differ.Inspector.Cluster, app, c.Rules.Limits.DecompressedBytes)
	if err != nil {
		subject.addf(Warning, "it has no seal, and its trackers are not checked: %v", err)
		return
	}
	if !tenancy.Predates(app, trackers) {
		subject.addf(AtSwap, "its seal no longer holds, so nothing of it is delivered, repaired or deleted until you %s", renewSeal)
		return
	}
	subject.addf(AtNextRun, "it has no author, so it is repaired but starts no run until you edit its spec or %s; it then has that writer's rights", renewSeal)
	if why := NeedsRunSoon(app); why != "" {
		subject.addf(AtSwap, "%s, and that waits for an author", why)
	}
	for _, t := range trackers.All() {
		for _, entry := range t.Entries {
			if !entry.Deleted && deliver.NeedsAuthorForRepair(app, entry) {
				subject.addf(AtSwap, "%s is not repaired until it has an author, since its manifest is in a Secret", live.RefFrom(entry.ClusterObjectReference))
			}
		}
	}
	if latest != nil && (latest.Snapshot.Workflow != nil || len(latest.Snapshot.Policies) > 0) {
		subject.addf(AtNextRun, "the Workflow and Policy objects that it names need authors too; for each, %s", renewSeal)
	}
}

// NeedsRunSoon says why an Application would run without an edit, if it would.
func NeedsRunSoon(app *v1beta1.Application) string {
	switch run := app.Status.Workflow; {
	case run == nil || !run.Finished:
		return "its run has not finished"
	case app.Status.WorkflowRestartScheduledAt != nil || app.Annotations[oam.AnnotationRestartWorkflow] != "":
		return "a restart is scheduled"
	case revision.FollowsDefinitions(app):
		return "it runs again when a definition changes"
	}
	return ""
}
