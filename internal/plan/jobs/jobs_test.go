package jobs

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
)

var (
	now                        = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	past, future               = "2025-01-01T00:00:00Z", "2027-01-01T00:00:00Z"
	running, succeeded, failed = job("1", false, false), job("1", true, false), job("1", false, true)
)

func job(uid types.UID, succeeded, failed bool) *live.Object {
	return &live.Object{UID: uid, Job: live.JobEnd{Succeeded: succeeded, Failed: failed}}
}

// byStep is a request of the step "now", in a run that also has the finished step "before" and the running step "beside".
func byStep(spec map[string]any, at time.Time) Request {
	run := &v1beta1.WorkflowStatus{Steps: []v1beta1.StepStatus{
		{SubStepStatus: v1beta1.SubStepStatus{Name: "before", ID: "before", Phase: v1beta1.StepSucceeded}},
		{SubStepStatus: v1beta1.SubStepStatus{Name: "beside", ID: "beside", Phase: v1beta1.StepRunning}}, {SubStepStatus: v1beta1.SubStepStatus{Name: "now", ID: "now"}},
	}}
	return Request{Step: "now", Run: run, Job: &unstructured.Unstructured{Object: map[string]any{"spec": spec}}, Now: at}
}

func TestWhenAJobIsCreated(t *testing.T) {
	for name, tc := range map[string]struct {
		record                           Record
		current                          *live.Object
		appliedBefore, rollback, changed bool
		want                             Action
		phase                            Phase
	}{
		"a new one":                                  {want: Apply, phase: Creating},
		"the last release's is applied over":         {current: succeeded, want: Apply, phase: Creating},
		"and replaced if it has failed":              {current: failed, want: Rerun, phase: Creating},
		"one that runs is not replaced":              {record: Record{Phase: Started, UID: "1", Step: "now"}, current: running, want: Update, phase: Started},
		"nor one that has failed in this run":        {record: Record{Phase: Failed, UID: "1", Step: "now"}, current: failed, want: Update, phase: Failed},
		"one that has gone stays away":               {record: Record{Phase: Started, UID: "1", Step: "now"}, want: Leave, phase: Started},
		"also for a later step":                      {record: Record{Phase: Succeeded, UID: "1", Step: "before"}, want: Leave, phase: Succeeded},
		"unless that brings another":                 {record: Record{Phase: Succeeded, UID: "1", Step: "before"}, changed: true, want: Apply, phase: Creating},
		"once the first step has ended":              {record: Record{Phase: Succeeded, UID: "1", Step: "beside"}, changed: true, want: Leave, phase: Succeeded},
		"a restart of vela-core's run":               {record: Record{Phase: Succeeded}.Closed(), appliedBefore: true, want: Apply, phase: Creating},
		"any other restart":                          {record: Record{Phase: Lost, UID: "1", Step: "earlier run"}, want: Apply, phase: Creating},
		"which takes over one that still runs":       {record: Record{Phase: Started, UID: "1", Step: "earlier run"}, current: running, want: Update, phase: Started},
		"a crash before the creation":                {record: Record{Phase: Creating, Step: "now"}, want: Apply, phase: Creating},
		"a crash too short for it to have expired":   {record: Record{Phase: Creating, Step: "now", EarliestExpiry: future}, want: Apply, phase: Creating},
		"a crash in which it may have come and gone": {record: Record{Phase: Creating, Step: "now", EarliestExpiry: past}, want: Leave, phase: Creating},
		"vela-core has applied it, and it has gone":  {appliedBefore: true, want: Leave},
		"a rollback":                                 {rollback: true, want: Leave, phase: Skipped},
	} {
		request := byStep(map[string]any{}, now)
		request.AppliedBefore, request.IsRollback, request.IsChanged = tc.appliedBefore, tc.rollback, tc.changed
		if action, record := Decide(tc.record, tc.current, request); action != tc.want || record.Phase != tc.phase {
			t.Errorf("%s: got action %d and %+v, want action %d and the phase %q", name, action, record, tc.want, tc.phase)
		}
	}
}

func TestHowAJobHasEnded(t *testing.T) {
	started := Record{Phase: Started, UID: "1"}
	for name, tc := range map[string]struct {
		record Record
		seen   Sighting
		want   Phase
	}{
		"it runs":                               {started, Sighting{Current: running}, Started},
		"it has succeeded":                      {started, Sighting{Current: succeeded}, Succeeded},
		"it has failed":                         {started, Sighting{Current: failed}, Failed},
		"the watch saw it succeed and go":       {started, Sighting{Deleted: succeeded}, Succeeded},
		"the watch saw it go while it ran":      {started, Sighting{Deleted: running}, Lost},
		"the watch saw only its predecessor":    {started, Sighting{Deleted: job("0", true, false)}, Lost},
		"nobody saw":                            {started, Sighting{HadSucceeded: true}, Lost},
		"an end is for good":                    {Record{Phase: Failed, UID: "1"}, Sighting{Current: job("2", true, false)}, Failed},
		"its predecessor is still there":        {Record{Phase: Creating, UID: "1"}, Sighting{Current: failed}, Creating},
		"it is yet to be created":               {Record{Phase: Creating, EarliestExpiry: future}, Sighting{Deleted: succeeded}, Creating},
		"it may have come and gone":             {Record{Phase: Creating, EarliestExpiry: past}, Sighting{}, Lost},
		"without a record, and its run went on": {Record{}, Sighting{HadSucceeded: true}, Succeeded},
		"without a record, and its run waits":   {Record{}, Sighting{}, Lost},
	} {
		tc.seen.Now = now
		if got := Observe(tc.record, tc.seen).Phase; got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

// Time passes, the Job ends and expires, and the controller crashes between any two of its writes.
func TestAJobRunsAtMostOnceInARun(t *testing.T) {
	const ttl = 2 * time.Second
	outcomes := map[Phase]int{}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var record Record
		var current, deleted *live.Object
		var endedAt time.Time
		var end live.JobEnd
		created, clock := 0, now
		for range 40 {
			switch crashes := random.IntN(3) == 0; random.IntN(4) {
			case 0:
				var action Action
				action, record = Decide(record, current, byStep(map[string]any{"ttlSecondsAfterFinished": int64(ttl.Seconds())}, clock))
				if action != Apply && action != Rerun || random.IntN(4) == 0 {
					break
				}
				if current == nil || action == Rerun {
					created++
					current = job(types.UID(strconv.Itoa(created)), false, false)
				}
				if !crashes {
					record = Applied(record, current)
				}
			case 1:
				if crashes {
					deleted = nil
				}
				if record.Phase != "" {
					record = Observe(record, Sighting{Current: current, Deleted: deleted, Now: clock})
				}
			case 2:
				if current != nil && !current.Job.HasEnded() {
					current, endedAt = job(current.UID, crashes, !crashes), clock
					end = current.Job
				}
			default:
				clock = clock.Add(time.Second)
				if current != nil && current.Job.HasEnded() && clock.Sub(endedAt) >= ttl {
					current, deleted = nil, current
				}
			}
		}
		outcomes[record.Phase]++
		if created > 1 || record.Phase == Succeeded && !end.Succeeded || record.Phase == Failed && !end.Failed {
			t.Fatalf("seed %d: the Job was created %d times and ended as %+v, and its record is %+v", seed, created, end, record)
		}
	}
	if outcomes[Succeeded] == 0 || outcomes[Failed] == 0 || outcomes[Lost] == 0 {
		t.Errorf("the seeds do not reach every end: %v", outcomes)
	}
}
