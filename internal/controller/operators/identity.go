package operators

import (
	"cmp"
	"context"

	"k8s.io/apiserver/pkg/authentication/user"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// asTrusted returns the context for a write that a registration asks for. Only administrators can write registrations.
func (s *shared) asTrusted(ctx context.Context) (context.Context, error) {
	if s.options.Authors == nil {
		return ctx, nil
	}
	trusted, err := s.options.Authors.Trusted(ctx)
	return cluster.ForTenant(ctx, trusted), err
}

// identityOf returns whom an Application acts as, or nil without least privilege. An object's status and name choose the Secrets that
// are saved, so reading those as the controller would let a move carry off what the author may not read.
func (s *shared) identityOf(ctx context.Context, app *v1beta1.Application, trackers *tracker.Set) (*user.DefaultInfo, error) {
	if s.options.Authors == nil {
		return nil, nil
	}
	author, _ := s.options.Authors.IdentityOf(app)
	if author.Name != "" {
		return author, nil
	}
	maintainer, err := s.options.Authors.MaintainerOf(ctx, app, trackers, s.options.DefaultUser)
	return cmp.Or(maintainer, author), err
}

func (p *saving) asApplication(ctx context.Context) context.Context {
	if p.identity == nil {
		return ctx
	}
	return cluster.ForTenant(ctx, p.identity)
}
