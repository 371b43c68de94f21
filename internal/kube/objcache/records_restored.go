package objcache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// errUndone is a conflict, since trying again is all that it takes.
var errUndone = apierrors.NewConflict(schema.GroupResource{Resource: "records"}, "cached",
	errors.New("they are from before a restore of etcd, and have not been listed again yet"))

// restoreCheck is what Records knows of restores of etcd. Its last two fields are guarded by the mutex of Records.
type restoreCheck struct {
	server        client.Reader
	interruptions func() uint64
	// checked is the count of interruptions at the last comparison with the server.
	checked uint64
	// undone is the position of the cache, if that was found to be ahead of the server.
	undone string
}

// CheckAfter has the cache compared with the server whenever a count of interruptions has risen. Of then fails for as long as the
// cache has what a restore of etcd has undone. A reflector can take a minute to come back, and an Application that was repaired
// from its cache meanwhile would get objects that no stored tracker lists. It must be called before the first read.
func (r *Records[T]) CheckAfter(interruptions func() uint64, server client.Reader) {
	r.restores = &restoreCheck{server: server, interruptions: interruptions}
}

func (r *Records[T]) requireNotUndone(ctx context.Context) error {
	c := r.restores
	if c == nil {
		return nil
	}
	interruptions := c.interruptions()
	r.mu.Lock()
	isDue := c.checked != interruptions
	r.mu.Unlock()
	if isDue {
		if err := r.compareWithServer(ctx, interruptions); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.undone != "" && c.undone == r.position() {
		return errUndone
	}
	c.undone = ""
	return nil
}

// compareWithServer looks only at what was known before its request. Anything later may rightly be ahead of the answer.
func (r *Records[T]) compareWithServer(ctx context.Context, interruptions uint64) error {
	position, asked := r.position(), time.Now()
	list := r.list.DeepCopyObject().(client.ObjectList)
	if err := r.restores.server.List(cluster.AsController(ctx), list, client.Limit(1)); err != nil {
		return fmt.Errorf("asking whether the cache is ahead of the API server: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	isRestored := cluster.IsNewer(position, list.GetResourceVersion())
	if isRestored {
		r.restores.undone = position
	}
	maps.DeleteFunc(r.recent, func(_ types.UID, write recentWrite[T]) bool {
		return write.at.Before(asked) && (isRestored || cluster.IsNewer(write.object.GetResourceVersion(), list.GetResourceVersion()))
	})
	r.restores.checked = interruptions
	return nil
}
