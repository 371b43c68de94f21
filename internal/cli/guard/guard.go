// Package guard bounds the evaluation of CUE inside a short-lived process.
//
// CUE cannot be interrupted. So a guard only stops waiting for work that exceeds a limit, and refuses all further work; the
// command then says so and exits, which ends the evaluation.
package guard

import (
	"context"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// The flags that set the limits.
const (
	FlagTime   = "max-evaluation-time"
	FlagMemory = "max-evaluation-memory"
)

const sampleInterval = 10 * time.Millisecond

// Guard holds the limits of one evaluation.
type Guard struct {
	Time   time.Duration
	Memory resource.Quantity

	exceeded atomic.Pointer[cueeval.LimitError]
}

// Exceeded returns the limit that some evaluation has exceeded, or nil.
func (g *Guard) Exceeded() *cueeval.LimitError { return g.exceeded.Load() }

// Evaluator returns next, with each request under the limits.
func (g *Guard) Evaluator(next cueeval.Evaluator) cueeval.Evaluator {
	return cueeval.Transport(func(ctx context.Context, req cueeval.Request) (cueeval.Answer, error) {
		return Run(ctx, g, func() (cueeval.Answer, error) { return cueeval.Serve(ctx, next, req) })
	})
}

// Run returns the result of work, or a *cueeval.LimitError while the work goes on.
func Run[T any](ctx context.Context, g *Guard, work func() (T, error)) (T, error) {
	type outcome struct {
		result T
		err    error
	}
	var none T
	if limit := g.Exceeded(); limit != nil {
		return none, limit
	}
	start, before, done := time.Now(), memoryInUse(), make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	for {
		select {
		case o := <-done:
			return o.result, o.err
		case <-ctx.Done():
			return none, ctx.Err()
		case <-ticker.C:
			if limit := g.check(time.Since(start), memoryInUse()-before); limit != nil {
				g.exceeded.Store(limit)
				return none, limit
			}
		}
	}
}

func (g *Guard) check(elapsed time.Duration, grown int64) *cueeval.LimitError {
	switch {
	case grown > g.Memory.Value():
		return &cueeval.LimitError{Limit: g.Memory.String() + " of memory", Flag: "--" + FlagMemory}
	case elapsed > g.Time:
		return &cueeval.LimitError{Limit: g.Time.String(), Flag: "--" + FlagTime}
	}
	return nil
}

// memoryInUse counts stacks too, which is where endless recursion grows.
func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}
