package app

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/store/encryption"
)

func keySecret(s config.Settings) types.NamespacedName {
	return namespacedName(cmp.Or(s.Tenancy.KeySecret, s.Definitions.SystemNamespace+"/"+encryption.DefaultSecret))
}

// namespacedName reads a flag's NAMESPACE/NAME.
func namespacedName(text string) types.NamespacedName {
	namespace, name, _ := strings.Cut(text, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// newKey reads the key as the controller, although its first use comes during the work on some Application.
func newKey(mgr ctrl.Manager, s config.Settings) *encryption.Key {
	return encryption.NewKey(func(ctx context.Context) ([]byte, error) {
		return tenancy.LoadKey(cluster.AsController(ctx), mgr.GetClient(), keySecret(s))
	})
}
