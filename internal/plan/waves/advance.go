package waves

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/plan/names"
)

// Observation is what a try of the step has seen on a cluster that its waves have reached.
type Observation struct {
	// Problem is empty if all of this revision is there, and healthy.
	Problem string
	// Held says that the problem is a closed window, and Final that no further try can end it.
	Held, Final bool
}

// Decision is what the step does next.
type Decision struct {
	Progress
	// Message is empty once the step is done.
	Message string
	// Wake is when to look again if nothing happens before. It may be zero.
	Wake time.Time
}

// Passes reports whether the decision relies on the health of a wave to go past it.
func (d Decision) Passes(before Progress) bool {
	return before.Started > 0 && (d.Started > before.Started || d.Phase == Done && before.Phase != Done)
}

// Advance decides from what has been seen. resumed says that someone has resumed the step after it suspended itself.
// A wave that it starts is delivered by the next try, so that status always shows a wave before any of its clusters changes.
func (p Policy) Advance(before Progress, seen map[string]Observation, resumed bool, now time.Time) Decision {
	a := &advance{Decision: Decision{Progress: before}, before: before, policy: p, seen: seen, now: now.UTC().Truncate(time.Millisecond)}
	if resumed && before.Phase == AwaitingApproval {
		a.Approved = before.Started + 1
	}
	a.countHealthy()
	a.countTime()
	a.decide()
	return a.Decision
}

type advance struct {
	Decision
	before Progress
	policy Policy
	seen   map[string]Observation
	now    time.Time
}

func (a *advance) timeout() time.Duration {
	return cmp.Or(durationOf(a.policy.Timeout), defaultTimeout)
}

func (a *advance) soak() time.Duration {
	if a.Started == 0 {
		return 0
	}
	return durationOf(a.Waves[a.Started-1].Soak)
}

// checkInterval is how often status notes that a time is still being counted.
func checkInterval(limit time.Duration) time.Duration {
	return min(max(limit/10, time.Second), 5*time.Minute)
}

func (a *advance) countHealthy() {
	a.Waves = slices.Clone(a.Waves)
	for i := range a.Waves[:a.Started] {
		a.Waves[i].Healthy = 0
		for _, name := range a.Waves[i].Clusters {
			if observation, found := a.seen[name]; found && observation.Problem == "" {
				a.Waves[i].Healthy++
			}
		}
	}
}

// countTime adds the time since the last check. A longer gap than two intervals is a time in which no controller was watching,
// and proves nothing.
func (a *advance) countTime() {
	since := max(0, a.now.Sub(a.Checked.Time))
	switch {
	case a.Checked.IsZero():
	case a.Phase == Soaking:
		a.Soaked.Duration += min(since, 2*checkInterval(a.soak()))
	case a.Phase == Delivering:
		a.Waited.Duration += min(since, 2*checkInterval(a.timeout()))
	}
	a.Checked.Time = a.now
}

// unhealthy returns the clusters that have been reached and have a problem, of those for which is is true.
func (a *advance) unhealthy(is func(name string, o Observation) bool) []string {
	return slices.DeleteFunc(sets.List(a.Reached()), func(name string) bool {
		observation, found := a.seen[name]
		return found && observation.Problem == "" || !is(name, observation)
	})
}

func (a *advance) describe(clusters []string) string {
	text := "cluster " + names.Some(clusters)
	if i := slices.IndexFunc(clusters, func(name string) bool { return a.seen[name].Problem != "" }); i >= 0 {
		text += ": " + a.seen[clusters[i]].Problem
	}
	return text
}

func (a *advance) decide() {
	if a.Phase == Done || len(a.Waves) == 0 {
		a.finish()
		return
	}
	if a.Started > 0 && len(a.Reached()) == 0 {
		// Someone may have taken a broken canary out of the topology. A soak without clusters would prove nothing.
		a.Phase, a.Message = Halted, fmt.Sprintf("halted at %s, since the step no longer has any cluster that it had reached", a.Title(a.Started-1))
		return
	}
	a.markFailed()
	if a.isOverBudget() {
		a.Phase, a.Message = Halted, fmt.Sprintf("halted at %s, since %d of %d clusters failed (maxFailures is %s); %s",
			a.Title(a.Started-1), len(a.Failed), len(a.Reached()), a.policy.MaxFailures.String(), a.describe(a.Failed))
		return
	}
	awaited := a.unhealthy(func(name string, _ Observation) bool { return !slices.Contains(a.Failed, name) })
	unheld := slices.DeleteFunc(slices.Clone(awaited), func(name string) bool { return a.seen[name].Held })
	switch {
	case len(unheld) > 0:
		a.Phase, a.Soaked.Duration, a.Message = Delivering, 0, a.Title(a.Started-1)+" waits for "+a.describe(unheld)
		a.keepCounting(a.timeout(), a.Waited.Duration)
	case len(awaited) > 0:
		a.Phase, a.Soaked.Duration, a.Checked, a.Message = Held, 0, metav1.MicroTime{}, a.Title(a.Started-1)+" waits for "+a.describe(awaited)
	case a.Soaked.Duration < a.soak():
		a.Phase, a.Message = Soaking, fmt.Sprintf("%s is healthy, and soaks for %s", a.Title(a.Started-1), a.Waves[a.Started-1].Soak)
		a.keepCounting(a.soak(), a.Soaked.Duration)
	case a.Started == len(a.Waves):
		a.finish()
	case a.Waves[a.Started].Approval && a.Approved <= a.Started:
		a.Phase, a.Checked, a.Message = AwaitingApproval, metav1.MicroTime{}, a.Title(a.Started)+" waits for approval"
	default:
		a.Phase, a.Soaked.Duration, a.Waited.Duration, a.Message, a.Wake = Delivering, 0, 0, a.Title(a.Started)+" is starting", a.now
		a.Started++
	}
}

func (a *advance) markFailed() {
	timedOut := a.Waited.Duration >= a.timeout()
	failing := a.unhealthy(func(_ string, o Observation) bool { return o.Final || timedOut && !o.Held })
	if len(failing) > 0 && timedOut {
		a.Waited.Duration = 0
	}
	a.Failed = sets.List(sets.New(a.Failed...).Insert(failing...).Intersection(a.Reached()))
}

// isOverBudget is also true if no cluster is left that could show the release to be good.
func (a *advance) isOverBudget() bool {
	total := 0
	for _, wave := range a.Waves {
		total += len(wave.Clusters)
	}
	return len(a.Failed) > scaled(a.policy.MaxFailures, total, false) || len(a.Failed) > 0 && len(a.Failed) == len(a.Reached())
}

// keepCounting sets the time of the next check. Between checks it leaves the times in status as they are, so that a try costs no write.
func (a *advance) keepCounting(limit, counted time.Duration) {
	interval, before := checkInterval(limit), a.before
	if a.Phase == before.Phase && slices.Equal(a.Failed, before.Failed) && a.now.Sub(before.Checked.Time).Abs() < interval {
		a.Soaked, a.Waited, a.Checked = before.Soaked, before.Waited, before.Checked
	}
	a.Wake = a.Checked.Add(interval)
	if end := a.now.Add(limit - counted); end.Before(a.Wake) {
		a.Wake = end
	}
}

// finish keeps the step waiting for the clusters that have failed. If it succeeded, what serves on them would be pruned.
func (a *advance) finish() {
	a.Phase, a.Checked = Done, metav1.MicroTime{}
	if left := a.unhealthy(func(string, Observation) bool { return true }); len(left) > 0 {
		a.Message = "all waves are through, except for " + a.describe(left)
	}
}
