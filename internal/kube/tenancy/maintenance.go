package tenancy

import (
	"cmp"
	"context"

	"k8s.io/apiserver/pkg/authentication/user"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Trackers is what an Application's trackers say of its past. Only administrators can write them.
type Trackers interface {
	// HaveHadAuthor reports whether any tracker was in use under least privilege. HaveOrphaned reports whether any is orphaned,
	// that is, left by an earlier Application of the same name.
	HaveHadAuthor() bool
	HaveOrphaned() bool
	IsEmpty() bool
}

// Predates reports whether an Application without a valid seal is from before least privilege was turned on, and so has never
// had an author. It is false for one that has lost its seal. Otherwise, breaking a seal would swap the author's rights for the
// controller's.
func Predates(app *v1beta1.Application, trackers Trackers) bool {
	return app.Annotations[oam.AnnotationIdentitySeal] == "" && !trackers.HaveHadAuthor() && !trackers.HaveOrphaned()
}

// MaintainerOf returns the identity that an Application had before least privilege was turned on. It returns nil if the
// Application is newer, or tracks nothing. Use the identity only with ForMaintenance.
func (a *Authors) MaintainerOf(ctx context.Context, app *v1beta1.Application, trackers Trackers, defaultUser string) (*user.DefaultInfo, error) {
	if !Predates(app, trackers) || trackers.IsEmpty() {
		return nil, nil
	}
	identity := Named(&app.ObjectMeta)
	identity.Name = cmp.Or(identity.Name, defaultUser)
	if identity.Name != "" {
		return identity, nil
	}
	return a.Trusted(ctx)
}

type maintenanceKey struct{}

// ForMaintenance returns a context for reading, repairing and deleting the objects that trackers record. Its identity may be an
// administrator's, so nothing may be rendered or applied under it that comes from a revision, from status or from a Secret.
func ForMaintenance(ctx context.Context, maintainer *user.DefaultInfo) context.Context {
	return context.WithValue(cluster.ForTenant(ctx, maintainer), maintenanceKey{}, true)
}

// IsMaintenance reports whether ctx comes from ForMaintenance.
func IsMaintenance(ctx context.Context) bool { return ctx.Value(maintenanceKey{}) != nil }

// MayMaintainFromCompanion reports whether an object can be repaired without an author although its manifest is in a companion
// Secret. Tenants can write companions, so this is allowed only for objects that they could write themselves.
func MayMaintainFromCompanion(app *v1beta1.Application, object live.Key) bool {
	return object.IsSecret() && object.Cluster == "" && object.Namespace == app.Namespace
}
