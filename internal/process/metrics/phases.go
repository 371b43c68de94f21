package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// A phase's position in these lists is its value in the per-Application gauges.
var (
	applicationPhases = []v1beta1.Phase{
		v1beta1.PhaseStarting, v1beta1.PhaseRunning, v1beta1.PhaseRendering, v1beta1.PhaseGeneratingPolicy,
		v1beta1.PhaseRunningWorkflow, v1beta1.PhaseWorkflowSuspending, v1beta1.PhaseWorkflowTerminated,
		v1beta1.PhaseWorkflowFailed, v1beta1.PhaseUnhealthy, v1beta1.PhaseDeleting,
	}
	workflowPhases = []v1beta1.WorkflowPhase{
		v1beta1.WorkflowInitializing, v1beta1.WorkflowSucceeded, v1beta1.WorkflowExecuting, v1beta1.WorkflowSuspending,
		v1beta1.WorkflowTerminated, v1beta1.WorkflowFailed, v1beta1.WorkflowSkipped,
	}
)

var (
	perApplication = []string{"app_name", "namespace"}

	phaseCount      = prometheus.NewDesc("application_phase_number", "Applications in each phase.", []string{"phase"}, nil)
	unhealthyCount  = prometheus.NewDesc("mizzen_applications_unhealthy", "Applications with an unhealthy component, in each phase.", []string{"phase"}, nil)
	hinderedCount   = prometheus.NewDesc("mizzen_applications_hindered", "Applications with a problem that their phase does not show.", []string{"cause"}, nil)
	waitingCount    = prometheus.NewDesc("mizzen_applications_waiting", "Applications that wait as they are meant to, in each phase.", []string{"phase", "cause"}, nil)
	rolledBackCount = prometheus.NewDesc("mizzen_applications_rolled_back", "Applications whose spec is not what runs, because of a rollback.", nil, nil)
	stepCount       = prometheus.NewDesc("workflow_step_phase_number", "Steps of current runs in each phase.", []string{"step_type", "phase"}, nil)
	health          = prometheus.NewDesc("kubevela_application_health_status", "1 if every component is healthy, else 0.", perApplication, nil)
	phase           = prometheus.NewDesc("kubevela_application_phase", "The Application's phase as a number.", perApplication, nil)
	workflowPhase   = prometheus.NewDesc("kubevela_application_workflow_phase", "The phase of the current run as a number.", perApplication, nil)
)

// Phases computes the gauges of phases and health at each scrape, so they cannot drift or outlive an Application.
type Phases struct {
	// List returns the Applications to count.
	List func() []v1beta1.Application
	// PerApplication adds three gauges for each one.
	PerApplication bool
	// ReleaseOf reads what a status says of windows and waves.
	ReleaseOf func(*v1beta1.ApplicationStatus) Release
}

// Release is what windows and waves do to an Application.
type Release struct {
	// Held says that it waits for nothing but windows, and InWaves that it is going through waves, which have their own time limit.
	Held, InWaves bool
	// HasFailedClusters says that its waves have gone on without some clusters.
	HasFailedClusters bool
}

// Describe implements prometheus.Collector.
func (Phases) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{phaseCount, unhealthyCount, hinderedCount, waitingCount, rolledBackCount, stepCount, health, phase, workflowPhase} {
		descriptions <- description
	}
}

// Collect implements prometheus.Collector.
func (p Phases) Collect(out chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	phases, steps := map[v1beta1.Phase]int{}, map[[2]string]int{}
	unhealthy, hindered := map[v1beta1.Phase]int{}, map[string]int{}
	held, inWaves, rolledBack := map[v1beta1.Phase]int{}, map[v1beta1.Phase]int{}, 0
	apps := p.List()
	for i := range apps {
		app := &apps[i]
		phases[app.Status.Phase]++
		release := p.ReleaseOf(&app.Status)
		hindered[hiddenProblem(&app.Status, release)]++
		if release.Held {
			held[app.Status.Phase]++
		} else if release.InWaves {
			inWaves[app.Status.Phase]++
		}
		if app.Status.Conditions.Get(v1beta1.ConditionRolledBack).Status == corev1.ConditionTrue {
			rolledBack++
		}
		if isUnhealthy(&app.Status) {
			unhealthy[app.Status.Phase]++
		}
		if run := app.Status.Workflow; run != nil {
			for _, step := range run.Steps {
				steps[[2]string{step.Type, string(step.Phase)}]++
			}
			if p.PerApplication {
				gauge(workflowPhase, slices.Index(workflowPhases, run.Phase), app.Name, app.Namespace)
			}
		}
		if p.PerApplication {
			gauge(phase, slices.Index(applicationPhases, app.Status.Phase), app.Name, app.Namespace)
			gauge(health, healthOf(app), app.Name, app.Namespace)
		}
	}
	for _, phase := range applicationPhases {
		gauge(phaseCount, phases[phase], string(phase))
		gauge(unhealthyCount, unhealthy[phase], string(phase))
		gauge(waitingCount, held[phase], string(phase), "window")
	}
	gauge(waitingCount, inWaves[v1beta1.PhaseRunningWorkflow], string(v1beta1.PhaseRunningWorkflow), "waves")
	gauge(rolledBackCount, rolledBack)
	for _, cause := range []string{causeFailedStep, causeNotReady, causeRepair, causeDeletionHeld, causeInvalidWindow, causeFailedCluster} {
		gauge(hinderedCount, hindered[cause], cause)
	}
	for labels, count := range steps {
		gauge(stepCount, count, labels[:]...)
	}
}

const (
	causeFailedStep, causeNotReady, causeRepair, causeDeletionHeld = "failed_step", "not_ready", "repair", "deletion_held"
	causeInvalidWindow, causeFailedCluster                         = "invalid_window", "failed_cluster"
)

// hiddenProblem returns the cause of a problem that the Application's phase does not show, or "".
func hiddenProblem(status *v1beta1.ApplicationStatus, release Release) string {
	hasFailed := func(step v1beta1.StepStatus) bool { return step.Phase == v1beta1.StepFailed }
	hasFailedStep := status.Workflow != nil && slices.ContainsFunc(status.Workflow.Steps, hasFailed)
	switch {
	case status.Phase == v1beta1.PhaseWorkflowSuspending && hasFailedStep:
		return causeFailedStep
	case status.Conditions.Get(v1beta1.ConditionWindowClosed).Reason == v1beta1.ReasonInvalidWindow:
		return causeInvalidWindow
	case release.HasFailedClusters:
		return causeFailedCluster
	case status.Phase == v1beta1.PhaseRunning && !release.Held && status.Conditions.Get(v1beta1.ConditionReady).Status == corev1.ConditionFalse:
		return causeNotReady
	case status.Conditions.Get(v1beta1.ConditionStateKeep).Status == corev1.ConditionFalse:
		return causeRepair
	case status.Conditions.Get(v1beta1.ConditionDeletionHeld).Status == corev1.ConditionTrue:
		return causeDeletionHeld
	default:
		return ""
	}
}

// isUnhealthy looks at the components as well as the phase, because a run that waits or has failed keeps its own phase
// whatever happens to the workloads.
func isUnhealthy(status *v1beta1.ApplicationStatus) bool {
	return status.Phase == v1beta1.PhaseUnhealthy ||
		slices.ContainsFunc(status.Services, func(service v1beta1.ComponentStatus) bool { return !service.Healthy })
}

func healthOf(app *v1beta1.Application) int {
	nothingDelivered := len(app.Status.Services) == 0 && app.Status.Phase != v1beta1.PhaseRunning
	if nothingDelivered || isUnhealthy(&app.Status) {
		return 0
	}
	return 1
}
