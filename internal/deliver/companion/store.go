// Package companion stores what must be in a Secret: the manifests that trackers may not hold, and the Secrets that revisions copy.
package companion

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// Store keeps the Secrets of one Application.
type Store struct {
	App     *v1beta1.Application
	Cluster *objcache.Cluster
	Applier *apply.Applier
	Key     *encryption.Key
}

func (s *Store) owner() types.NamespacedName { return client.ObjectKeyFromObject(s.App) }

func secretRef(namespace, name string) live.Ref {
	return live.Ref{Version: "v1", Key: live.Key{
		GroupKind: schema.GroupKind{Kind: "Secret"}, NamespacedName: types.NamespacedName{Namespace: namespace, Name: name},
	}}
}

// readOwnSecret returns one of the Secrets that are kept for the Application, or nil if it has none of that name.
func (s *Store) readOwnSecret(ctx context.Context, ref live.Ref) (*corev1.Secret, error) {
	object, _ := s.Cluster.Peek(cluster.WithoutTenant(ctx), ref)
	if object != nil {
		return s.asOwnSecret(object)
	}
	err := cluster.ForOwnSecret(ctx, func(ctx context.Context) (err error) {
		object, err = s.Cluster.Fetch(ctx, ref)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.asOwnSecret(object)
}

func (s *Store) asOwnSecret(object *live.Object) (*corev1.Secret, error) {
	if object == nil || object.Owner != s.owner() {
		return nil, nil
	}
	secret := &corev1.Secret{}
	return secret, json.Unmarshal(object.JSON, secret)
}

func (s *Store) writeOwnSecret(ctx context.Context, manifest apply.Manifest) error {
	return cluster.ForOwnSecret(ctx, func(ctx context.Context) error { return s.Applier.Ensure(ctx, s.owner(), manifest) })
}

func (s *Store) removeOwnSecret(ctx context.Context, ref live.Ref) error {
	return cluster.ForOwnSecret(ctx, func(ctx context.Context) error {
		_, err := s.Applier.Remove(ctx, s.owner(), prune.Removal{Ref: ref})
		return err
	})
}

// decrypt returns nil for a Secret that is missing or that the key does not open. Either is written again from its source.
func (s *Store) decrypt(ctx context.Context, secret *corev1.Secret) ([]byte, error) {
	if secret == nil || !encryption.IsEncrypted(secret) {
		return nil, nil
	}
	plaintext, err := s.Key.Decrypt(ctx, secret, secret.Namespace, secret.Name)
	if errors.Is(err, encryption.ErrUnreadable) {
		return nil, nil
	}
	return plaintext, err
}

// writeEncrypted creates or replaces one of the Secrets that are kept for the Application.
func (s *Store) writeEncrypted(ctx context.Context, ref live.Ref, secretType corev1.SecretType, owners []metav1.OwnerReference, plaintext []byte) error {
	secret := &corev1.Secret{Type: secretType, ObjectMeta: metav1.ObjectMeta{
		Namespace: ref.Namespace, Name: ref.Name, OwnerReferences: owners,
		Labels: map[string]string{oam.LabelAppName: s.App.Name, oam.LabelAppNamespace: s.App.Namespace},
	}}
	secret.SetGroupVersionKind(ref.GVK())
	if err := s.Key.Encrypt(ctx, secret, plaintext, ref.Namespace, ref.Name); err != nil {
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(secret)
	if err != nil {
		return err
	}
	manifest, err := apply.NewManifest(&unstructured.Unstructured{Object: content})
	if err != nil {
		return err
	}
	// An apply would keep plain values that another field manager has come to own, as after a restore.
	return s.writeOwnSecret(ctx, manifest.With(apply.Handling{Treatment: policy.Treatment{Op: policy.Replace}}))
}
