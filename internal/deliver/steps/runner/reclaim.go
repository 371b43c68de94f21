package runner

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// ReclaimContext makes the context that has come from a backup the Application's again. formerUID is the one that it had then.
// The names are not taken from status, which can be edited.
func (r *Run) ReclaimContext(ctx context.Context, formerUID types.UID) error {
	if r.InMemory {
		return nil
	}
	for _, name := range r.contextNames(formerUID) {
		secret, configMap := &corev1.Secret{}, &corev1.ConfigMap{}
		if found, err := r.findOwnerless(ctx, configMap, name); err != nil {
			return err
		} else if !found || !metav1.HasAnnotation(configMap.ObjectMeta, annotationStartTime) {
			continue
		}
		if name := configMap.Annotations[annotationSecret]; name != "" {
			found, err := r.findOwnerless(ctx, secret, name)
			if found && secret.Type == secretType {
				err = r.reclaimSecret(ctx, secret, formerUID)
			}
			if err != nil {
				return err
			}
		}
		revision.Own(&configMap.ObjectMeta, r.Delivery.Target.App)
		if err := r.write(ctx, configMap); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) findOwnerless(ctx context.Context, object client.Object, name string) (found bool, err error) {
	err = keeping(ctx, object, func(ctx context.Context) error {
		return r.Reader.Get(ctx, client.ObjectKey{Namespace: r.Delivery.Target.App.Namespace, Name: name}, object)
	})
	return err == nil && len(object.GetOwnerReferences()) == 0, client.IgnoreNotFound(err)
}

// reclaimSecret encrypts the secret part again, for the new UID. One that the key does not open stays as it is, and counts as lost.
func (r *Run) reclaimSecret(ctx context.Context, secret *corev1.Secret, formerUID types.UID) error {
	if key := r.Delivery.Key(); encryption.IsEncrypted(secret) {
		plaintext, err := key.Decrypt(ctx, secret, r.subjectFor(formerUID)...)
		if err == nil {
			err = key.Encrypt(ctx, secret, plaintext, r.subject()...)
		}
		if err != nil && !errors.Is(err, encryption.ErrUnreadable) {
			return err
		}
	}
	revision.Own(&secret.ObjectMeta, r.Delivery.Target.App)
	return r.write(ctx, secret)
}
