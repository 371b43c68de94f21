package evalpool

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

const (
	// queueBytes bounds the requests that wait for the lane.
	queueBytes = 16 << 20
	// keptBytes is the least room for outcomes, and entryOverhead what each costs beside its reply.
	keptBytes     = 32 << 20
	entryOverhead = 256
)

// lane is the queue of slow evaluations, and the record of how they ended. Templates and flows take turns, so that
// one with a thousand evaluations holds up another for a single one.
type lane struct {
	wake chan struct{}

	mu        sync.Mutex
	jobs      map[digest]*job // by id: those that wait, and the one that runs
	line      []*job          // the same, the oldest first
	templates map[digest]*templateTurns
	// flows says when each had its last turn, by clock.
	flows   map[string]int
	clock   int
	room    int
	adopted *child // at work on the first job, until next takes it

	outcomes map[digest]outcome
	ages     []digest // of the repeatable outcomes, the oldest first
	free     int64
}

// templateTurns is the state of a template that has jobs in the lane.
type templateTurns struct {
	jobs, lastTurn int
	newest         *job
}

// newLane makes room for all the answers of one Application. With less, each answer could evict another before it is read.
func newLane(applicationBytes int64) *lane {
	return &lane{
		wake: make(chan struct{}, 1), jobs: map[digest]*job{}, templates: map[digest]*templateTurns{}, flows: map[string]int{},
		room: queueBytes, outcomes: map[digest]outcome{}, free: max(applicationBytes+entryOverhead, keptBytes),
	}
}

// lookUp returns the outcome of a request that has ended, or a *cueeval.SlowError for one that is under way.
func (l *lane) lookUp(j *job) (result outcome, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.find(j)
}

func (l *lane) find(j *job) (result outcome, known bool) {
	if same, ok := l.jobs[j.id]; ok {
		return after(same), true
	}
	result, known = l.outcomes[j.id]
	if known && !result.isRepeatable() {
		delete(l.outcomes, j.id) // The caller hears of it once, and backs off.
	}
	return result, known
}

func after(j *job) outcome { return outcome{err: &cueeval.SlowError{Done: j.done}} }

func (l *lane) holdsTemplateOf(j *job) bool {
	template := j.template()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.templates[template] != nil
}

// admit takes over a job and the child that works on it. Unless the lane is free the child is stopped,
// since it would hold its memory while it waits, and the job starts afresh in its turn.
func (l *lane) admit(j *job, c *child) outcome {
	result, adopted := l.enqueue(j, c)
	if !adopted {
		c.stop("slow")
	}
	return result
}

func (l *lane) enqueue(j *job, c *child) (result outcome, adopted bool) {
	template := j.template()
	l.mu.Lock()
	defer l.mu.Unlock()
	if result, known := l.find(j); known {
		return result, false
	}
	// A template's first job always finds a place, so that another's many cannot shut it out.
	if l.templates[template] == nil {
		l.templates[template] = &templateTurns{}
	} else if newest := l.templates[template].newest; len(j.frame) > l.room && l.jobs[newest.id] == newest {
		return after(newest), false
	}
	adopted = len(l.jobs) == 0
	if adopted {
		l.adopted = c
	}
	j.done = make(chan struct{})
	l.jobs[j.id], l.line, l.templates[template].newest = j, append(l.line, j), j
	l.templates[template].jobs++
	l.room -= len(j.frame)
	slowJobs.Inc()
	select {
	case l.wake <- struct{}{}:
	default:
	}
	return after(j), adopted
}

// next waits for a job, which may come with a child that works on it. It returns nil once ctx has ended.
func (l *lane) next(ctx context.Context) (j *job, c *child) {
	for ctx.Err() == nil {
		l.mu.Lock()
		if len(l.line) > 0 {
			j, c, l.adopted = slices.MinFunc(l.line, l.compareTurns), l.adopted, nil
		}
		l.mu.Unlock()
		if j != nil {
			return j, c
		}
		select {
		case <-l.wake:
		case <-ctx.Done():
		}
	}
	return nil, nil
}

// compareTurns puts first the job whose flow and template have both gone longest without a turn.
func (l *lane) compareTurns(a, b *job) int {
	flowA, templateA := l.flows[a.flow], l.templates[a.template()].lastTurn
	flowB, templateB := l.flows[b.flow], l.templates[b.template()].lastTurn
	return cmp.Or(cmp.Compare(max(flowA, templateA), max(flowB, templateB)), cmp.Compare(min(flowA, templateA), min(flowB, templateB)))
}

// finish ends the job that next returned, and sends its flow and its template to the back.
func (l *lane) finish(j *job, result outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.line = slices.DeleteFunc(l.line, func(other *job) bool { return other == j })
	l.clock++
	template := l.templates[j.template()]
	l.flows[j.flow], template.lastTurn = l.clock, l.clock
	template.jobs--
	if template.jobs == 0 {
		delete(l.templates, j.template())
	}
	if len(l.line) == 0 {
		clear(l.flows)
	}
	l.record(j.id, result)
	l.release(j)
}

func (l *lane) release(j *job) {
	delete(l.jobs, j.id)
	l.room += len(j.frame)
	slowJobs.Dec()
	close(j.done)
}

// keep caches a repeatable outcome of an evaluation that ended outside the lane.
func (l *lane) keep(j *job, result outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record(j.id, result)
}

func (l *lane) record(id digest, result outcome) {
	if _, known := l.outcomes[id]; known {
		return
	}
	l.outcomes[id] = result
	if !result.isRepeatable() {
		return
	}
	l.ages = append(l.ages, id)
	for l.free -= result.size(); l.free < 0; l.ages = l.ages[1:] {
		l.free += l.outcomes[l.ages[0]].size()
		delete(l.outcomes, l.ages[0])
	}
}

func (o outcome) size() int64 { return int64(len(o.reply)) + entryOverhead }

// abandon wakes all waiting callers. Nothing may use the lane's queue from then on.
func (l *lane) abandon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.adopted != nil {
		l.adopted.stop("error")
	}
	for _, j := range l.jobs {
		l.release(j)
	}
}
