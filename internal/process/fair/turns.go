package fair

import (
	"cmp"
	"container/list"
	"maps"
	"runtime/metrics"
	"slices"
)

// class is a kind of work. Classes take turns, so none can starve another.
type class int

const (
	events class = iota
	edits
	// slowRetries are the events and resyncs of objects whose last reconcile was slow.
	slowRetries
	resyncs
	classCount
)

var classNames = [classCount]string{"event", "edit", "slow", "resync"}

// mostWaiting is about how many reconciles may wait at once. It bounds their memory.
const mostWaiting = 512

// placesKept is how many places a class leaves to those before it. A flow that has nothing under way leaves fewer, so that it
// finds a place beside other flows that have taken all that they may.
var (
	placesKept        = [classCount]int{edits: 64, slowRetries: 128, resyncs: 128}
	placesKeptByFirst = [classCount]int{edits: 24, slowRetries: 40, resyncs: 40}
)

// flow is the work of one class in one namespace.
type flow struct {
	name  string
	class class
	// queued are the items that have not begun, and resuming the tasks that have waited and need a worker again.
	queued   list.List
	resuming []*task
	// running counts its reconciles under way, and workers those of them that hold one.
	running, workers int
	// served orders the flows by when each was last given a worker.
	served    uint64
	inBacklog bool
}

// turns decides which flow gets the next worker. The class with the fewest workers goes first, and in it the namespace with the
// fewest. Among equals, it is the one that has gone longest without.
type turns struct {
	// workers is how many one flow may have, and places how many reconciles may be under way.
	workers, places int
	classes         [classCount]classTurns
	running, given  int
	clock           uint64
}

type classTurns struct {
	flows map[string]*flow
	// forgetAt is the number of flows at which the idle ones are dropped.
	forgetAt int
	// backlog has the flows that want a worker, in the order of served.
	backlog []*flow
	workers int
	served  uint64
}

func newTurns(workers int) *turns {
	t := &turns{workers: workers, places: mostWaiting + 4*workers}
	for c := range t.classes {
		t.classes[c].flows = map[string]*flow{}
	}
	return t
}

func (t *turns) flow(c class, namespace string) *flow {
	of := &t.classes[c]
	if of.flows[namespace] != nil {
		return of.flows[namespace]
	}
	if len(of.flows) >= of.forgetAt {
		maps.DeleteFunc(of.flows, func(_ string, f *flow) bool { return f.running == 0 && !f.inBacklog })
		of.forgetAt = 2*len(of.flows) + 1024
	}
	of.flows[namespace] = &flow{name: classNames[c] + "/" + namespace, class: c}
	return of.flows[namespace]
}

// update puts a flow in the backlog or takes it out, as its lines require.
func (t *turns) update(f *flow) {
	of, wantsWorker := &t.classes[f.class], f.queued.Len()+len(f.resuming) > 0
	switch {
	case wantsWorker && !f.inBacklog:
		after, _ := slices.BinarySearchFunc(of.backlog, f.served+1, func(other *flow, served uint64) int { return cmp.Compare(other.served, served) })
		of.backlog, f.inBacklog = slices.Insert(of.backlog, after, f), true
	case !wantsWorker:
		t.leaveBacklog(f)
	}
}

func (t *turns) leaveBacklog(f *flow) {
	if of := &t.classes[f.class]; f.inBacklog {
		at := slices.Index(of.backlog, f)
		of.backlog, f.inBacklog = slices.Delete(of.backlog, at, at+1), false
	}
}

func (t *turns) hasBacklog() bool {
	return slices.ContainsFunc(t.classes[:], func(of classTurns) bool { return len(of.backlog) > 0 })
}

// next returns the flow that is to get a worker now, or nil. mayBegin is false if no goroutine is free for a new reconcile.
func (t *turns) next(mayBegin bool, isShortOfMemory func() bool) *flow {
	order := [classCount]class{events, edits, slowRetries, resyncs}
	slices.SortStableFunc(order[:], func(a, b class) int {
		return cmp.Or(cmp.Compare(t.classes[a].workers, t.classes[b].workers), cmp.Compare(t.classes[a].served, t.classes[b].served))
	})
	isShort := t.running >= 2*t.workers && isShortOfMemory()
	for _, c := range order {
		if t.given >= t.workers && !t.mayBorrow(c) {
			continue
		}
		var best *flow
		for _, f := range t.classes[c].backlog {
			canUseWorker := len(f.resuming) > 0 || mayBegin && t.hasPlace(f, isShort)
			if canUseWorker && f.workers == 0 {
				return f
			}
			if canUseWorker && (best == nil || f.workers < best.workers) {
				best = f
			}
		}
		if best != nil && t.given < t.workers {
			return best
		}
	}
	return nil
}

// mayBorrow reports whether a flow of that class which has no worker gets one although all are taken. There are as many to borrow
// as there are workers, so that a flow need not wait for the long reconciles of another.
func (t *turns) mayBorrow(c class) bool {
	switch most := 2 * t.workers; {
	case t.given >= most:
		return false
	case c == resyncs && t.classes[c].workers > 0: // they are in no hurry
		return false
	default:
		return c == events || t.given-t.classes[events].workers < most-1
	}
}

// hasPlace reports whether a flow may begin another reconcile. It must have fewer under way than there are places left, so one
// flow gets at most half, and however many of its reconciles wait, there is a place for the next flow.
func (t *turns) hasPlace(f *flow, isShortOfMemory bool) bool {
	if isShortOfMemory && (f.class != events || f.running > 0) {
		return false
	}
	if f.running == 0 {
		return t.places-t.running > placesKeptByFirst[f.class]
	}
	return f.running < t.places-t.running-placesKept[f.class]
}

func (t *turns) begin(f *flow) {
	f.running++
	t.running++
}

func (t *turns) end(f *flow) {
	f.running--
	t.running--
	t.update(f)
}

// give notes that a flow has been given a worker, and sends it to the back.
func (t *turns) give(f *flow) {
	t.leaveBacklog(f)
	t.clock++
	f.served, t.classes[f.class].served = t.clock, t.clock
	t.count(f, 1)
	t.update(f)
}

func (t *turns) take(f *flow) { t.count(f, -1) }

func (t *turns) count(f *flow, workers int) {
	f.workers += workers
	t.classes[f.class].workers += workers
	t.given += workers
}

// isShortOfMemory reports whether the live heap is near the limit. Reconciles differ in size, so their number alone bounds too little.
func isShortOfMemory() bool {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() > samples[1].Value.Uint64()/4*3
}
