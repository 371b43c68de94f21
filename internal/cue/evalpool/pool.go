// Package evalpool evaluates CUE in child processes of the running binary.
//
// CUE cannot be cancelled, running out of memory cannot be recovered from, and CUE keeps every field name for the
// life of a process. So each evaluation has a process to itself, which is watched from outside and can be killed.
// An evaluation that needs more than a little CPU or memory leaves the pool for the one slow lane.
package evalpool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/process/fair"
)

// Options size a Pool. All but ContainerMemory must be above zero, and sizes are in bytes.
type Options struct {
	// CPU and Memory are the limits of one evaluation.
	CPU    time.Duration
	Memory int64
	// RenderedBytes bounds an answer, which has to fit in this process.
	RenderedBytes int64
	// SlowAfter is the CPU time that a caller waits for.
	SlowAfter time.Duration
	// IdleAfter is how long an unused child is kept, at least.
	IdleAfter time.Duration
	// CPUs and ContainerMemory are what the machine offers. Zero memory means no limit.
	CPUs            int
	ContainerMemory int64
	// Reserve, if set, is told how much memory the children may hold from now on.
	Reserve func(bytes int64)
}

var (
	errClosed = errors.New("the evaluators have stopped")
	// errSlow leaves the child at work. Every other error of an evaluation ends it.
	errSlow = errors.New("the evaluation belongs in the slow lane")
)

// Pool answers requests in child processes, which it starts as needed.
type Pool struct {
	options Options
	plan    Plan
	slots   *fair.Semaphore
	lane    *lane

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	closing    sync.Once

	mu   sync.Mutex
	idle []*child // the one that was used last comes last
}

// New returns a pool, which must be closed. The binary must call Serve when IsChild says so.
func New(o Options) (*Pool, error) {
	if err := withholdDescriptors(); err != nil {
		return nil, err
	}
	p := &Pool{options: o, plan: planFor(o), lane: newLane(o.RenderedBytes + answerOverhead)}
	p.slots = fair.NewSemaphore(p.plan.Children)
	p.life, p.end = context.WithCancel(context.Background())
	p.reserve(0)
	p.background.Go(p.stopIdleChildren)
	p.background.Go(p.driveLane)
	return p, nil
}

// Plan says how the pool has divided what the machine offers.
func (p *Pool) Plan() Plan { return p.plan }

// Close ends every evaluation, and returns once the children are gone.
func (p *Pool) Close() {
	p.closing.Do(func() {
		p.end()
		for range p.plan.Children {
			release, _ := p.slots.Acquire(context.Background(), "") // only a context that ends gives an error
			defer release()
		}
		p.background.Wait()
		p.lane.abandon()
		p.stopIdleSince(time.Now())
	})
}

// Evaluate is a cueeval.Transport. A template at fault gives a *cueeval.LimitError, and one that is not done yet
// a *cueeval.SlowError. Any other error says nothing of the template.
func (p *Pool) Evaluate(ctx context.Context, req cueeval.Request) (cueeval.Answer, error) {
	j, err := newJob(req)
	if err != nil {
		return cueeval.Answer{}, err
	}
	j.flow = fair.FlowOf(ctx)
	result, known := p.lane.lookUp(j)
	if !known {
		result = p.evaluate(ctx, j)
	}
	if result.err != nil {
		return cueeval.Answer{}, result.err
	}
	return decodeAnswer(result.reply)
}

func (p *Pool) evaluate(ctx context.Context, j *job) outcome {
	done, err := fair.Work(ctx)
	if err != nil {
		return outcome{err: err}
	}
	defer done()
	release, err := p.enter(ctx, j)
	if err != nil {
		return outcome{err: err}
	}
	defer release()
	if result, known := p.lane.lookUp(j); known { // An equal request may have run during the wait.
		return result
	}
	start := time.Now()
	c, result := p.attempt(j, p.borrow(), p.start, func(used usage) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return p.checkPoolLimits(j, used)
	})
	evaluationSeconds.Observe(time.Since(start).Seconds())
	if errors.Is(result.err, errSlow) {
		return p.lane.admit(j, c)
	}
	evaluations.WithLabelValues("pool", result.label()).Inc()
	switch {
	case result.err == nil:
		p.giveBack(c)
	case result.isRepeatable():
		p.lane.keep(j, result)
	}
	return result
}

func (p *Pool) enter(ctx context.Context, j *job) (release func(), err error) {
	waiting.Inc()
	defer waiting.Dec()
	release, err = p.slots.Acquire(ctx, j.flow)
	if err == nil && p.life.Err() != nil {
		release()
		return nil, errClosed
	}
	return release, err
}

// attempt runs a job on c, or on a new child if c is nil, and once more on a new child if the first may have been
// at fault. The child is returned alive with an answer or errSlow, and has ended otherwise.
func (p *Pool) attempt(j *job, c *child, start func() (*child, error), check func(usage) error) (*child, outcome) {
	for last := false; ; last = true {
		var result outcome
		if c == nil {
			c, result.err = start()
			if result.err != nil {
				return nil, outcome{err: fmt.Errorf("starting an evaluator: %w", result.err)}
			}
		}
		result.reply, result.err = c.ask(j, check)
		if result.err == nil || errors.Is(result.err, errSlow) {
			return c, result
		}
		c.stop(result.label())
		if last || !isWorthRetrying(c, result.err) {
			return nil, result
		}
		c = nil
	}
}

// isWorthRetrying reports whether a new child could succeed where c failed. A used child holds memory from its earlier work.
func isWorthRetrying(c *child, err error) bool {
	if limit, ok := errors.AsType[*cueeval.LimitError](err); ok {
		return limit.Crash != "" || limit.Flag == memoryFlag && c.answered > 0
	}
	return errors.Is(err, errLost)
}

func (p *Pool) start() (*child, error) {
	return startChild(p.life, p.plan, p.options.RenderedBytes)
}

// borrow takes the child that was used last, since it has the most templates compiled. The others then become idle and are
// stopped.
func (p *Pool) borrow() *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = slices.Delete(p.idle, len(p.idle)-1, len(p.idle))
	return c
}

func (p *Pool) giveBack(c *child) {
	if c.grown {
		c.stop("grown")
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c.idleSince = time.Now()
	p.idle = append(p.idle, c)
}

func (p *Pool) stopIdleChildren() {
	ticker := time.NewTicker(p.options.IdleAfter / 4)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			p.stopIdleSince(now.Add(-p.options.IdleAfter))
		case <-p.life.Done():
			return
		}
	}
}

// stopIdleSince stops the children that have been idle since that time or longer.
func (p *Pool) stopIdleSince(since time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 && !p.idle[0].idleSince.After(since) {
		p.idle[0].stop("idle")
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

func (p *Pool) reserve(forLane int64) {
	if p.options.Reserve != nil {
		p.options.Reserve(int64(p.plan.Children)*p.plan.Share + forLane)
	}
}

// driveLane runs the slow evaluations, one after another.
func (p *Pool) driveLane() {
	// Only what the child is granted is reserved. More would take from a large controller the memory that it is using.
	raise := func(c *child) {
		c.raiseMemoryLimit()
		p.reserve(c.limits.resident)
	}
	start := func() (*child, error) {
		c, err := p.start()
		if err == nil {
			raise(c)
		}
		return c, err
	}
	for {
		j, c := p.lane.next(p.life)
		if j == nil {
			return
		}
		if c != nil {
			raise(c)
		}
		c, result := p.attempt(j, c, start, p.checkLimits)
		if c != nil {
			c.stop("slow")
		}
		p.reserve(0)
		evaluations.WithLabelValues("slow", result.label()).Inc()
		p.lane.finish(j, result)
	}
}
