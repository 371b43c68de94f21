package fair

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const workers = 4

// rig runs a queue as a controller does, on the clock of package synctest. An object's name says what its reconcile does.
type rig struct {
	*testing.T
	queue *Queue
	// again has an object queued as soon as its reconcile ends, if its name has that word.
	again string

	mu                       sync.Mutex
	underWay                 map[reconcile.Request]bool
	ended                    map[string]int
	atWork                   int
	mostAtWork, mostUnderWay int
}

func withRig(t *testing.T, again string, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, again: again, underWay: map[reconcile.Request]bool{}, ended: map[string]int{}}
		r.queue = NewQueue("", workers, workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, time.Minute))
		options := r.queue.ControllerOptions(r)
		var goroutines sync.WaitGroup
		for range options.MaxConcurrentReconciles {
			goroutines.Go(func() { r.serve(options.Reconciler) })
		}
		defer goroutines.Wait()
		defer r.queue.ShutDown()
		synctest.Wait()
		test(r)
	})
}

func (r *rig) serve(reconciler reconcile.Reconciler) {
	for {
		request, priority, isShutDown := r.queue.GetWithPriority()
		if isShutDown {
			return
		}
		_, _ = reconciler.Reconcile(r.Context(), request)
		if r.again != "" && strings.Contains(request.Name, r.again) {
			r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request)
		}
		r.queue.Done(request)
	}
}

// Reconcile takes a name such as "work=5ms wait=30s work=5ms #1".
func (r *rig) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r.note(func() {
		if r.underWay[request] {
			r.Errorf("%s is reconciled twice at once", request)
		}
		r.underWay[request] = true
	})
	for step := range strings.FieldsSeq(request.Name) {
		kind, text, _ := strings.Cut(step, "=")
		length, _ := time.ParseDuration(text)
		if kind == "compute" {
			for range length / time.Millisecond {
				KeepWorking(ctx)
				time.Sleep(time.Millisecond)
			}
			continue
		}
		if kind != "work" {
			time.Sleep(length)
			continue
		}
		done, _ := Work(ctx)
		r.note(func() { r.atWork++ })
		time.Sleep(length)
		r.note(func() { r.atWork-- })
		done()
	}
	r.note(func() {
		delete(r.underWay, request)
		r.ended[request.Namespace]++
	})
	return reconcile.Result{}, nil
}

func (r *rig) note(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.mostAtWork, r.mostUnderWay = max(r.mostAtWork, r.atWork), max(r.mostUnderWay, len(r.underWay))
}

func (r *rig) endedIn(namespace string) (count int) {
	r.note(func() { count = r.ended[namespace] })
	return count
}

func requestOf(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}

// add queues that many objects. A namespace that ends in * is another for each.
func (r *rig) add(count int, namespace, name string, priority int) {
	for i := range count {
		r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, requestOf(strings.Replace(namespace, "*", fmt.Sprint(i), 1), fmt.Sprint(name, " #", i)))
	}
}

// longestWait queues one short reconcile every second, and returns the longest time until one has ended.
func (r *rig) longestWait(samples int, namespace string, priority int) (longest time.Duration) {
	request := requestOf(namespace, "work=1ms")
	for range samples {
		time.Sleep(time.Second)
		start := time.Now()
		r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request)
		for r.has(request) && time.Since(start) < time.Minute {
			time.Sleep(5 * time.Millisecond)
		}
		longest = max(longest, time.Since(start))
	}
	return longest
}

func (r *rig) has(request reconcile.Request) bool {
	r.queue.mu.Lock()
	defer r.queue.mu.Unlock()
	return r.queue.items[request] != nil || r.queue.running[request] != nil
}

func TestNobodyWaitsLongForOthers(t *testing.T) {
	const hangs, releases = "work=5ms wait=30s work=5ms", "work=200ms"
	type load struct {
		count           int
		namespace, name string
		priority        int
	}
	var stuckEdits []load
	for i := range 8 {
		stuckEdits = append(stuckEdits, load{200, fmt.Sprint("stuck-", i), "wait=10m", PriorityEdit})
	}
	stuckAndBusy := []load{{300, "busy", releases, PriorityEdit}}
	for i := range 6 {
		stuckAndBusy = append(stuckAndBusy, load{200, fmt.Sprint("stuck-", i), hangs, []int{PriorityEdit, PriorityEvent}[i%2]})
	}
	for name, c := range map[string]struct {
		loads    []load
		priority int
	}{
		"a repair, beside 1,200 that hang and endless edits":     {stuckAndBusy, PriorityEvent},
		"an edit, beside the same":                               {stuckAndBusy, PriorityEdit},
		"a repair, beside edits of its own namespace":            {[]load{{300, "own", releases, PriorityEdit}}, PriorityEvent},
		"a repair, beside edits that hang in its own namespace":  {[]load{{1000, "own", hangs, PriorityEdit}}, PriorityEvent},
		"a repair, beside edits that hang in 1,000 namespaces":   {[]load{{1000, "stuck-*", hangs, PriorityEdit}}, PriorityEvent},
		"a repair, beside very long releases in 20 namespaces":   {[]load{{20, "large-*", "work=20s", PriorityEdit}}, PriorityEvent},
		"an edit, beside very long releases in one namespace":    {[]load{{20, "large", "work=20s", PriorityEdit}}, PriorityEdit},
		"an edit, beside endless events in 100 namespaces":       {[]load{{100, "noisy-*", "work=50ms", PriorityEvent}}, PriorityEdit},
		"an edit, beside resyncs in 100 namespaces":              {[]load{{100, "quiet-*", "work=50ms", PriorityResync}}, PriorityEdit},
		"a resync, beside endless edits and events":              {[]load{{50, "busy", releases, PriorityEdit}, {50, "noisy", releases, PriorityEvent}}, PriorityResync},
		"a resync, beside edits that hang in 8 namespaces":       {stuckEdits, PriorityResync},
		"an edit, beside the same 8":                             {stuckEdits, PriorityEdit},
		"a repair, beside 200 that have much to do after a wait": {[]load{{200, "stuck", "wait=3s work=1s", PriorityEvent}}, PriorityEvent},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, "#", func(r *rig) {
				for _, l := range c.loads {
					r.add(l.count, l.namespace, l.name, l.priority)
				}
				if longest := r.longestWait(40, "own", c.priority); longest > 250*time.Millisecond {
					r.Errorf("it has waited for %s", longest)
				}
				r.note(func() {
					if r.mostAtWork > 2*workers {
						r.Errorf("%d were at work at once", r.mostAtWork)
					}
				})
			})
		})
	}
}

func TestOneFlowHasTheWorkersAndHalfOfThePlaces(t *testing.T) {
	for name, want := range map[string][2]int{"work=200ms": {workers, workers}, "wait=1m": {0, 232}} {
		withRig(t, "", func(r *rig) {
			r.add(1000, "one", name, PriorityEdit)
			time.Sleep(20 * time.Second)
			r.note(func() {
				if got := [2]int{r.mostAtWork, r.mostUnderWay}; got != want {
					r.Errorf("with %s, the most at work and under way were %v, want %v", name, got, want)
				}
			})
			if waiting := len(r.queue.Waiting()); waiting != want[1]-want[0] {
				r.Errorf("with %s, %d are said to wait", name, waiting)
			}
		})
	}
}

func TestALongRunOfSmallPiecesOfWorkKeepsItsWorker(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.add(50, "one", "compute=1s", PriorityEdit)
		time.Sleep(3 * time.Second)
		r.note(func() {
			if r.mostUnderWay != workers {
				r.Errorf("%d reconciles were under way at once, want %d", r.mostUnderWay, workers)
			}
		})
	})
}

func TestNamespacesGetEqualShares(t *testing.T) {
	withRig(t, "#", func(r *rig) {
		r.add(1000, "many", "work=100ms", PriorityEdit)
		r.add(10, "few", "work=100ms", PriorityEdit)
		time.Sleep(10 * time.Second)
		if many, few := r.endedIn("many"), r.endedIn("few"); few < 190 || many > few+10 {
			r.Errorf("%d and %d reconciles have ended", many, few)
		}
	})
}

func TestSlowObjectsAreRetriedApartFromTheirNamespace(t *testing.T) {
	withRig(t, "#", func(r *rig) {
		r.add(600, "own", "wait=5s", PriorityEvent)
		time.Sleep(time.Minute) // until each has been tried once
		if longest := r.longestWait(20, "own", PriorityEvent); longest > 250*time.Millisecond {
			r.Errorf("a repair has waited for %s", longest)
		}
	})
}

func TestWithLittleMemoryFewWait(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.queue.mu.Lock()
		r.queue.isShortOfMemory = func() bool { return true }
		r.queue.mu.Unlock()
		r.add(100, "stuck-*", "wait=1m", PriorityEdit)
		longest := r.longestWait(10, "own", PriorityEvent)
		if waiting := len(r.queue.Waiting()); waiting != 2*workers || longest > 250*time.Millisecond {
			r.Errorf("%d wait, and a repair has waited for %s", waiting, longest)
		}
	})
}

func TestAnObjectIsQueuedOnceAtTheEarliestTime(t *testing.T) {
	request := requestOf("own", "work=1s")
	for name, c := range map[string]struct {
		add func(q *Queue)
		// endedAt has the seconds at which a reconcile ends.
		endedAt []int
	}{
		"two timers":           {func(q *Queue) { q.AddAfter(request, 5*time.Second); q.AddAfter(request, 2*time.Second) }, []int{3}},
		"a later timer":        {func(q *Queue) { q.AddAfter(request, 2*time.Second); q.AddAfter(request, 5*time.Second) }, []int{3}},
		"an event and a timer": {func(q *Queue) { q.AddAfter(request, 5*time.Second); q.Add(request) }, []int{1}},
		"events while it runs": {func(q *Queue) { q.Add(request); q.Add(request); q.Add(request) }, []int{1, 2}},
		"a timer after those":  {func(q *Queue) { q.Add(request); q.Add(request); q.AddAfter(request, 5*time.Second) }, []int{1, 2}},
		"a failure":            {func(q *Queue) { q.AddRateLimited(request) }, []int{2}},
	} {
		withRig(t, "", func(r *rig) {
			c.add(r.queue)
			var endedAt []int
			for second := 1; second < 10; second++ {
				time.Sleep(time.Second)
				synctest.Wait()
				if r.endedIn("own") > len(endedAt) {
					endedAt = append(endedAt, second)
				}
			}
			if fmt.Sprint(endedAt) != fmt.Sprint(c.endedAt) {
				r.Errorf("with %s, reconciles ended at %v, want %v", name, endedAt, c.endedAt)
			}
		})
	}
}

func TestAnEditOvertakesItsOwnResync(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.add(1000, "own", "work=100ms", PriorityResync)
		r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(PriorityResync)}, requestOf("own", "work=1ms"))
		if longest := r.longestWait(1, "own", PriorityEdit); longest > 250*time.Millisecond {
			r.Errorf("it has waited for %s", longest)
		}
	})
}
