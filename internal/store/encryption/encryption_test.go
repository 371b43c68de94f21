package encryption

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
)

func keyOf(text string) *Key {
	return NewKey(func(context.Context) ([]byte, error) { return []byte(text), nil })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheSameKeyAndSubjectDecrypt(t *testing.T) {
	secret := &corev1.Secret{}
	must(t, keyOf("one").Encrypt(t.Context(), secret, []byte("sesame"), "ci", "app"))
	edited := secret.DeepCopy()
	edited.Data[entryCiphertext][20]++
	for name, tc := range map[string]struct {
		key     string
		secret  *corev1.Secret
		subject []string
		want    string
		err     error
	}{
		"the same":                  {key: "one", secret: secret, subject: []string{"ci", "app"}, want: "sesame"},
		"another key":               {key: "two", secret: secret, subject: []string{"ci", "app"}, err: ErrUnreadable},
		"another subject":           {key: "one", secret: secret, subject: []string{"ci", "other"}, err: ErrUnreadable},
		"the subject, cut anew":     {key: "one", secret: secret, subject: []string{"cia", "pp"}, err: ErrUnreadable},
		"an edited ciphertext":      {key: "one", secret: edited, subject: []string{"ci", "app"}, err: ErrUnreadable},
		"a Secret that has nothing": {key: "one", secret: &corev1.Secret{}, subject: []string{"ci", "app"}, err: ErrUnreadable},
	} {
		if got, err := keyOf(tc.key).Decrypt(t.Context(), tc.secret, tc.subject...); string(got) != tc.want || !errors.Is(err, tc.err) {
			t.Errorf("%s: got %q and %v, want %q and %v", name, got, err, tc.want, tc.err)
		}
	}
}

func TestTheManifestOfAFullSecretFits(t *testing.T) {
	noise := make([]byte, 2*corev1.MaxSecretSize)
	_, err := rand.Read(noise)
	must(t, err)
	manifest, err := json.Marshal(corev1.Secret{Data: map[string][]byte{"noise": noise[:corev1.MaxSecretSize]}})
	must(t, err)
	key, secret := keyOf("one"), &corev1.Secret{}
	must(t, key.Encrypt(t.Context(), secret, manifest))
	must(t, validation.ValidateAnnotationsSize(secret.Annotations))
	if size := len(secret.Data[entryCiphertext]); size > corev1.MaxSecretSize {
		t.Errorf("the data has %d bytes", size)
	}
	if got, err := key.Decrypt(t.Context(), secret); err != nil || !bytes.Equal(got, manifest) {
		t.Errorf("it does not come back whole: %v", err)
	}

	must(t, key.Encrypt(t.Context(), secret, []byte("short")))
	if got, err := key.Decrypt(t.Context(), secret); string(got) != "short" {
		t.Errorf("after a shorter plaintext, got %q and %v", got, err)
	}
	if err := key.Encrypt(t.Context(), secret, noise); !errors.Is(err, ErrTooLarge) {
		t.Errorf("twice the size gives %v", err)
	}
}

func TestAKeyThatCouldNotBeLoadedIsTriedAgain(t *testing.T) {
	failure, loads := errors.New("the server is down"), 0
	key := NewKey(func(context.Context) ([]byte, error) {
		loads++
		if loads == 1 {
			return nil, failure
		}
		return []byte("one"), nil
	})
	if _, err := key.Decrypt(t.Context(), &corev1.Secret{}); !errors.Is(err, failure) {
		t.Errorf("got %v, want the failure to load", err)
	}
	for range 2 {
		_, err := key.Hash(t.Context())
		must(t, err)
	}
	if loads != 2 {
		t.Errorf("it was loaded %d times, want 2", loads)
	}
}

// With another recipe, an upgrade would lose every copy, and start a run wherever a hash is compared.
func TestWhatWasStoredStillOpens(t *testing.T) {
	var stored struct {
		Secret corev1.Secret
		Hash   string
	}
	sample, err := os.ReadFile("testdata/sample.json")
	must(t, err)
	must(t, json.Unmarshal(sample, &stored))
	key := keyOf("the key that the sample was made with")
	if got, err := key.Decrypt(t.Context(), &stored.Secret, "ci", "app"); string(got) != "sesame" || !IsEncrypted(&stored.Secret) {
		t.Errorf("got %q and %v", got, err)
	}
	if got, err := key.Hash(t.Context(), "ci", "sesame"); got != stored.Hash || KeyID(got) != stored.Secret.Annotations[annotationKeyID] {
		t.Errorf("the hash is %q (%v), want %q", got, err, stored.Hash)
	}
	if other, _ := keyOf("another").Hash(t.Context(), "ci", "sesame"); other[8:] == stored.Hash[8:] {
		t.Error("the hash does not depend on the key")
	}
}
