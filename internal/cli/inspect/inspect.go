// Package inspect reads what a cluster holds about an Application, and says what it means. It writes nothing.
//
// Only the Application itself must be readable. What else a user may not read is left out, with a warning.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// DecompressedBytes bounds one revision or tracker. It is above the controller's default, which an operator may raise.
const DecompressedBytes = 512 << 20

// Inspector reads Applications' records. It is safe for concurrent use.
type Inspector struct {
	Reader  client.Reader
	Cluster *objcache.Cluster
	// Definitions is where today's definitions are read.
	Definitions     client.Reader
	SystemNamespace string
	// Fleet reads the members. It fails for a user who may not read their Secrets.
	Fleet func(context.Context) (*cluster.Fleet, error)
	// MaxRecordBytes, if set, takes the place of DecompressedBytes for the latest revision and the trackers.
	MaxRecordBytes int64
	// KeySecret is the controller's --identity-key-secret, if the caller knows that.
	KeySecret string

	// keys has the result of each search for a key, by its ID.
	keys sync.Map
}

// Latest returns the revision that status names, or nil if there is none.
func (i *Inspector) Latest(ctx context.Context, app *v1beta1.Application) (*revision.Revision, error) {
	if app.Status.LatestRevision == nil {
		return nil, nil
	}
	object, key := &v1beta1.ApplicationRevision{}, client.ObjectKey{Namespace: app.Namespace, Name: app.Status.LatestRevision.Name}
	if err := i.Reader.Get(ctx, key, object); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading revision %s: %w", key.Name, err)
	} else if err != nil {
		return nil, nil
	}
	return revision.Open(object, cmp.Or(i.MaxRecordBytes, DecompressedBytes))
}

// Stored returns the Application's revisions, in no order and not decoded.
func (i *Inspector) Stored(ctx context.Context, app *v1beta1.Application) ([]*v1beta1.ApplicationRevision, error) {
	var list v1beta1.ApplicationRevisionList
	if err := i.Reader.List(ctx, &list, client.InNamespace(app.Namespace), client.MatchingLabels{oam.LabelAppName: app.Name}); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	stored := make([]*v1beta1.ApplicationRevision, len(list.Items))
	for n := range list.Items {
		stored[n] = &list.Items[n]
	}
	return stored, nil
}

// Trackers returns the Application's trackers.
func (i *Inspector) Trackers(ctx context.Context, app *v1beta1.Application) (*tracker.Set, error) {
	return tracker.Read(ctx, i.Reader, i.Cluster, app, cmp.Or(i.MaxRecordBytes, DecompressedBytes))
}
