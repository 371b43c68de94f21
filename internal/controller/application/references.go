package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// copies are the objects of ref-objects components, kept for an Application whose every reconcile takes a snapshot.
type copies struct {
	catalog.Copies
	key    copiesKey
	readAt time.Time
}

// copiesKey changes with anything else that makes a new revision, for which the sources are read again.
type copiesKey struct {
	generation           int64
	hash, publishVersion string
	// reader is part of it so that no author is handed what was read with another's rights.
	reader string
}

// completeSnapshot checks a snapshot's policies, and adds the objects that its components refer to. delivery is that of the run in status.
func (r *route) completeSnapshot(ctx context.Context, delivery *deliver.Delivery, snapshot *v1beta1.Snapshot) error {
	if _, fault := policy.RulesOf(snapshot.Application.Spec.Policies, nil); fault != nil {
		return &invalidError{fault.Error()}
	}
	if !slices.ContainsFunc(snapshot.Application.Spec.Components, revision.RefersToObjects) {
		r.memory.copies = nil
		return nil
	}
	hash, err := revision.Hash(snapshot)
	if err != nil {
		return err
	}
	if lacksAuthor(ctx) {
		latest := delivery.Target.Revision
		if latest != nil && !revision.SameSpec(&latest.Snapshot.Application.Spec, &snapshot.Application.Spec) {
			return r.identity.requireAuthor(ctx)
		}
		if latest != nil && r.identity.maintainer == nil { // it has delivered nothing
			snapshot.ReferredObjects = latest.Snapshot.ReferredObjects
			return nil
		}
		// A change must show, even if its run has to wait. What is read is only compared, since no revision is made without an author.
		ctx = r.identity.forMaintenance(ctx)
	}
	follows := revision.FollowsDefinitions(r.app)
	now := copiesKey{generation: r.app.Generation, hash: hash, publishVersion: (&revision.Revision{Snapshot: snapshot}).PublishVersion()}
	if tenant := cluster.TenantOf(ctx); tenant != nil {
		now.reader = fmt.Sprintf("%q %q", tenant.Name, tenant.Groups)
	}
	cached := r.memory.copies
	if cached == nil || cached.key != now || follows && r.mayHaveChanged(cached) {
		r.memory.copies = nil
		read, err := r.deliverer.Copier.Copy(delivery.Client.AsApplication(ctx), &snapshot.Application)
		if _, faulty := errors.AsType[*catalog.SourceError](err); faulty {
			return &invalidError{err.Error()}
		} else if err != nil {
			return err
		}
		cached = &copies{Copies: read, key: now, readAt: time.Now()}
	}
	if follows || r.options.DisableRevisions {
		r.memory.copies = cached
	}
	if follows {
		r.waits.RequeueAt(cached.readAt.Add(r.resyncPeriod()))
		for interest, since := range cached.Seen {
			r.waits.ForObjects(interest, since)
		}
	}
	snapshot.ReferredObjects = cached.Objects
	return nil
}

// mayHaveChanged goes by watches, and by the resync for URLs and whatever cannot be watched.
func (r *route) mayHaveChanged(cached *copies) bool {
	return r.deliverer.Cluster.TakeChanged(r.key(), cached.Seen) || time.Since(cached.readAt) >= r.resyncPeriod()
}
