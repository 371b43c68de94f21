package operator

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// isElsewhere reports whether an object is outside the Application's own cluster and namespace. Its saved state has copies of
// Secrets and is stored in the Application's namespace, so that state must be encrypted.

func (s *State) isElsewhere(cluster string, object extensions.StateObject) bool {
	return live.ClusterName(cluster) != "" || object.Namespace != s.stored.Namespace
}

// subject is what a ciphertext is bound to. It leaves out the cluster, since a move hands the source's entry to the target.
func (s *State) subject(object extensions.StateObject) []string {
	return []string{secretType, s.stored.Namespace, s.stored.Name, object.Group, object.Kind, object.Namespace, object.Name}
}

func (s *State) payloadIn(ctx context.Context, secret *corev1.Secret, object extensions.StateObject) (Payload, error) {
	if !encryption.IsEncrypted(secret) {
		return unpack(secret.Data[secretKey])
	}
	packed, err := s.records.Key.Decrypt(ctx, secret, s.subject(object)...)
	if err != nil {
		return Payload{}, err
	}
	return unpack(packed)
}

// EncryptOld saves again, encrypted, what an earlier version of Mizzen has stored in plain. The change takes effect with
// Commit.
func (s *State) EncryptOld(ctx context.Context) error {
	var errs []error
	for _, entry := range slices.Clone(s.Entries) {
		if s.isElsewhere(entry.Cluster, entry.StateObject) {
			errs = append(errs, s.encrypt(ctx, entry))
		}
	}
	return errors.Join(errs...)
}

func (s *State) encrypt(ctx context.Context, entry extensions.StateEntry) error {
	secret, err := s.secretOf(ctx, &entry)
	if err != nil || encryption.IsEncrypted(secret) {
		return err
	}
	payload, err := s.payloadIn(ctx, secret, entry.StateObject)
	if err == nil {
		err = s.Save(ctx, entry.Cluster, entry.StateObject, payload)
	}
	if saved := s.Entry(entry.Cluster, entry.StateObject); err == nil && saved != nil {
		saved.SavedAt = entry.SavedAt // it tells how old the state is
	}
	return err
}
