package evalpool

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/process/fair"
)

// gate is a script that uses CPU until it is opened.
type gate struct {
	script
	open func()
}

func newGate(t *testing.T) gate {
	path := t.TempDir() + "/open"
	return gate{script: newScript(t, "until "+path), open: func() {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}}
}

func quickToSlow(o *Options) { o.SlowAfter = 50 * time.Millisecond }

func TestASlowEvaluationGoesOnWithoutItsCaller(t *testing.T) {
	p, g := newPool(t, quickToSlow), newGate(t)
	slow := requireSlow(t, p, g.Request)
	if again := requireSlow(t, p, g.Request); again.Done != slow.Done {
		t.Error("asking again began another evaluation")
	}
	g.open()
	waitDone(t, slow)
	for range 2 {
		answer, err := p.Evaluate(t.Context(), g.Request)
		if pids := g.pids(); len(pids) != 1 || answer.Status.Message != strconv.Itoa(pids[0]) {
			t.Fatalf("got %+v, %v from %v; want the answer of the one child that began", answer.Status, err, pids)
		}
	}
}

func TestTheLanesMemoryIsReservedOnlyWhileItWorks(t *testing.T) {
	reserved := make(chan int64, 3)
	p := newPool(t, func(o *Options) {
		o.SlowAfter, o.Reserve = 50*time.Millisecond, func(bytes int64) { reserved <- bytes }
	})
	g := newGate(t)
	slow := requireSlow(t, p, g.Request)
	got := [3]int64{<-reserved, <-reserved}
	g.open()
	waitDone(t, slow)
	got[2] = <-reserved
	if got != [3]int64{256 << 20, 512 << 20, 256 << 20} {
		t.Errorf("reserved %d in turn, want two shares, then the lane's limit as well, then two shares", got)
	}
}

func TestSlowEvaluationsShareOneProcessAndHoldUpNobody(t *testing.T) {
	p := newPool(t, quickToSlow)
	var gates []gate
	for range 4 {
		gates = append(gates, newGate(t))
		_ = requireSlow(t, p, gates[len(gates)-1].Request)
	}
	pidOf(t, p, "")
	for i, g := range gates {
		if working := slices.ContainsFunc(g.pids(), alive); working != (i == 0) {
			t.Errorf("evaluation %d has a process: %v", i, working)
		}
	}
	for _, g := range gates {
		g.open()
		if _, err := settle(t, p, g.Request); err != nil {
			t.Error(err)
		}
	}
}

func TestAnEvaluationLargerThanItsShareIsAnsweredInTheLane(t *testing.T) {
	p, s := newPool(t, nil), newScript(t, "hold 180")
	waitDone(t, requireSlow(t, p, s.Request))
	if _, err := p.Evaluate(t.Context(), s.Request); err != nil {
		t.Error(err)
	}
}

func TestATemplateInTheLaneGetsLessOfACallersTime(t *testing.T) {
	p := newPool(t, func(o *Options) { o.SlowAfter = 200 * time.Millisecond })
	g := newGate(t)
	_ = requireSlow(t, p, g.with(1))
	sibling, stranger := jobFor(t, g.with(2)), jobFor(t, newGate(t).Request)
	if p.checkPoolLimits(sibling, usage{cpu: 10 * time.Millisecond}) != nil {
		t.Error("a quick use of the same template is sent to the lane")
	}
	if p.checkPoolLimits(sibling, usage{cpu: 50 * time.Millisecond}) == nil {
		t.Error("another slow use of the same template keeps its caller")
	}
	if p.checkPoolLimits(stranger, usage{cpu: 50 * time.Millisecond}) != nil {
		t.Error("another template is suspected too")
	}
}

func jobFor(t *testing.T, req cueeval.Request) *job {
	t.Helper()
	j, err := newJob(req)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestTemplatesAndFlowsTakeTurns(t *testing.T) {
	a, b := newScript(t, "a"), newScript(t, "b")
	for name, c := range map[string]struct {
		requests []cueeval.Request
		flows    string
	}{
		"a template with many users":           {[]cueeval.Request{a.with(1), a.with(2), a.with(3), b.Request}, "wxyz"},
		"a flow with many templates":           {[]cueeval.Request{a.Request, b.Request, newScript(t, "c").Request, newScript(t, "d").Request}, "xxxy"},
		"two templates of one flow":            {[]cueeval.Request{a.with(1), a.with(2), a.with(3), b.Request}, "xxxx"},
		"two flows that use the same template": {[]cueeval.Request{a.with(1), a.with(2), a.with(3), a.with(4)}, "xxxy"},
	} {
		l := newLane(0)
		var jobs []*job
		for i, request := range c.requests {
			jobs = append(jobs, jobFor(t, request))
			jobs[i].flow = c.flows[i : i+1]
			l.enqueue(jobs[i], nil)
		}
		var order []int
		for range jobs {
			j, _ := l.next(t.Context())
			order = append(order, slices.Index(jobs, j))
			l.finish(j, outcome{})
		}
		if want := []int{0, 3, 1, 2}; !slices.Equal(order, want) {
			t.Errorf("with %s the order is %v, want %v", name, order, want)
		}
	}
}

func TestALongEvaluationMakesWayForAnotherFlow(t *testing.T) {
	p := newPool(t, func(o *Options) { o.SlowAfter = time.Second })
	j, long := jobFor(t, newGate(t).Request), usage{cpu: 200 * time.Millisecond}
	for range p.plan.Children {
		release, err := p.slots.Acquire(t.Context(), "busy")
		if err != nil {
			t.Fatal(err)
		}
		defer release()
	}
	if p.checkPoolLimits(j, long) != nil {
		t.Error("it is sent to the lane although nobody waits")
	}
	other := newScript(t, "").Request
	go func() { _, _ = p.Evaluate(fair.WithFlow(t.Context(), "other"), other) }()
	eventually(t, "the evaluation to be sent to the lane", func() bool { return errors.Is(p.checkPoolLimits(j, long), errSlow) })
	if p.checkPoolLimits(j, usage{cpu: 50 * time.Millisecond}) != nil {
		t.Error("a short evaluation is sent there too")
	}
}

func TestTheQueueAndTheOutcomesAreBounded(t *testing.T) {
	l, many := newLane(0), newScript(t, "many")
	large := func(req cueeval.Request) *job {
		j := jobFor(t, req)
		j.frame = make([]byte, queueBytes/2)
		return j
	}
	jobs := []*job{large(many.with(1)), large(many.with(2)), large(many.with(3)), large(newScript(t, "one").Request)}
	for i, j := range jobs {
		if result, _ := l.enqueue(j, nil); result.err == nil {
			t.Fatalf("job %d has nothing to wait for", i)
		}
	}
	known := func() (known []bool) {
		for _, j := range jobs {
			_, ok := l.lookUp(j)
			known = append(known, ok)
		}
		return known
	}
	if got, want := known(), []bool{true, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("queued: %v, want %v", got, want)
	}
	for range 3 {
		j, _ := l.next(t.Context())
		l.finish(j, outcome{reply: make([]byte, keptBytes*2/5)})
	}
	if got, want := known(), []bool{false, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("kept: %v, want %v", got, want)
	}
}
