package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/catalog"
)

const concurrentApplications = 4

// Applications checks each by itself, so that none hides another.
func (c *Checker) Applications(ctx context.Context, apps []v1beta1.Application) []Subject {
	subjects := make([]Subject, len(apps))
	var group errgroup.Group
	group.SetLimit(concurrentApplications)
	for i := range apps {
		group.Go(func() error {
			subjects[i] = c.application(ctx, &apps[i])
			return nil
		})
	}
	_ = group.Wait() // no call returns an error
	return subjects
}

func (c *Checker) application(ctx context.Context, app *v1beta1.Application) Subject {
	subject, takeover := newSubject(app.Namespace, app.Name), c.Forecaster.OfTakeover(ctx, app)
	faults := takeover.Errors
	if takeover.Revision != nil {
		faults = slices.Concat(faults, c.faultsOfRun(ctx, takeover.Revision.Snapshot), c.faultsOfOutput(takeover.Output))
		checkCalls(takeover.Revision.Snapshot, &subject)
		c.checkDeleteHooks(ctx, app, &subject)
		subject.checkSecrets(takeover.Revision)
	}
	for _, err := range faults {
		switch {
		case isAboutTheCheck(err):
			subject.addf(Warning, "it is not fully checked: %v", err)
		case failsToday(app):
			subject.addf(Warning, "it fails today, and would fail with: %v", err)
		default:
			subject.addf(Blocker, "%v", err)
		}
	}
	if version, pinned := app.Annotations[oam.AnnotationControllerVersion]; pinned && inspect.Hold(app) == "" {
		subject.addf(Warning, "%s is %q, so Mizzen would leave it alone unless that is its own version", oam.AnnotationControllerVersion, version)
	}
	c.checkAuthor(ctx, app, takeover.Revision, &subject)
	c.checkCompanions(ctx, app, takeover, &subject)
	if takeover.StartsRun {
		subject.addf(AtSwap, "a run of revision %s would start, with all its steps", takeover.Revision.Ref.Name)
	} else if pending := inspect.Staleness(app); pending != "" && takeover.Revision != nil && inspect.Hold(app) == "" {
		subject.addf(Warning, "a run may start, since %s", pending)
	}
	subject.addChanges(AtSwap, takeover.AtOnce)
	for _, text := range takeover.Unhealthy {
		subject.addf(AtSwap, "%s", text)
	}
	subject.addChanges(AtNextRun, takeover.AtNextRun)
	subject.addMistakes(app, takeover)
	for _, text := range takeover.Unknowns {
		subject.addf(Warning, "%s", text)
	}
	for _, text := range takeover.Notes {
		subject.addf(Note, "%s", text)
	}
	return subject
}

func (s *Subject) addChanges(level Level, changes []diff.Change) {
	for _, change := range changes {
		s.add(Finding{Level: level, Message: change.String(), Diff: change.Diff()})
	}
}

// faultsOfRun finds what rendering does not: the limits on a run's size, and steps whose templates cannot run.
func (c *Checker) faultsOfRun(ctx context.Context, snapshot *v1beta1.Snapshot) (faults []error) {
	if count, limit := len(snapshot.Application.Spec.Components), c.Rules.Limits.Components; count > limit {
		faults = append(faults, fmt.Errorf("it has %d components, and the limit is %d (--max-components)", count, limit))
	}
	if plan, err := workflow.Build(snapshot); err == nil && len(plan.Steps) > c.Rules.Limits.Steps {
		faults = append(faults, fmt.Errorf("it has %d steps, and the limit is %d (--max-steps)", len(plan.Steps), c.Rules.Limits.Steps))
	}
	for _, name := range slices.Sorted(maps.Keys(snapshot.WorkflowStepDefinitions)) {
		definition := snapshot.WorkflowStepDefinitions[name]
		if definition == nil {
			continue
		}
		found, err := c.faultsOf(ctx, catalog.View(definition))
		if err != nil {
			faults = append(faults, err)
		}
		for _, fault := range found {
			faults = append(faults, fmt.Errorf("the step type %q cannot be used: %s", name, fault))
		}
	}
	return faults
}

// faultsOfOutput finds what renders, and would still fail a run under the controller's limits and gates.
func (c *Checker) faultsOfOutput(output diff.Output) (faults []error) {
	if limit := c.Rules.Limits.RenderedObjects; output.Objects > limit {
		faults = append(faults, fmt.Errorf("it renders %d objects, and the limit is %d (--max-rendered-objects)", output.Objects, limit))
	}
	if limit := c.Rules.Limits.RenderedBytes; output.Bytes > limit {
		faults = append(faults, fmt.Errorf("it renders %d bytes, and the limit is %d (--max-rendered-bytes)", output.Bytes, limit))
	}
	refuse := func(problems []string, gate string) {
		for _, problem := range problems {
			faults = append(faults, fmt.Errorf("under the gate %s its next run would fail: %s", gate, problem))
		}
	}
	if c.Rules.RefuseUnknown {
		refuse(output.UnknownProperties, "ValidateUndeclaredParameters")
	}
	if c.Rules.RefuseMissing {
		refuse(output.MissingProperties, "EnableCueValidation")
	}
	return faults
}

// isAboutTheCheck reports whether an error comes from this user's rights or connection, and so says nothing of the controller.
func isAboutTheCheck(err error) bool {
	return apply.IsTransient(err) || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "is forbidden: User ")
}

// failsToday reports whether the present controller cannot deliver the Application either.
func failsToday(app *v1beta1.Application) bool {
	if app.Status.Phase == v1beta1.PhaseWorkflowFailed {
		return true
	}
	if ready := app.Status.Conditions.Get(v1beta1.ConditionReady); ready.Status == corev1.ConditionFalse && ready.Reason == v1beta1.ReasonReconcileError {
		return true
	}
	return app.Status.Workflow != nil && slices.ContainsFunc(app.Status.Workflow.Steps, func(step v1beta1.StepStatus) bool {
		return step.Phase == v1beta1.StepFailed && step.Reason == v1beta1.StepReasonExecute
	})
}
