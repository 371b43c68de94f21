package shard

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// Lock is a Lease whose renewals keep a fence open.
type Lock struct {
	resourcelock.Interface
	Fence *Fence
	// Term is how long a renewal allows writes, counted from before it was sent. It must be less than the Lease's duration.
	Term time.Duration
	// Watcher, if set, lets a standby take the Lease as soon as it is free, before the scheduler declares the shard dead.
	Watcher *LeaseWatcher
	// Conflicts, if set, are Leases whose holders must all have stopped before this Lease is taken.
	Conflicts *ConflictingLeases
}

// Get implements resourcelock.Interface.
func (l *Lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	leading := l.Fence.isArmed()
	var lapsed renewal
	if !leading && l.Watcher != nil {
		lapsed = l.Watcher.awaitVacancy(ctx, l.Identity())
	}
	record, raw, err := l.Interface.Get(ctx)
	switch {
	case err != nil:
	case leading && record.HolderIdentity != l.Identity():
		l.Fence.Shut()
	case lapsed == renewalOf(record):
		record.HolderIdentity = "" // or the elector, which sees the record for the first time, would wait it out again
	}
	return record, raw, err
}

// Create implements resourcelock.Interface.
func (l *Lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(ctx, func() error { return l.Interface.Create(ctx, record) })
}

// Update implements resourcelock.Interface.
func (l *Lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(ctx, func() error { return l.Interface.Update(ctx, record) })
}

// renew never takes a Lease back after a lapse, which the elector would do with the old reconciles still running.
func (l *Lock) renew(ctx context.Context, write func() error) error {
	if err := l.Fence.check(); err != nil {
		return err
	}
	acquiring := !l.Fence.isArmed()
	if acquiring {
		if err := l.Conflicts.check(ctx); err != nil {
			return err
		}
	}
	sent := time.Now()
	if err := write(); err != nil {
		return err
	}
	if acquiring {
		// If two conflicting processes take their Leases at the same time, at least one sees the other now, and gives its Lease
		// up.
		if err := l.Conflicts.check(ctx); err != nil {
			return errors.Join(err, l.Interface.Update(ctx, resourcelock.LeaderElectionRecord{LeaseDurationSeconds: 1}))
		}
	}
	l.Fence.extend(sent.Add(l.Term))
	return l.Fence.check()
}
