package evalpool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

func TestAChildAnswersAsThisProcessWould(t *testing.T) {
	const source = `output: {apiVersion: "v1", kind: "ConfigMap", data: parameter}, outputs: extra: {name: context.name}, parameter: {n: int, ...}`
	component := func(parameter string) cueeval.Request {
		data := cueeval.Data{Parameter: json.RawMessage(parameter), Context: map[string]json.RawMessage{"name": json.RawMessage(`"web"`)}}
		return cueeval.Request{Component: &cueeval.ComponentRequest{
			Component: cueeval.Template{Source: source, Data: data},
			Traits:    []cueeval.Template{{Source: `patch: metadata: name: "patched"`}},
		}}
	}
	p := newPool(t, nil)
	for name, req := range map[string]cueeval.Request{
		"numbers and text":   component(`{"n": 123456789012345678901234567890, "f": 0.10, "s": "<é\u2028&>"}`),
		"larger than a pipe": component(`{"n": 1, "s": "` + strings.Repeat("x", 1<<20) + `"}`),
		"a failure":          component(`{"n": "many"}`),
		"not UTF-8":          {Component: &cueeval.ComponentRequest{Component: cueeval.Template{Source: "\xff"}}},
		"an empty component": {Component: &cueeval.ComponentRequest{}},
		"a schema":           {Schema: &cueeval.SchemaRequest{Template: cueeval.Template{Source: source}}},
	} {
		t.Run(name, func(t *testing.T) {
			want, wantErr := cueeval.Serve(t.Context(), cueeval.NewDirect(), req)
			got, gotErr := settle(t, p, req)
			if err := errors.Join(wantErr, gotErr); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("answer (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCallersShareAFewChildrenAndGetTheirOwnAnswers(t *testing.T) {
	p := newPool(t, nil)
	var callers sync.WaitGroup
	for i := range 40 {
		callers.Go(func() {
			want := fmt.Sprintf(`{"n":%d}`, i)
			got, err := cueeval.Transport(p.Evaluate).Component(t.Context(), cueeval.ComponentRequest{
				Component: cueeval.Template{Source: "output: parameter", Data: cueeval.Data{Parameter: json.RawMessage(want)}},
			})
			if string(got.Workload) != want {
				t.Errorf("got %+v, %v; want %s", got, err, want)
			}
		})
	}
	callers.Wait()
	if len(p.idle) > 2 {
		t.Errorf("%d children were started, want at most 2", len(p.idle))
	}
	if first, second := pidOf(t, p, ""), pidOf(t, p, ""); first != second {
		t.Errorf("child %d answered after %d, which was idle", second, first)
	}
}

func TestAFaultOfTheTemplateIsNamedAndNotTriedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		script, want string
		options      func(*Options)
		tries        int
	}{
		"CPU, in the pool": {
			script: "burn 60000", options: func(o *Options) { o.CPU = 50 * time.Millisecond }, tries: 1,
			want: "exceeded the limit of 50ms of CPU (--max-evaluation-cpu)",
		},
		"CPU, in the slow lane": {
			script: "burn 60000", options: func(o *Options) { o.SlowAfter, o.CPU = 20*time.Millisecond, 400*time.Millisecond }, tries: 1,
			want: "exceeded the limit of 400ms of CPU (--max-evaluation-cpu)",
		},
		"memory":         {script: "hold 400", want: "exceeded the limit of 256Mi of memory (--max-evaluation-memory)", tries: 1},
		"size":           {script: "say 6", want: "exceeded the limit of 4Mi of rendered objects (--max-rendered-bytes)", tries: 1},
		"stack overflow": {script: "recurse", options: func(o *Options) { o.Memory = 100 << 20 }, want: "crashed its evaluator twice: stack overflow", tries: 2},
		"panic":          {script: "panic", want: "crashed its evaluator twice: panic", tries: 2},
	} {
		t.Run(name, func(t *testing.T) {
			p, s := newPool(t, tc.options), newScript(t, tc.script)
			for range 2 {
				_, err := settle(t, p, s.Request)
				if limit, ok := errors.AsType[*cueeval.LimitError](err); !ok || !strings.HasSuffix(limit.Error(), tc.want) {
					t.Fatalf("got %v, want a LimitError that ends in %q", err, tc.want)
				}
			}
			pids := s.pids()
			if len(pids) != tc.tries || alive(pids[0]) {
				t.Errorf("it was tried by %v, want %d processes that have ended", pids, tc.tries)
			}
			pidOf(t, p, "") // The pool goes on.
		})
	}
}

func TestTheCPULimitIsOfOneEvaluation(t *testing.T) {
	p := newPool(t, func(o *Options) { o.CPU = 200 * time.Millisecond })
	first := pidOf(t, p, "")
	for range 5 {
		if pid := pidOf(t, p, "burn 80"); pid != first {
			t.Fatalf("child %d replaced %d", pid, first)
		}
	}
}

func TestMemoryFromEarlierWorkIsNotHeldAgainstATemplate(t *testing.T) {
	p := newPool(t, func(o *Options) { o.Memory = 128 << 20 })
	if used, fresh := pidOf(t, p, "keep 45"), pidOf(t, p, "hold 95"); used == fresh {
		t.Errorf("child %d held more than the limit", used)
	}
}

func TestAChildIsRecycledForWhatItKeeps(t *testing.T) {
	p := newPool(t, nil)
	first := pidOf(t, p, "hold 80")
	if pid := pidOf(t, p, "keep 80"); pid != first {
		t.Fatalf("child %d was replaced for its garbage", first)
	}
	if alive(first) {
		t.Errorf("child %d was kept although it has grown", first)
	}
}

func TestIdleChildrenAreStopped(t *testing.T) {
	p := newPool(t, func(o *Options) { o.IdleAfter = 20 * time.Millisecond })
	pid := pidOf(t, p, "")
	eventually(t, "the child to go", func() bool { return !alive(pid) })
	pidOf(t, p, "")
}

func TestAnErrorOfTheEvaluatorIsPassedOn(t *testing.T) {
	if _, err := newPool(t, nil).Evaluate(t.Context(), newScript(t, "fail").Request); err == nil || err.Error() != "it failed" {
		t.Errorf("got %v", err)
	}
}

func kill(t *testing.T, pid int) {
	t.Helper()
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
}

func TestNobodyNoticesThatAnIdleChildWasKilled(t *testing.T) {
	p := newPool(t, nil)
	pid := pidOf(t, p, "")
	kill(t, pid)
	eventually(t, "the child to go", func() bool { return !alive(pid) })
	pidOf(t, p, "")
}

func TestBeingKilledIsNotTheTemplatesFault(t *testing.T) {
	for name, slowAfter := range map[string]time.Duration{"in the pool": time.Hour, "in the slow lane": time.Nanosecond} {
		t.Run(name, func(t *testing.T) {
			g := newGate(t)
			p := newPool(t, func(o *Options) { o.SlowAfter = slowAfter })
			result := make(chan error, 1)
			if slowAfter == time.Hour {
				go func() { _, err := p.Evaluate(t.Context(), g.Request); result <- err }()
			} else {
				slow := requireSlow(t, p, g.Request)
				go func() { <-slow.Done; _, err := p.Evaluate(t.Context(), g.Request); result <- err }()
			}
			for try := range 2 {
				eventually(t, "a child to begin", func() bool { return len(g.pids()) > try })
				kill(t, g.pids()[try])
			}
			if err := <-result; !errors.Is(err, errLost) || !strings.Contains(err.Error(), "killed") {
				t.Fatalf("got %v, want a lost evaluator", err)
			}
			g.open()
			if _, err := settle(t, p, g.Request); err != nil {
				t.Errorf("asking again gives %v", err)
			}
		})
	}
}

func TestACallerWhoGivesUpEndsTheEvaluation(t *testing.T) {
	p, g := newPool(t, nil), newGate(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() { _, err := p.Evaluate(ctx, g.Request); result <- err }()
	eventually(t, "a child to begin", func() bool { return len(g.pids()) > 0 })
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) || alive(g.pids()[0]) {
		t.Errorf("got %v, and the child is alive: %v", err, alive(g.pids()[0]))
	}
}

func TestCloseEndsAllChildrenAndFreesThoseWhoWait(t *testing.T) {
	p := newPool(t, func(o *Options) { o.SlowAfter = 100 * time.Millisecond })
	g := newGate(t)
	running, queued := requireSlow(t, p, g.with(1)), requireSlow(t, p, g.with(2))
	idle := pidOf(t, p, "")
	p.Close()
	for _, pid := range append(g.pids(), idle) {
		if alive(pid) {
			t.Errorf("child %d is alive", pid)
		}
	}
	if !isDone(running) || !isDone(queued) {
		t.Error("a caller still waits")
	}
	if _, err := p.Evaluate(t.Context(), g.with(2)); !errors.Is(err, errClosed) {
		t.Errorf("a closed pool gives %v", err)
	}
}
