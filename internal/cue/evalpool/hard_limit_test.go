package evalpool

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

func TestTheLimitsInTheChartsContainer(t *testing.T) {
	const mi = 1 << 20
	plan := planFor(Options{CPUs: 2, ContainerMemory: 1024 * mi, Memory: 512 * mi})
	for controller, want := range map[int64]memoryLimits{
		100 * mi: {384 * mi, 512 * mi},
		300 * mi: {384 * mi, 384 * mi},
		500 * mi: {256 * mi, 256 * mi},
		900 * mi: {64 * mi, 64 * mi},
	} {
		if got := plan.laneLimits(controller); got != want {
			t.Errorf("beside a controller of %dMi the lane has %+v, want %+v", controller/mi, got, want)
		}
	}
}

func TestOnlyTheWholeLimitBlamesTheTemplate(t *testing.T) {
	const mi = 1 << 20
	plan := planFor(Options{CPUs: 2, ContainerMemory: 1024 * mi, Memory: 512 * mi})
	for granted, tc := range map[int64]struct {
		want    string
		isFinal bool
	}{
		384 * mi: {"384Mi of memory, which is all that a container of 1Gi allows (--max-evaluation-memory)", true},
		128 * mi: {"more than the 128Mi of memory that the controller now leaves of its container's 1Gi", false},
	} {
		err := plan.memoryError(granted)
		if !strings.HasSuffix(err.Error(), tc.want) || (outcome{err: err}).isRepeatable() != tc.isFinal {
			t.Errorf("with %dMi: got %v, want %+v", granted/mi, err, tc)
		}
	}
}

func TestTheLaneReservesNoMoreThanItIsGranted(t *testing.T) {
	if memoryOverhead != 1 {
		t.Skip("the race detector's own memory would decide")
	}
	ballast := bytes.Repeat([]byte{1}, 200<<20) // the controller then leaves the lane only a share
	reserved := make(chan int64, 3)
	p := newPool(t, func(o *Options) {
		quickToSlow(o)
		o.ContainerMemory, o.Reserve = 384<<20, func(bytes int64) { reserved <- bytes }
	})
	g := newGate(t)
	slow := requireSlow(t, p, g.Request)
	if pool, withLane := <-reserved, <-reserved; withLane-pool >= p.plan.Memory {
		t.Errorf("the lane has reserved %d of %+v", withLane-pool, p.plan)
	}
	g.open()
	waitDone(t, slow)
	runtime.KeepAlive(ballast)
}

func TestFrom1GiTheHardLimitsStayWithinTheContainer(t *testing.T) {
	for container := int64(1 << 30); container < 8<<30; container += 256 << 20 {
		plan := planFor(Options{CPUs: 16, ContainerMemory: container, Memory: 512 << 20})
		children := int64(plan.Children)
		for controller := int64(0); controller < container/2; controller += 13 << 20 {
			lane := plan.laneLimits(controller).growth + arena
			if total := controller + children*plan.Share + lane; total > container {
				t.Fatalf("with one runaway and a controller of %d, %+v takes %d", controller, plan, total)
			}
			if total := controller + children*(plan.poolLimits().growth+arena) + lane; total > container && controller < container/5 {
				t.Fatalf("with every child running away and a controller of %d, %+v takes %d", controller, plan, total)
			}
		}
	}
}

func TestAChildCannotPassItsHardLimit(t *testing.T) {
	if !hasHardLimit {
		t.Skip("this build sets none")
	}
	for name, tc := range map[string]struct {
		container int64
		// grab is one allocation in MiB, which no poll can see before it is used.
		grab int
		want string
	}{
		"without a container":        {grab: 700, want: "exceeded the limit of 256Mi of memory (--max-evaluation-memory)"},
		"in a container":             {container: 2 << 30, grab: 700, want: "exceeded the limit of 256Mi of memory (--max-evaluation-memory)"},
		"more than a share is slow":  {container: 2 << 30, grab: 220},
		"within the share it is not": {container: 2 << 30, grab: 100},
	} {
		t.Run(name, func(t *testing.T) {
			p, s := newPool(t, func(o *Options) { o.ContainerMemory = tc.container }), newScript(t, "grab "+strconv.Itoa(tc.grab))
			_, err := settle(t, p, s.Request)
			_, notGranted := os.Stat(s.log + ".granted")
			if tc.want == "" {
				if err := errors.Join(err, notGranted); err != nil {
					t.Fatal(err)
				}
				return
			}
			if limit, ok := errors.AsType[*cueeval.LimitError](err); !ok || !strings.HasSuffix(limit.Error(), tc.want) || notGranted == nil {
				t.Fatalf("got %v, want a LimitError that ends in %q; the memory was granted: %t", err, tc.want, notGranted == nil)
			}
			pidOf(t, p, "") // The pool goes on.
		})
	}
}
