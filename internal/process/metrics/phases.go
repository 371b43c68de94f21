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

	phaseCount     = prometheus.NewDesc("application_phase_number", "Applications in each phase.", []string{"phase"}, nil)
	unhealthyCount = prometheus.NewDesc("mizzen_applications_unhealthy", "Applications with an unhealthy component, in each phase.", []string{"phase"}, nil)
	hinderedCount  = prometheus.NewDesc("mizzen_applications_hindered", "Applications with a problem that their phase does not show.", []string{"cause"}, nil)
	stepCount      = prometheus.NewDesc("workflow_step_phase_number", "Steps of current runs in each phase.", []string{"step_type", "phase"}, nil)
	health         = prometheus.NewDesc("kubevela_application_health_status", "1 if every component is healthy, else 0.", perApplication, nil)
	phase          = prometheus.NewDesc("kubevela_application_phase", "The Application's phase as a number.", perApplication, nil)
	workflowPhase  = prometheus.NewDesc("kubevela_application_workflow_phase", "The phase of the current run as a number.", perApplication, nil)
)

// Phases computes the gauges of phases and health at each scrape, so they cannot drift or outlive an Application.
type Phases struct {
	// List returns the Applications to count.
	List func() []v1beta1.Application
	// PerApplication adds three gauges for each one.
	PerApplication bool
}

// Describe implements prometheus.Collector.
func (Phases) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{phaseCount, unhealthyCount, hinderedCount, stepCount, health, phase, workflowPhase} {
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
	apps := p.List()
	for i := range apps {
		app := &apps[i]
		phases[app.Status.Phase]++
		hindered[hiddenProblem(&app.Status)]++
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
	}
	for _, cause := range []string{causeFailedStep, causeNotReady, causeRepair, causeDeletionHeld} {
		gauge(hinderedCount, hindered[cause], cause)
	}
	for labels, count := range steps {
		gauge(stepCount, count, labels[:]...)
	}
}

const causeFailedStep, causeNotReady, causeRepair, causeDeletionHeld = "failed_step", "not_ready", "repair", "deletion_held"

// hiddenProblem returns the cause of a problem that the Application's phase does not show, or "".
func hiddenProblem(status *v1beta1.ApplicationStatus) string {
	hasFailed := func(step v1beta1.StepStatus) bool { return step.Phase == v1beta1.StepFailed }
	hasFailedStep := status.Workflow != nil && slices.ContainsFunc(status.Workflow.Steps, hasFailed)
	switch {
	case status.Phase == v1beta1.PhaseWorkflowSuspending && hasFailedStep:
		return causeFailedStep
	case status.Phase == v1beta1.PhaseRunning && status.Conditions.Get(v1beta1.ConditionReady).Status == corev1.ConditionFalse:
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
