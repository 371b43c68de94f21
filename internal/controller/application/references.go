package application

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// copies are the objects of ref-objects components, kept for an Application whose every pass takes a snapshot.
type copies struct {
	catalog.Copies
	occasion occasion
	readAt   time.Time
}

// occasion changes with anything else that makes a new revision, for which the sources are read again.
type occasion struct {
	generation           int64
	hash, publishVersion string
	// reader is part of it so that no author is handed what was read with another's rights.
	reader string
}

// stillServes reports whether the latest revision stands for app. It reads only caches.
func (p *pass) stillServes(ctx context.Context, latest *revision.Revision, app *v1beta1.Application) bool {
	if latest == nil || !latest.StillServes(app) {
		return false
	}
	if latest.Freezes(app) {
		return true
	}
	today, err := p.catalog.References(ctx, app) // taking a snapshot reports the error
	return err == nil && revision.SameReferences(latest.Snapshot, today)
}

// addCopies completes a snapshot with the objects that its components refer to.
func (p *pass) addCopies(ctx context.Context, snapshot *v1beta1.Snapshot) error {
	if !slices.ContainsFunc(snapshot.Application.Spec.Components, revision.RefersToObjects) {
		p.memory.copies = nil
		return nil
	}
	hash, err := revision.Hash(snapshot)
	if err != nil {
		return err
	}
	if lacksAuthor(ctx) {
		latest := p.delivery.Revision
		if latest != nil && !revision.SameSpec(&latest.Snapshot.Application.Spec, &snapshot.Application.Spec) {
			return p.requireAuthor(ctx)
		}
		if latest != nil && p.maintainer == nil { // it has delivered nothing
			snapshot.ReferredObjects = latest.Snapshot.ReferredObjects
			return nil
		}
		// A change must show, even if its run has to wait. What is read is only compared, since no revision is made without an author.
		ctx = p.asMaintainer(ctx)
	}
	follows := revision.FollowsDefinitions(p.app)
	now := occasion{generation: p.app.Generation, hash: hash, publishVersion: (&revision.Revision{Snapshot: snapshot}).PublishVersion()}
	if tenant := cluster.TenantOf(ctx); tenant != nil {
		now.reader = fmt.Sprintf("%q %q", tenant.Name, tenant.Groups)
	}
	held := p.memory.copies
	if held == nil || held.occasion != now || follows && p.mayHaveChanged(held) {
		p.memory.copies = nil
		read, err := p.copier.Copy(p.delivery.AsApplication(ctx), &snapshot.Application)
		if _, faulty := errors.AsType[*catalog.SourceError](err); faulty {
			return &invalidError{err.Error()}
		} else if err != nil {
			return err
		}
		held = &copies{Copies: read, occasion: now, readAt: time.Now()}
	}
	if follows || p.options.DisableRevisions {
		p.memory.copies = held
	}
	if follows {
		p.wakeAt(held.readAt.Add(p.resyncPeriod()))
		if p.delivery.Awaited == nil {
			p.delivery.Awaited = map[live.Interest]string{}
		}
		maps.Copy(p.delivery.Awaited, held.Seen)
	}
	snapshot.ReferredObjects = held.Objects
	return nil
}

// mayHaveChanged goes by watches, and by the resync for URLs and whatever cannot be watched.
func (p *pass) mayHaveChanged(held *copies) bool {
	return p.deliverer.Cluster.TakeNews(client.ObjectKeyFromObject(p.app), held.Seen) || time.Since(held.readAt) >= p.resyncPeriod()
}
