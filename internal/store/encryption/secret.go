package encryption

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/oam"
)

const (
	// annotationKeyID marks a Secret as encrypted, and says with which key.
	annotationKeyID = oam.MizzenDomain + "/encrypted-with"
	entryCiphertext = "ciphertext"
	// annotationOverflow has the end of a ciphertext that is too long for a Secret's data, as that of a full Secret is.
	annotationOverflow = oam.MizzenDomain + "/ciphertext-overflow"
	// maxOverflowBytes fits, as base64, into the 256 KiB that annotations may take.
	maxOverflowBytes = 190 << 10
)

var (
	// ErrUnreadable says that a Secret was encrypted with another key or for another subject, or has been edited.
	ErrUnreadable = errors.New("it cannot be decrypted with the present key (--identity-key-secret)")
	// ErrTooLarge says that a plaintext does not fit into one Secret.
	ErrTooLarge = errors.New("it is over 1 MiB when compressed, which is more than a Secret holds")
)

// IsEncrypted reports whether Encrypt has filled a Secret.
func IsEncrypted(secret *corev1.Secret) bool {
	return metav1.HasAnnotation(secret.ObjectMeta, annotationKeyID)
}

// Encrypt replaces the data of a Secret. subject says what the plaintext is, and Decrypt must be given the same. So whoever can
// write Secrets cannot move a ciphertext to where the controller would decrypt it for them.
func (k *Key) Encrypt(ctx context.Context, into *corev1.Secret, plaintext []byte, subject ...string) error {
	keys, err := k.get(ctx)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(plaintext)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	ciphertext := keys.cipher.Seal(nil, nil, packed.Bytes(), joined(subject))
	if len(ciphertext) > corev1.MaxSecretSize+maxOverflowBytes {
		return ErrTooLarge
	}
	end := min(len(ciphertext), corev1.MaxSecretSize)
	into.Data = map[string][]byte{entryCiphertext: ciphertext[:end]}
	metav1.SetMetaDataAnnotation(&into.ObjectMeta, annotationKeyID, keys.id)
	delete(into.Annotations, annotationOverflow)
	if end < len(ciphertext) {
		into.Annotations[annotationOverflow] = base64.StdEncoding.EncodeToString(ciphertext[end:])
	}
	return nil
}

// Decrypt returns what Encrypt was given. Any error but ErrUnreadable says nothing of the Secret.
func (k *Key) Decrypt(ctx context.Context, secret *corev1.Secret, subject ...string) ([]byte, error) {
	keys, err := k.get(ctx)
	if err != nil {
		return nil, err
	}
	overflow, err := base64.StdEncoding.DecodeString(secret.Annotations[annotationOverflow])
	if err != nil {
		return nil, ErrUnreadable
	}
	packed, err := keys.cipher.Open(nil, nil, slices.Concat(secret.Data[entryCiphertext], overflow), joined(subject))
	if err != nil {
		return nil, ErrUnreadable
	}
	// Only the controller can have compressed this, so its size needs no limit.
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("decompressing Secret %s: %w", secret.Name, err)
	}
	return io.ReadAll(reader)
}
