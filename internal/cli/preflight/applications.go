package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/render"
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
	subject, takeover := newSubject(app.Namespace, app.Name), c.Differ.OfTakeover(ctx, app)
	faults := takeover.Errors
	if takeover.Revision != nil {
		faults = slices.Concat(faults, c.faultsOfRun(ctx, takeover.Revision.Snapshot), c.faultsOfOutput(takeover.Output))
		c.Rules.checkCalls(takeover.Revision.Snapshot, &subject)
		c.Rules.checkConfigSteps(app, takeover.Revision.Snapshot, &subject)
		c.checkDeleteHooks(ctx, app, &subject)
		subject.checkSecrets(takeover.Revision)
	}
	for _, err := range faults {
		switch {
		case isAboutTheCheck(err):
			subject.addf(Warning, "it is not fully checked: %v", err)
		case failsToday(app) && !isUnsupported(err):
			subject.addf(Warning, "it fails today, and would fail with: %v", err)
		default:
			subject.addf(Blocker, "%v", err)
		}
	}
	if version, pinned := app.Annotations[oam.AnnotationControllerVersion]; pinned && inspect.Hold(app) == "" {
		subject.addf(Warning, "%s is %q, so Mizzen would leave it alone unless that is its own version", oam.AnnotationControllerVersion, version)
	}
	c.checkEdits(ctx, app, takeover, &subject)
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
	plan, _ := workflow.Build(snapshot) // the diff reports a fault
	if err := c.Rules.Limits.CheckWorkflow(snapshot, plan); err != nil {
		faults = append(faults, err)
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
	if err := c.Rules.Limits.CheckRendered(output.Size); err != nil {
		faults = append(faults, err)
	}
	// Misspelt properties are refused under any feature gates, and addMistakes names them.
	refused, _ := render.Findings{Unknown: output.Properties.Unknown, Missing: output.Properties.Missing}.Split(c.Rules.Properties)
	for _, property := range refused {
		gate := "ValidateUndeclaredParameters"
		if property.Incomplete {
			gate = "EnableCueValidation"
		}
		faults = append(faults, fmt.Errorf("under the feature gate %s its next run would fail: %w", gate, property))
	}
	return faults
}

// isAboutTheCheck reports whether an error comes from this user's rights or connection, and so says nothing of the controller.
func isAboutTheCheck(err error) bool {
	return apply.IsTransient(err) || apply.IsDeniedByRBAC(err)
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
