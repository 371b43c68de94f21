package tenancy

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/encryption"
)

const (
	keyName  = encryption.SecretEntry
	keyBytes = sha256.Size
)

// Sealer makes and checks seals. Every replica and shard has the same key.
type Sealer struct{ key []byte }

// LoadSealer returns a Sealer with the key that LoadKey gives.
func LoadSealer(ctx context.Context, server client.Client, name types.NamespacedName) (*Sealer, error) {
	key, err := LoadKey(ctx, server, name)
	if err != nil {
		return nil, err
	}
	return &Sealer{key: key}, nil
}

// LoadKey reads the controller's key from a Secret, which it creates if no replica has yet. server must have no cache.
func LoadKey(ctx context.Context, server client.Client, name types.NamespacedName) ([]byte, error) {
	secret := &corev1.Secret{}
	err := server.Get(ctx, name, secret)
	if apierrors.IsNotFound(err) {
		key := make([]byte, keyBytes)
		_, _ = rand.Read(key) // it never fails
		secret = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
			Immutable:  new(true), Data: map[string][]byte{keyName: key},
		}
		err = server.Create(ctx, secret)
		if apierrors.IsAlreadyExists(err) {
			secret = &corev1.Secret{}
			err = server.Get(ctx, name, secret)
		}
	}
	if err == nil && len(secret.Data[keyName]) < keyBytes {
		err = fmt.Errorf("its entry %q must have at least %d bytes", keyName, keyBytes)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the Secret %s (--identity-key-secret): %w", name, err)
	}
	return secret.Data[keyName], nil
}

// Document is the part of an object that a seal covers.
type Document struct {
	Kind string
	*metav1.ObjectMeta
	// content is the user's own, of which only the JSON matters.
	content any
}

// OfApplication covers the spec. Other labels and annotations stay outside, since the controller writes some.
func OfApplication(app *v1beta1.Application) Document {
	return Document{"Application", &app.ObjectMeta, &app.Spec}
}

// OfWorkflow covers all but the metadata.
func OfWorkflow(workflow *v1alpha1.Workflow) Document {
	content := *workflow
	content.TypeMeta, content.ObjectMeta = metav1.TypeMeta{}, metav1.ObjectMeta{}
	return Document{"Workflow", &workflow.ObjectMeta, &content}
}

// OfPolicy covers all but the metadata.
func OfPolicy(policy *v1alpha1.Policy) Document {
	content := *policy
	content.TypeMeta, content.ObjectMeta = metav1.TypeMeta{}, metav1.ObjectMeta{}
	return Document{"Policy", &policy.ObjectMeta, &content}
}

// Seal returns the seal of a document with its present identity annotations.
func (s *Sealer) Seal(d Document) (string, error) {
	// Through the API server's own decoder, so that storing the object changes nothing that is sealed.
	var content any
	encoded, err := json.Marshal(d.content)
	if err == nil {
		err = utiljson.Unmarshal(encoded, &content)
	}
	if err != nil {
		return "", fmt.Errorf("encoding the %s: %w", d.Kind, err)
	}
	author := Named(d.ObjectMeta)
	parts := []any{d.Kind, d.Namespace, d.Name, d.GenerateName, author.Name, author.Groups, content}
	mac := hmac.New(sha256.New, s.key)
	err = json.NewEncoder(mac).Encode(parts)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)), err
}

// IsSealed reports whether admission has sealed the document as it is. An object that was created with generateName had no name
// then, so its seal holds for that prefix.
func (s *Sealer) IsSealed(d Document) bool {
	if seal, err := s.Seal(d); err == nil && hmac.Equal([]byte(seal), []byte(d.Annotations[oam.AnnotationIdentitySeal])) {
		return true
	}
	if d.GenerateName == "" || d.Name == "" {
		return false
	}
	d.ObjectMeta = new(*d.ObjectMeta)
	d.Name = ""
	return s.IsSealed(d)
}
