package application

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/window"
)

// windowCheck holds a release on the clusters where a DeliveryWindow is closed.
type windowCheck struct {
	*scope
	// mu guards the rest, since a template's write may come from an evaluation that goes on in the background.
	mu sync.Mutex
	// selected has the windows that are for the Application, once isSelected is set.
	selected   []*window.Window
	isSelected bool
	// isUnknown says that they could not be read.
	isUnknown bool
	// held has the clusters on which something waits, and recheck says when one of them may open.
	held    map[string]window.Closure
	recheck time.Time
}

// Check implements deliver.Check.
func (w *windowCheck) Check(ctx context.Context, group deliver.Group) error {
	if !group.OfRelease {
		return nil
	}
	return w.check(ctx, group.Cluster, func() bool { return !group.IsRecorded(ctx) })
}

// CheckCluster implements deliver.ClusterCheck.
func (w *windowCheck) CheckCluster(ctx context.Context, name string) error {
	return w.check(ctx, name, func() bool { return true })
}

func (w *windowCheck) check(ctx context.Context, name string, changesAnything func() bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	closure, isHeld := w.held[name]
	if !isHeld {
		windows, err := w.windowsOn(ctx, name)
		if err != nil {
			return err
		}
		closed, recheck := window.Decide(windows, time.Now())
		if closed == nil {
			return nil
		}
		closure = *closed
		if w.recheck.IsZero() || !recheck.IsZero() && recheck.Before(w.recheck) {
			w.recheck = recheck
		}
	}
	if !changesAnything() {
		return nil
	}
	w.held[name] = closure
	cluster.Visit(ctx, cluster.AnyMember) // a change of its labels may take the cluster out of the window
	return &apply.WaitingError{Message: closure.Describe("cluster " + name), ForWindow: true}
}

// windowsOn returns the windows that decide for a cluster: those that select it, and that nobody has overridden.
func (w *windowCheck) windowsOn(ctx context.Context, name string) ([]*window.Window, error) {
	if !w.isSelected {
		var err error
		w.selected, err = w.selectWindows(ctx)
		if err != nil {
			// A release waits while it is not known whether it may go on.
			w.recheck, w.isUnknown = time.Now().Add(time.Second), true
			return nil, &apply.WaitingError{Message: "the DeliveryWindows are not known: " + err.Error()}
		}
		w.isSelected = true
	}
	if len(w.selected) == 0 {
		return nil, nil
	}
	member, _ := w.deliverer.Cluster.Fleet().Member(name)
	onCluster := slices.DeleteFunc(slices.Clone(w.selected), func(each *window.Window) bool { return !each.Clusters.Matches(labels.Set(member.Labels)) })
	return window.Overridden(onCluster, audit.Entry.In(&w.app.Status).Overrides(w.app.Generation, time.Now())), nil
}

func (w *windowCheck) selectWindows(ctx context.Context) (selected []*window.Window, err error) {
	all, err := w.options.Windows.All(ctx)
	if err != nil {
		return nil, err
	}
	namespaceLabels := sync.OnceValues(func() (labels.Set, error) { return w.namespaceLabels(cluster.AsController(ctx)) })
	for _, each := range all {
		if !each.Applications.Matches(labels.Set(w.app.Labels)) {
			continue
		}
		if !each.Namespaces.Empty() {
			if found, err := namespaceLabels(); err != nil {
				return nil, fmt.Errorf("reading the labels of the namespace: %w", err)
			} else if !each.Namespaces.Matches(found) {
				continue
			}
		}
		selected = append(selected, each)
	}
	return selected, nil
}

// conclude puts into status what has been held, and has the Application woken when that may change.
func (w *windowCheck) conclude() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.held) > 0 || w.isUnknown {
		w.awaitExtensions(w.recheck)
	}
	before := window.Entry.In(&w.app.Status)
	if w.isUnknown {
		return // what was held still is, as far as anyone knows
	}
	after := before.Next(window.HoldsOf(w.held), len(w.held) > 0 && !w.hasOtherTrouble(), w.now.Time)
	window.Entry.Set(&w.app.Status, after)
	if before.IsPaused() && !after.IsPaused() {
		w.waits.RequeueNow() // to set the timers of the deadline and the timeouts again
	}
}

// hasOtherTrouble reports whether the run also waits for a cluster that is open. Its deadline must then still be able to end it.
func (w *windowCheck) hasOtherTrouble() bool {
	return slices.ContainsFunc(w.app.Status.Services, func(service v1beta1.ComponentStatus) bool {
		_, isHeld := w.held[cmp.Or(service.Cluster, oam.LocalCluster)]
		return !service.Healthy && !isHeld && status.EarlierRevisionOf(service) == ""
	})
}
