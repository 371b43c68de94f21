package waves

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/statusentry"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Entry is where status has the waves of its run. It is stored together with the steps, so another process can go on from it.
const Entry statusentry.Entry[Status] = oam.MizzenDomain + "/waves"

// Status has the progress of each deploy step that has waves.
type Status struct {
	Steps []Progress `json:"steps,omitempty"`
}

// Phase says what a step's waves wait for.
type Phase string

// The phases. The first three are of the wave that started last.
const (
	Delivering Phase = "delivering"
	// Held means that only windows keep the wave from its clusters.
	Held             Phase = "held"
	Soaking          Phase = "soaking"
	AwaitingApproval Phase = "awaiting approval"
	Halted           Phase = "halted"
	// Done means that the last wave has soaked. The step may still wait for clusters that have failed.
	Done Phase = "done"
)

// Progress is how far one step has got.
type Progress struct {
	Step   string       `json:"step"`
	StepID string       `json:"stepID"`
	Phase  Phase        `json:"phase,omitempty"`
	Waves  []WaveStatus `json:"waves,omitempty"`
	// Started counts the waves that have started, and Approved those that may.
	Started  int `json:"started"`
	Approved int `json:"approved,omitempty"`
	// Failed has the clusters that count against maxFailures. One that recovers still does.
	Failed []string `json:"failed,omitempty"`
	// Soaked is for how long all have been seen healthy without a break, and Waited for how long in all the wave has waited for that.
	// Both are as of Checked.
	Soaked  metav1.Duration  `json:"soaked,omitzero"`
	Waited  metav1.Duration  `json:"waited,omitzero"`
	Checked metav1.MicroTime `json:"checked,omitzero"`
}

// WaveStatus is a wave that has clusters.
type WaveStatus struct {
	// Position is the wave's in the policy.
	Position int      `json:"position"`
	Name     string   `json:"name,omitempty"`
	Clusters []string `json:"clusters"`
	Healthy  int      `json:"healthy"`
	Soak     string   `json:"soak,omitempty"`
	Approval bool     `json:"approval,omitempty"`
}

// Of returns the progress of a step. A step that has been restarted has another ID, and starts over.
func (s Status) Of(step v1beta1.SubStepStatus) Progress {
	if i := slices.IndexFunc(s.Steps, func(p Progress) bool { return p.Step == step.Name && p.StepID == step.ID }); i >= 0 {
		return s.Steps[i]
	}
	return Progress{Step: step.Name, StepID: step.ID}
}

// With returns the status with a step's new progress.
func (s Status) With(progress Progress) Status {
	steps := slices.Clone(s.Steps)
	if i := slices.IndexFunc(steps, func(p Progress) bool { return p.Step == progress.Step }); i >= 0 {
		steps[i] = progress
		return Status{steps}
	}
	return Status{append(steps, progress)}
}

// Steady returns the status without what changes while a wave waits. From that, a wave would soak afresh.
func (s Status) Steady() (steady Status) {
	for _, p := range s.Steps {
		p.Soaked, p.Waited, p.Checked, p.Waves = metav1.Duration{}, metav1.Duration{}, metav1.MicroTime{}, slices.Clone(p.Waves)
		if p.Phase == Held || p.Phase == Soaking {
			p.Phase = Delivering
		}
		for i := range p.Waves {
			p.Waves[i].Healthy = 0
		}
		steady.Steps = append(steady.Steps, p)
	}
	return steady
}

// UnderWay returns the progress of the steps of a run that have not ended.
func (s Status) UnderWay(run *v1beta1.WorkflowStatus) []Progress {
	if len(s.Steps) == 0 {
		return nil
	}
	states := workflow.States(run)
	return slices.DeleteFunc(slices.Clone(s.Steps), func(p Progress) bool {
		return states[p.Step].ID != p.StepID || workflow.IsFinal(states[p.Step])
	})
}

// Reached returns the clusters of the waves that have started.
func (p Progress) Reached() sets.Set[string] {
	reached := sets.New[string]()
	for _, wave := range p.Waves[:min(p.Started, len(p.Waves))] {
		reached.Insert(wave.Clusters...)
	}
	return reached
}

// Title names the wave at an index.
func (p Progress) Title(i int) string {
	title := fmt.Sprintf("wave %d of %d", i+1, len(p.Waves))
	if name := p.Waves[i].Name; name != "" {
		title += " (" + name + ")"
	}
	return title
}
