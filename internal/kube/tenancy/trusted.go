package tenancy

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// Trusted returns the controller's own identity, with cluster.TrustedGroup added. It keeps its name and groups, so that it
// also has the rights of an account that was given roles without the chart.
func (a *Authors) Trusted(ctx context.Context) (*user.DefaultInfo, error) {
	if known := a.self.Load(); known != nil {
		return known, nil
	}
	self, err := WhoAmI(ctx, a.server, a.credentials)
	if err != nil {
		return nil, err
	}
	groups := slices.DeleteFunc(slices.Clone(self.Groups), func(group string) bool { return group == user.AllAuthenticated })
	identity := &user.DefaultInfo{Name: self.Username, Groups: append(groups, cluster.TrustedGroup)}
	a.self.Store(identity)
	return identity, nil
}

// ActsAsTrusted reports whether the requests under ctx are made as Trusted.
func ActsAsTrusted(ctx context.Context) bool {
	tenant := cluster.TenantOf(ctx)
	return tenant != nil && slices.Contains(tenant.Groups, cluster.TrustedGroup)
}

// SealOwn seals an Application that the controller writes for an administrator, since admission leaves alone what the controller
// writes as itself. It acts as the service account that it names, or else as Trusted.
func (a *Authors) SealOwn(ctx context.Context, app *v1beta1.Application) error {
	delete(app.Annotations, oam.AnnotationUsername)
	delete(app.Annotations, oam.AnnotationGroup)
	if app.Annotations[oam.AnnotationServiceAccount] == "" {
		trusted, err := a.Trusted(ctx)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationUsername, trusted.Name)
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationGroup, strings.Join(trusted.Groups, ","))
	}
	seal, err := a.sealer.Seal(OfApplication(app))
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationIdentitySeal, seal)
	return nil
}
