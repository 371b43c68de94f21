package tenancy

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// Authors is the controller's side: it finds who wrote an Application, and whose other objects it may follow.
type Authors struct {
	sealer *Sealer
	// fallback names the service account, in each namespace, of Applications that have no seal.
	fallback string
	server   client.Writer
	// credentials are those of server.
	credentials *rest.Config
	// trusted caches, for lifetime, the pairs of author and identity that an access review has allowed.
	trusted  *cache.Expiring
	lifetime time.Duration
	// self is the result of Trusted, once that has been needed.
	self atomic.Pointer[user.DefaultInfo]
}

// NewAuthors takes the values of --unsealed-service-account and --access-review-lifetime.
func NewAuthors(sealer *Sealer, server client.Writer, credentials *rest.Config, fallback string, lifetime time.Duration) *Authors {
	return &Authors{sealer: sealer, fallback: fallback, server: server, credentials: credentials, trusted: cache.NewExpiring(), lifetime: lifetime}
}

// IdentityOf returns whom an Application acts as. The name is empty if it may act as nobody.
func (a *Authors) IdentityOf(app *v1beta1.Application) (identity *user.DefaultInfo, sealed bool) {
	switch {
	case a.sealer.IsSealed(OfApplication(app)):
		return Named(&app.ObjectMeta), true
	case a.fallback != "":
		return &user.DefaultInfo{Name: serviceaccount.MakeUsername(app.Namespace, a.fallback)}, false
	default:
		return &user.DefaultInfo{}, false
	}
}

// CheckAuthor fails unless the author of the document is identity, or may impersonate it.
func (a *Authors) CheckAuthor(ctx context.Context, d Document, identity *user.DefaultInfo) error {
	if !a.sealer.IsSealed(d) {
		return fmt.Errorf("%s %q has no verified author; read it, and then set its annotation %s to \"renew\"", d.Kind, d.Name, oam.AnnotationIdentitySeal)
	}
	author := Named(d.ObjectMeta)
	pair := fmt.Sprintf("%q %q %q %q", author.Name, author.Groups, identity.Name, identity.Groups)
	if _, known := a.trusted.Get(pair); known || author.Name == identity.Name {
		return nil
	}
	requester := authenticationv1.UserInfo{Username: author.Name, Groups: append(author.Groups, user.AllAuthenticated)}
	missing, err := MissingPermission(ctx, a.server, requester, identity)
	if err != nil {
		return err
	}
	if missing != "" {
		return fmt.Errorf("%s %q was last written by %q, who may not %s; read it, and then set its annotation %s to \"renew\"",
			d.Kind, d.Name, author.Name, missing, oam.AnnotationIdentitySeal)
	}
	a.trusted.Set(pair, true, a.lifetime)
	return nil
}
