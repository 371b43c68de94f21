package inspect

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/store/encryption"
)

const flagKeySecret = "--identity-key-secret"

// Key returns the controller's key that has an ID, or any if id is empty. Only administrators may read it, so a caller must do without.
func (i *Inspector) Key(ctx context.Context, id string) (*encryption.Key, error) {
	find, _ := i.keys.LoadOrStore(id, sync.OnceValues(func() (*encryption.Key, error) { return i.findKey(ctx, id) }))
	return find.(func() (*encryption.Key, error))()
}

func (i *Inspector) findKey(ctx context.Context, id string) (*encryption.Key, error) {
	fault := errors.New("the controller's key (" + flagKeySecret + ") was not found")
	for name := range i.keySecrets(ctx) {
		key := encryption.NewKey(func(ctx context.Context) ([]byte, error) {
			secret, ref := &corev1.Secret{}, client.ObjectKey{}
			ref.Namespace, ref.Name, _ = strings.Cut(name, "/")
			err := i.Reader.Get(ctx, ref, secret)
			return secret.Data[encryption.SecretEntry], err
		})
		hash, err := key.Hash(ctx)
		if err == nil && (id == "" || encryption.KeyID(hash) == id) {
			return key, nil
		}
		if client.IgnoreNotFound(err) != nil {
			fault = fmt.Errorf("the controller's key cannot be read: %w", err)
		}
	}
	return nil, fault
}

// keySecrets yields, as NAMESPACE/NAME, the Secrets that may hold the key. Those that take the least searching come first.
func (i *Inspector) keySecrets(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		if i.KeySecret != "" && !yield(i.KeySecret) || !yield(i.SystemNamespace+"/"+encryption.DefaultSecret) {
			return
		}
		// The second finds a release with nameOverride, or of KubeVela's chart.
		for _, selector := range []client.ListOption{client.MatchingLabels{"app.kubernetes.io/name": "mizzen"}, client.HasLabels{"helm.sh/chart"}} {
			var list appsv1.DeploymentList
			if i.Reader.List(ctx, &list, selector) != nil {
				return // the key is then reported as missing
			}
			for _, deployment := range list.Items {
				for _, container := range deployment.Spec.Template.Spec.Containers {
					if name := keySecretIn(container.Args); name != "" && !yield(name) {
						return
					}
				}
			}
		}
	}
}

func keySecretIn(args []string) string {
	for n, arg := range slices.Backward(args) {
		if name, found := strings.CutPrefix(arg, flagKeySecret+"="); found {
			return name
		}
		if arg == flagKeySecret && n+1 < len(args) {
			return args[n+1]
		}
	}
	return ""
}
