package evalpool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

func TestMain(m *testing.M) {
	if args := os.Args[1:]; IsChild(args) {
		fmt.Fprintln(os.Stderr, Serve(args, scripted{cueeval.NewDirect()}, nil))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// scripted evaluates with CUE, except that a status request without a context is a script: it appends the child's
// process ID to the file that its details name, misbehaves as its health policy says, and answers with that ID.
type scripted struct{ cueeval.Evaluator }

var (
	hoard [][]byte
	// hoardedMiB is what the scripts have asked to be held.
	hoardedMiB int
)

func (s scripted) Status(ctx context.Context, req cueeval.StatusRequest) (cueeval.StatusAnswer, error) {
	if req.Context != nil {
		return s.Evaluator.Status(ctx, req)
	}
	pid := strconv.Itoa(os.Getpid())
	earlier, _ := os.ReadFile(req.Details) // absent at first
	if err := os.WriteFile(req.Details+pid, append(earlier, pid+"\n"...), 0o600); err != nil {
		return cueeval.StatusAnswer{}, err
	}
	if err := os.Rename(req.Details+pid, req.Details); err != nil {
		return cueeval.StatusAnswer{}, err
	}
	verb, argument, _ := strings.Cut(req.HealthPolicy, " ")
	amount, _ := strconv.Atoi(argument) // some verbs take none
	switch verb {
	case "burn": // milliseconds of CPU
		burnWhile(func(used time.Duration) bool { return used < time.Duration(amount)*time.Millisecond })
	case "until": // a file exists
		burnWhile(func(time.Duration) bool { _, err := os.Stat(argument); return err != nil })
	case "keep", "hold": // MiB, for good or for this evaluation
		// A race build is charged only a part of what it holds, so it has to hold more.
		hoardedMiB += amount
		for len(hoard) < hoardedMiB || chargedMiB() < hoardedMiB {
			hoard = append(hoard, []byte(strings.Repeat("x", 1<<20)))
		}
		runtime.GC()
		if verb == "hold" {
			time.Sleep(time.Second) // for the parent to measure it, also on a busy machine
			hoard, hoardedMiB = nil, 0
		}
	case "grab": // MiB at once, untouched
		hoard = [][]byte{make([]byte, amount<<20)}
		hoard = nil
		if err := os.WriteFile(req.Details+".granted", nil, 0o600); err != nil {
			return cueeval.StatusAnswer{}, err
		}
	case "say": // MiB
		return cueeval.StatusAnswer{Message: strings.Repeat("x", amount<<20)}, nil
	case "recurse":
		return cueeval.StatusAnswer{Healthy: recurse(0) > 0}, nil
	case "race":
		done := make(chan struct{})
		go func() {
			hoard = nil
			close(done)
		}()
		hoard = nil
		<-done
	case "panic":
		panic("a secret")
	case "fail":
		return cueeval.StatusAnswer{}, errors.New("it failed")
	}
	return cueeval.StatusAnswer{Message: pid}, nil
}

func chargedMiB() int {
	used, err := usageOf(os.Getpid())
	if err != nil {
		panic(err)
	}
	return int(used.memory / memoryOverhead >> 20)
}

func burnWhile(more func(used time.Duration) bool) {
	for start := cpuOf(syscall.RUSAGE_SELF); more(cpuOf(syscall.RUSAGE_SELF) - start); {
		runtime.Gosched()
	}
}

func recurse(depth int) int {
	if depth < 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

func newPool(t testing.TB, change func(*Options)) *Pool {
	t.Helper()
	o := Options{CPU: time.Hour, Memory: 256 << 20, RenderedBytes: 4 << 20, SlowAfter: time.Hour, IdleAfter: time.Hour, CPUs: 2}
	if change != nil {
		change(&o)
	}
	p, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// script is a request for scripted, with a record of the processes that began on it.
type script struct {
	cueeval.Request
	log string
}

func newScript(t *testing.T, text string) script {
	log := t.TempDir() + "/pids"
	return script{Request: cueeval.Request{Status: &cueeval.StatusRequest{HealthPolicy: text, Details: log}}, log: log}
}

// with returns another request for the same template.
func (s script) with(parameter int) cueeval.Request {
	status := *s.Status
	status.Parameter = json.RawMessage(strconv.Itoa(parameter))
	return cueeval.Request{Status: &status}
}

func (s script) pids() (pids []int) {
	text, _ := os.ReadFile(s.log) // absent until a child begins
	for field := range strings.FieldsSeq(string(text)) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids
}

// settle asks until there is an outcome, as the controller does.
func settle(t *testing.T, p *Pool, req cueeval.Request) (cueeval.Answer, error) {
	t.Helper()
	answer, err := p.Evaluate(t.Context(), req)
	if slow, ok := errors.AsType[*cueeval.SlowError](err); ok {
		waitDone(t, slow)
		return p.Evaluate(t.Context(), req)
	}
	return answer, err
}

// pidOf returns the process that answered a script.
func pidOf(t *testing.T, p *Pool, text string) int {
	t.Helper()
	answer, err := settle(t, p, newScript(t, text).Request)
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(answer.Status.Message)
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func requireSlow(t *testing.T, p *Pool, req cueeval.Request) *cueeval.SlowError {
	t.Helper()
	_, err := p.Evaluate(t.Context(), req)
	slow, ok := errors.AsType[*cueeval.SlowError](err)
	if !ok {
		t.Fatalf("got %v, want a SlowError", err)
	}
	return slow
}

func isDone(slow *cueeval.SlowError) bool {
	select {
	case <-slow.Done:
		return true
	default:
		return false
	}
}

func waitDone(t *testing.T, slow *cueeval.SlowError) {
	t.Helper()
	eventually(t, "the slow evaluation to end", func() bool { return isDone(slow) })
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}
