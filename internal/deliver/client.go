package deliver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// Client reads and writes an Application's objects, with its identity.
type Client struct {
	shared *Deliverer
	app    *v1beta1.Application
	waits  *Waits
	// writes counts those that may have changed an object, so that no health from before them is used.
	writes atomic.Int64
}

// AsApplication gives requests the identity that the Application's annotations name, if they name one.
// It is for delivered objects only; the controller keeps its records as itself.
func (c *Client) AsApplication(ctx context.Context) context.Context {
	if cluster.TenantOf(ctx) != nil {
		return cluster.AsTenant(ctx)
	}
	identity := tenancy.Named(&c.shared.WithoutForgedUser(c.app).ObjectMeta)
	identity.Name = cmp.Or(identity.Name, c.shared.DefaultUser)
	if identity.Name == "" {
		return ctx
	}
	return request.WithUser(ctx, identity)
}

// WithoutForgedUser returns app without a user's name that admission cannot have recorded.
func (d *Deliverer) WithoutForgedUser(app *v1beta1.Application) *v1beta1.Application {
	if !d.IgnoreUsernames || app.Annotations[oam.AnnotationUsername] == "" {
		return app
	}
	app = new(*app)
	app.Annotations = maps.Clone(app.Annotations)
	delete(app.Annotations, oam.AnnotationUsername)
	return app
}

// HasIdentity reports whether the Application acts as anyone but the controller, so that RBAC says what it may reach.
func (c *Client) HasIdentity(ctx context.Context) bool {
	_, isNamed := request.UserFrom(c.AsApplication(ctx))
	return isNamed || cluster.TenantOf(ctx) != nil
}

// Cluster returns the hub cluster, and through it the members. Requests for the Application take the context of AsApplication.
func (c *Client) Cluster() *objcache.Cluster { return c.shared.Cluster }

// Fetch asks the server for an object. Nil means that it has none.
func (c *Client) Fetch(ctx context.Context, ref live.Ref) (*live.Object, error) {
	return c.shared.Cluster.Fetch(c.AsApplication(ctx), ref)
}

// read returns a delivered object, from its watch if that has it. Nil means that the server has none.
func (c *Client) read(ctx context.Context, ref live.Ref) (*live.Object, error) {
	if object, _ := c.shared.Cluster.Peek(ctx, ref); object != nil {
		return object, nil
	}
	c.waits.unwatched.Store(true)
	object, err := c.Fetch(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}

func (c *Client) owner() types.NamespacedName { return client.ObjectKeyFromObject(c.app) }

func (c *Client) permit(ref live.Ref) (live.Ref, error) {
	return c.shared.Applier.Permit(c.owner(), ref)
}

func (c *Client) plan(ctx context.Context, manifest apply.Manifest) (*apply.Change, error) {
	return c.shared.Applier.Plan(c.AsApplication(ctx), c.owner(), manifest)
}

func (c *Client) apply(ctx context.Context, change *apply.Change) (wrote bool, err error) {
	c.writes.Add(1)
	return c.shared.Applier.Apply(c.AsApplication(ctx), change)
}

func (c *Client) amend(ctx context.Context, ref live.Ref, current *live.Object, change apply.Amendment) (*live.Object, error) {
	c.writes.Add(1)
	return c.shared.Applier.Amend(c.AsApplication(ctx), ref, current, change)
}

func (c *Client) remove(ctx context.Context, removal prune.Removal) (done bool, err error) {
	c.writes.Add(1)
	return c.shared.Applier.Remove(c.AsApplication(ctx), c.owner(), removal)
}

func (c *Client) previewRemoval(ctx context.Context, removal prune.Removal) (apply.RemovalPreview, error) {
	return c.shared.Applier.PreviewRemoval(c.AsApplication(ctx), c.owner(), removal)
}
