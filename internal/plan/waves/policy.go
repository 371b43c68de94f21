// Package waves decides how far over its clusters a deploy step may go.
package waves

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Type is the policy's.
const Type = "waves"

// defaultTimeout is also what Kubernetes gives a Deployment to make progress.
const defaultTimeout = 10 * time.Minute

// Policy is the properties of a waves policy.
type Policy struct {
	Waves       []Wave             `json:"waves"`
	MaxFailures intstr.IntOrString `json:"maxFailures"`
	// Timeout is how long a wave may wait for health, before its unhealthy clusters count as failed.
	Timeout string `json:"timeout"`
}

// Wave chooses clusters from those that the earlier waves have left.
type Wave struct {
	Name                 string            `json:"name"`
	ClusterLabelSelector map[string]string `json:"clusterLabelSelector"`
	// UpTo counts the clusters of the earlier waves too.
	UpTo     *intstr.IntOrString `json:"upTo"`
	Soak     string              `json:"soak"`
	Approval bool                `json:"approval"`
}

// Check returns the policy's first mistake. The other methods need a policy that has none.
func (p Policy) Check() error {
	if len(p.Waves) == 0 {
		return errors.New("waves is empty")
	}
	for i, wave := range p.Waves {
		if err := wave.check(); err != nil {
			return fmt.Errorf("waves[%d]: %w", i, err)
		}
	}
	return cmp.Or(checkAmount("maxFailures", p.MaxFailures, 0), checkDuration("timeout", p.Timeout))
}

func (w Wave) check() error {
	switch {
	case (w.UpTo == nil) == (w.ClusterLabelSelector == nil):
		return errors.New("give either clusterLabelSelector or upTo")
	case w.UpTo != nil:
		return cmp.Or(checkAmount("upTo", *w.UpTo, 1), checkDuration("soak", w.Soak))
	default:
		return checkDuration("soak", w.Soak)
	}
}

func checkAmount(name string, amount intstr.IntOrString, least int) error {
	value, err := intstr.GetScaledValueFromIntOrPercent(&amount, 100, true)
	if err != nil || value < least || amount.Type == intstr.String && value > 100 {
		return fmt.Errorf("%s %q is neither a count of %d or more nor a percentage such as 25%%", name, amount.String(), least)
	}
	return nil
}

func checkDuration(name, text string) error {
	if duration, err := time.ParseDuration(text); text != "" && (err != nil || duration <= 0) {
		return fmt.Errorf("%s %q is not a duration such as 30s or 10m", name, text)
	}
	return nil
}

func durationOf(text string) time.Duration {
	duration, _ := time.ParseDuration(text)
	return duration
}

func scaled(amount intstr.IntOrString, total int, roundUp bool) int {
	value, _ := intstr.GetScaledValueFromIntOrPercent(&amount, total, roundUp)
	return value
}

// at returns a wave by its position. The one after the last takes every cluster that is left.
func (p Policy) at(i int) Wave {
	if i < len(p.Waves) {
		return p.Waves[i]
	}
	return Wave{Name: "rest", UpTo: new(intstr.FromString("100%"))}
}

// Divide returns the progress with the step's clusters divided into waves. fleet has the labels of every cluster that there is.
// A wave that has started keeps its clusters, so one that joins meanwhile goes into a later wave, or else into the last.
func (p Policy) Divide(progress Progress, clusters []string, fleet map[string]labels.Set) (Progress, error) {
	left, started := sets.New(clusters...), progress.Waves[:min(progress.Started, len(progress.Waves))]
	total := len(left)
	progress.Waves = nil
	for _, wave := range started {
		wave.Clusters = sets.List(left.Intersection(sets.New(wave.Clusters...)))
		left.Delete(wave.Clusters...)
		progress.Waves = append(progress.Waves, wave)
	}
	progress.Started = len(started)
	next, approval := 0, false
	if len(started) > 0 {
		next = started[len(started)-1].Position + 1
	}
	for i := next; i <= len(p.Waves) && progress.Phase != Done; i++ {
		wave, chosen := p.at(i), sets.List(left)
		if wave.UpTo != nil {
			chosen = chosen[:max(0, min(len(chosen), scaled(*wave.UpTo, total, true)-(total-len(left))))]
		} else {
			selector := labels.SelectorFromSet(wave.ClusterLabelSelector)
			// A mistyped label must not send a release past its first wave.
			if len(started) == 0 && len(wave.ClusterLabelSelector) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(fleet)), func(own labels.Set) bool { return selector.Matches(own) }) {
				return progress, fmt.Errorf("waves[%d]: no cluster has the labels %s", i, selector)
			}
			chosen = slices.DeleteFunc(chosen, func(name string) bool { return !selector.Matches(fleet[name]) })
		}
		// A wave without clusters is left out, and the next one needs its approval.
		approval = approval || wave.Approval
		if len(chosen) > 0 {
			progress.Waves = append(progress.Waves, WaveStatus{Position: i, Name: wave.Name, Clusters: chosen, Soak: wave.Soak, Approval: approval})
			left.Delete(chosen...)
			approval = false
		}
	}
	if last := len(progress.Waves) - 1; len(left) > 0 && last >= 0 {
		progress.Waves[last].Clusters = sets.List(left.Insert(progress.Waves[last].Clusters...))
	} else if len(left) > 0 {
		progress.Waves, progress.Started = []WaveStatus{{Clusters: sets.List(left)}}, 1
	}
	return progress, nil
}
