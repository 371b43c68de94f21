package definition

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// usageScan finds out which of a definition's revisions are in use.
type usageScan struct {
	*scope
	// limit is how many unused revisions are kept.
	limit int
	// unused are the older revisions that no Application has yet been seen to pin, oldest first.
	unused  []*v1beta1.DefinitionRevision
	holders []types.NamespacedName
}

// prune deletes the oldest unused revisions, down to the limit.
func (s *scope) prune(ctx context.Context) error {
	latest := s.definition.Status.LatestRevision
	if latest == nil {
		return nil
	}
	older := slices.DeleteFunc(slices.Clone(s.stored), func(r *v1beta1.DefinitionRevision) bool { return r.Name == latest.Name })
	return s.pruneDownTo(ctx, s.options.RevisionLimit, older)
}

// pruneDownTo deletes the candidates that no Application pins, but for the newest limit of them.
func (s *scope) pruneDownTo(ctx context.Context, limit int, candidates []*v1beta1.DefinitionRevision) error {
	c := &usageScan{scope: s, limit: limit, unused: candidates}
	if err := c.run(ctx); err != nil {
		return fmt.Errorf("finding the revisions in use: %w", err)
	}
	if len(c.holders) > 0 && !slices.Equal(c.holders, s.cachedState.holders) {
		s.requeueWithin(minRequeueDelay) // One of them may have changed before the watch knew to look out for it.
	} else if len(c.holders) > 0 && s.options.Sharded {
		s.requeueWithin(s.options.RecheckPeriod)
	}
	s.setHolders(c.holders)
	for _, surplus := range c.surplus() {
		if err := s.client.Delete(ctx, surplus, client.Preconditions{UID: &surplus.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting revision %s: %w", surplus.Name, err)
		}
		ctrl.LoggerFrom(ctx).V(1).Info("Pruned a revision", "revision", surplus.Name)
		s.revisions.Removed(surplus)
		s.stored = slices.DeleteFunc(s.stored, func(r *v1beta1.DefinitionRevision) bool { return r == surplus })
	}
	return nil
}

func (c *usageScan) surplus() []*v1beta1.DefinitionRevision {
	return c.unused[:max(0, len(c.unused)-c.limit)]
}

// run reads Applications from the server, since the cache may be behind and lacks other shards. It stops as soon as nothing is
// left to prune, and begins with the Applications that pinned a revision last time. So all Applications are listed only when a
// revision is about to be deleted.
func (c *usageScan) run(ctx context.Context) error {
	for _, key := range c.cachedState.holders {
		if len(c.surplus()) == 0 {
			return nil
		}
		app := &v1beta1.Application{}
		if err := c.uncached.Get(ctx, key, app); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		if err := c.count(ctx, app); err != nil {
			return err
		}
	}
	if len(c.surplus()) == 0 {
		return nil
	}
	return c.catalog.VisitApplications(ctx, c.uncached, c.request.Namespace, func(app *v1beta1.Application) (bool, error) {
		err := c.count(ctx, app)
		return len(c.surplus()) > 0, err
	})
}

// count takes the revisions that app pins off the unused ones.
func (c *usageScan) count(ctx context.Context, app *v1beta1.Application) error {
	published, err := c.publishedUses(ctx, app)
	if err != nil {
		return fmt.Errorf("the published revision of Application %s: %w", client.ObjectKeyFromObject(app), err)
	}
	uses, err := c.catalog.UsesOf(ctx, app)
	if err != nil {
		return fmt.Errorf("what Application %s refers to: %w", client.ObjectKeyFromObject(app), err)
	}
	before := len(c.unused)
	for _, use := range append(published, uses...) {
		if use.Kind == c.request.Type && use.Pinned() && use.Name() == c.request.Name {
			pinned := use.Pick(c.stored, revision.FollowsDefinitions(app))
			c.unused = slices.DeleteFunc(c.unused, func(r *v1beta1.DefinitionRevision) bool { return r == pinned })
		}
	}
	if len(c.unused) < before {
		c.holders = append(c.holders, client.ObjectKeyFromObject(app))
	}
	return nil
}

// publishedUses returns what an Application under publishVersion runs, which may no longer be what its spec says.
func (c *usageScan) publishedUses(ctx context.Context, app *v1beta1.Application) ([]catalog.Use, error) {
	if app.Annotations[oam.AnnotationPublishVersion] == "" || app.Status.LatestRevision == nil {
		return nil, nil
	}
	key, stored := client.ObjectKey{Namespace: app.Namespace, Name: app.Status.LatestRevision.Name}, &v1beta1.ApplicationRevision{}
	// A revision's content never changes, so a cached one is as good as a fresh one.
	if c.client.Get(ctx, key, stored, client.UnsafeDisableDeepCopy) != nil || !metav1.IsControlledBy(stored, app) {
		stored = &v1beta1.ApplicationRevision{}
		if err := c.uncached.Get(ctx, key, stored); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
	}
	opened, err := revision.Open(stored, c.options.MaxDecompressedBytes)
	if err != nil {
		return nil, err
	}
	return catalog.AllUses(&opened.Snapshot.Application.Spec), nil
}
