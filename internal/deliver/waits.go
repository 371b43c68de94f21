package deliver

import (
	"errors"
	"sync/atomic"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Waits collects what a reconcile waits for, beside the objects that the Application owns. The zero value is ready for use.
type Waits struct {
	until      time.Time
	objects    map[live.Interest]string
	evaluation <-chan struct{}
	unwatched  atomic.Bool
}

// RequeueAt asks for another reconcile no later than at. The zero time asks for none.
func (w *Waits) RequeueAt(at time.Time) {
	if !at.IsZero() && (w.until.IsZero() || at.Before(w.until)) {
		w.until = at
	}
}

// RequeueNow asks for another reconcile as soon as this one has ended.
func (w *Waits) RequeueNow() { w.RequeueAt(time.Now()) }

// ForObjects asks for a reconcile when objects of others change. since is the version that was seen, if one was.
func (w *Waits) ForObjects(interest live.Interest, since string) {
	if w.objects == nil {
		w.objects = map[live.Interest]string{}
	}
	w.objects[interest] = since
}

// ForObject is ForObjects for one. seen is nil if it was not there.
func (w *Waits) ForObject(ref live.Ref, seen *live.Object) {
	var since string
	if seen != nil {
		since = seen.ResourceVersion
	}
	w.ForObjects(live.Interest{Ref: ref}, since)
}

// IfSlow asks for a reconcile when the evaluation ends, if err says that one goes on in the background. It returns err.
func (w *Waits) IfSlow(err error) error {
	if slow, is := errors.AsType[*cueeval.SlowError](err); is && w.evaluation == nil {
		w.evaluation = slow.Done
	}
	return err
}

// Time returns the earliest that RequeueAt was given, or the zero time.
func (w *Waits) Time() time.Time { return w.until }

// Objects returns what ForObjects was given.
func (w *Waits) Objects() map[live.Interest]string { return w.objects }

// Evaluation returns a channel that is closed when the slow evaluation has ended, or nil.
func (w *Waits) Evaluation() <-chan struct{} { return w.evaluation }

// NeedsPolling reports whether something was read that no watch covers, so that no event will tell of a change.
func (w *Waits) NeedsPolling() bool { return w.unwatched.Load() }
