package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/store/encryption"
)

// The secret part of a context can come from any namespace or cluster that the Application may read, so it is encrypted.

// subject ties the ciphertext to one revision. Otherwise whoever may edit the Application, and write Secrets beside it, could
// put it back under a workflow of their own.
func (r *Run) subject() []string { return r.subjectFor(r.Delivery.Target.App.UID) }

func (r *Run) subjectFor(app types.UID) []string {
	return []string{secretType, string(app), r.Delivery.Target.Run.Revision}
}

// loadSecret reports false if the secret part cannot be decrypted, as that of an earlier revision cannot.
func (r *Run) loadSecret(ctx context.Context, s *stored) (readable bool, err error) {
	name := s.configMap.Annotations[annotationSecret]
	if name == "" {
		return true, nil
	}
	if _, err := r.find(ctx, &s.companion, name); err != nil {
		return false, err
	}
	if !encryption.IsEncrypted(&s.companion) {
		for key, value := range s.companion.Data {
			s.secret[key] = string(value)
		}
		return true, nil
	}
	plaintext, err := r.Delivery.Key().Decrypt(ctx, &s.companion, r.subject()...)
	if errors.Is(err, encryption.ErrUnreadable) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(plaintext, &s.secret)
	}
	s.encrypted = maps.Clone(s.secret)
	return err == nil, err
}

func (r *Run) storeSecret(ctx context.Context, s *stored) error {
	isStored := s.encrypted != nil && maps.Equal(s.secret, s.encrypted)
	if isStored || len(s.secret) == 0 && len(s.companion.Data) == 0 {
		return nil
	}
	if s.companion.Name == "" {
		if _, err := r.find(ctx, &s.companion, s.configMap.Name, s.configMap.Name+"-"+uidSuffix(r.Delivery.Target.App.UID)); err != nil {
			return err
		}
	}
	plaintext, err := json.Marshal(s.secret)
	if err != nil {
		return err
	}
	s.companion.Type = secretType
	if err := r.Delivery.Key().Encrypt(ctx, &s.companion, plaintext, r.subject()...); err != nil {
		return fmt.Errorf("encrypting its secret part: %w", err)
	}
	if err := r.write(ctx, &s.companion); err != nil {
		return err
	}
	s.encrypted = maps.Clone(s.secret)
	return nil
}

// EncryptContext encrypts the secret part of the run's context, if an earlier release has stored it in plain.
func (r *Run) EncryptContext(ctx context.Context) error {
	if r.InMemory {
		return nil
	}
	s, _, err := r.load(ctx)
	if err != nil || encryption.IsEncrypted(&s.companion) {
		return err
	}
	return r.storeSecret(ctx, &s)
}
