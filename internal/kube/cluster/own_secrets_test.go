package cluster_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

func TestEitherIdentityMayKeepTheControllersSecrets(t *testing.T) {
	refusal := func(whose string) error {
		return apierrors.NewForbidden(schema.GroupResource{}, whose, errors.New("no"))
	}
	tenants, controllers := refusal("tenant"), refusal("controller")
	for name, test := range map[string]struct {
		asTenant, asController, want error
		tried                        []string
	}{
		"the controller's right is narrowed": {nil, controllers, nil, []string{"tenant"}},
		"the tenant has no right":            {tenants, nil, nil, []string{"tenant", "controller"}},
		"neither has":                        {tenants, controllers, tenants, []string{"tenant", "controller"}},
		"nobody borrows nothing":             {cluster.ErrNoIdentity, nil, cluster.ErrNoIdentity, []string{"tenant"}},
	} {
		var tried []string
		err := cluster.ForOwnSecret(cluster.ForTenant(t.Context(), &user.DefaultInfo{Name: "ann"}), func(ctx context.Context) error {
			if cluster.TenantOf(ctx) != nil {
				tried = append(tried, "tenant")
				return test.asTenant
			}
			tried = append(tried, "controller")
			return test.asController
		})
		if !errors.Is(err, test.want) || !slices.Equal(tried, test.tried) {
			t.Errorf("%s: got %v after %v, want %v after %v", name, err, tried, test.want, test.tried)
		}
	}
}
