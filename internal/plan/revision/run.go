package revision

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

// valuesSeparator begins the ValuesSuffix of a Run.
const valuesSeparator = "-vf-"

// Run names one run of an Application's workflow.
type Run struct {
	Revision       string
	PublishVersion string
	// ValuesSuffix follows Revision in the key of a run whose charts take values from other objects.
	ValuesSuffix string
}

// RunInStatus returns the run that status describes, which need not be the one that the spec asks for.
func RunInStatus(app *v1beta1.Application) Run {
	var run Run
	if latest := app.Status.LatestRevision; latest != nil {
		run.Revision = latest.Name
	}
	if status := app.Status.Workflow; status != nil {
		isVersion := status.AppRevision == app.Annotations[oam.AnnotationPublishVersion] || !strings.HasPrefix(status.AppRevision, app.Name+"-v")
		if isVersion {
			run.PublishVersion = status.AppRevision
		}
	}
	return run
}

// Key is what status.workflow.appRevision holds.
func (r Run) Key() string { return cmp.Or(r.PublishVersion, r.Revision+r.ValuesSuffix) }

// IsIn reports whether status is of this run. Old KubeVela releases put a colon and a hash after the revision's name.
func (r Run) IsIn(status *v1beta1.WorkflowStatus) bool {
	return status != nil && (status.AppRevision == r.Key() || r.PublishVersion == "" && strings.HasPrefix(status.AppRevision, r.Revision+":"))
}

// ChartValues is the data behind the valuesFrom of a revision's charts.
type ChartValues struct {
	// Suffix returns what the data adds to the key of a run.
	Suffix func() (string, error)
	// Keyed returns the form of a suffix that is safe to show.
	Keyed func(suffix string) (string, error)
}

// WantedRun returns the run that app asks for, if it is to have that revision.
func WantedRun(app *v1beta1.Application, revisionName string, values ChartValues) (run Run, err error) {
	run = Run{Revision: revisionName, PublishVersion: app.Annotations[oam.AnnotationPublishVersion]}
	if run.PublishVersion != "" {
		return run, nil
	}
	status := app.Status.Workflow
	run.ValuesSuffix, err = values.Suffix()
	if err != nil {
		// An error is no change. The next run that needs the values reports it.
		run.ValuesSuffix = ""
		if status != nil && strings.HasPrefix(status.AppRevision, revisionName+valuesSeparator) {
			run.ValuesSuffix = strings.TrimPrefix(status.AppRevision, revisionName)
		}
	}
	if status != nil && status.AppRevision == run.Key() {
		return run, nil // a run that began with the plain suffix keeps it, so neither an upgrade nor a swap starts another
	}
	run.ValuesSuffix, err = values.Keyed(run.ValuesSuffix)
	return run, err
}

// StartReason says why a new run starts. It is empty if none does.
type StartReason string

// The reasons. Each completes "the controller has not taken up".
const (
	StartRequested      StartReason = "the request for a new run"
	StartRestart        StartReason = "the request to restart"
	StartRevision       StartReason = "the new revision"
	StartPublishVersion StartReason = "the new publishVersion"
	StartUnpublished    StartReason = "the removal of publishVersion"
	StartValues         StartReason = "the change of a chart's values"
)

// WhyNewRun decides whether the run in status gives way to the wanted run of a revision.
func WhyNewRun(status *v1beta1.ApplicationStatus, chosen v1beta1.RevisionReference, wanted Run, restartDue bool) StartReason {
	current, latest := status.Workflow, status.LatestRevision
	switch {
	case current == nil:
		return StartRequested
	case wanted.PublishVersion != "" && !wanted.IsIn(current):
		return StartPublishVersion
	case latest != nil && latest.Name != chosen.Name && latest.RevisionHash != chosen.RevisionHash:
		return StartRevision // the keys can still be equal, since a publishVersion can spell anything
	case !wanted.IsIn(current) && wanted.ValuesSuffix != "" && strings.HasPrefix(current.AppRevision, wanted.Revision):
		return StartValues
	case !wanted.IsIn(current):
		return StartUnpublished
	case restartDue, IsRolledBack(status) && !current.Finished: // a run that was rolled back has lost its tracker, so it starts over
		return StartRestart
	default:
		return ""
	}
}

// IsRolledBack reports whether status says that a failed run has been rolled back.
func IsRolledBack(status *v1beta1.ApplicationStatus) bool {
	return status.Conditions.Get(v1beta1.ConditionRolledBack).Status == corev1.ConditionTrue
}

// Label returns a revision's name as a label's value. One that is too long loses the end of the Application's name.
func Label(name string) string { return render.RevisionLabel(name) }

// FromLabel is the reverse of Label.
func FromLabel(appName, label string) string {
	if name := fmt.Sprintf("%s-v%d", appName, Number(label)); Label(name) == label {
		return name
	}
	return label
}
