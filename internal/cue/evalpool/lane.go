package evalpool

import (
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

// lane is the queue of slow evaluations, and the record of how they ended. Templates take turns, so that one
// with a thousand users holds up another for a single evaluation.
type lane struct {
	wake chan struct{}

	mu      sync.Mutex
	jobs    map[digest]*job   // by id: those that wait, and the one that runs
	queues  map[digest][]*job // the same, by template
	turns   []digest          // of templates; the first job of the first one runs
	room    int
	adopted *child // at work on the first job, until next takes it

	outcomes map[digest]outcome
	ages     []digest // of the repeatable outcomes, the oldest first
	free     int64
}

// newLane makes room for all the answers of one Application. With less, each answer could evict another before it is read.
func newLane(applicationBytes int64) *lane {
	return &lane{
		wake: make(chan struct{}, 1), jobs: map[digest]*job{}, queues: map[digest][]*job{}, room: queueBytes,
		outcomes: map[digest]outcome{}, free: max(applicationBytes+entryOverhead, keptBytes),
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
	return len(l.queues[template]) > 0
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
	if queue := l.queues[template]; len(queue) == 0 {
		l.turns = append(l.turns, template)
	} else if len(j.frame) > l.room {
		return after(queue[len(queue)-1]), false
	}
	adopted = len(l.jobs) == 0
	if adopted {
		l.adopted = c
	}
	j.done = make(chan struct{})
	l.jobs[j.id], l.queues[template] = j, append(l.queues[template], j)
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
		if len(l.turns) > 0 {
			j, c, l.adopted = l.queues[l.turns[0]][0], l.adopted, nil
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

// finish ends the job that next returned, and sends its template to the back.
func (l *lane) finish(j *job, result outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	template := l.turns[0]
	l.turns = l.turns[1:]
	l.queues[template] = slices.Delete(l.queues[template], 0, 1)
	if len(l.queues[template]) > 0 {
		l.turns = append(l.turns, template)
	} else {
		delete(l.queues, template)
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
