// Package encryption protects what the controller stores about Secrets in places that have other readers than those Secrets.
//
// Copies are encrypted, and hashes are keyed. The key is in one Secret of the controller's, so reading a copy takes the right
// to read that as well.
package encryption

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
)

// Where the key is, unless --identity-key-secret names another Secret.
const (
	// DefaultSecret is in the system namespace.
	DefaultSecret = "mizzen-identity-key"
	// SecretEntry is the entry of the Secret's data.
	SecretEntry = "key"
)

// Key is loaded at its first use, so that only the Applications which need it depend on it. It is safe for concurrent use.
type Key struct {
	load func(context.Context) ([]byte, error)

	mu      sync.Mutex
	derived *derived
}

// derived has a key of its own for each purpose.
type derived struct {
	id      string
	cipher  cipher.AEAD
	hashing []byte
}

// NewKey returns a Key that calls load until that has succeeded.
func NewKey(load func(context.Context) ([]byte, error)) *Key { return &Key{load: load} }

func (k *Key) get(ctx context.Context) (*derived, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.derived != nil {
		return k.derived, nil
	}
	secret, err := k.load(ctx)
	if err != nil {
		return nil, err
	}
	k.derived, err = derive(secret)
	return k.derived, err
}

func derive(secret []byte) (*derived, error) {
	const keyBytes, idBytes = 32, 4
	material, err := hkdf.Key(sha256.New, secret, nil, "mizzen.dev/encryption", 2*keyBytes+idBytes)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(material[:keyBytes])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &derived{cipher: gcm, hashing: material[keyBytes : 2*keyBytes], id: fmt.Sprintf("%x", material[2*keyBytes:])}, nil
}

// Hash returns "<ID of the key>-<32 hex digits>". Without the key, no guess at the parts can be tested against it.
func (k *Key) Hash(ctx context.Context, parts ...string) (string, error) {
	keys, err := k.get(ctx)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, keys.hashing)
	mac.Write(joined(parts))
	return fmt.Sprintf("%s-%x", keys.id, mac.Sum(nil)[:16]), nil
}

// Sign returns a signature of a text.
func (k *Key) Sign(ctx context.Context, text string) (string, error) {
	return k.Hash(ctx, "signature", text)
}

// Verify checks a signature of Sign's. It needs no key to refuse an empty one.
func (k *Key) Verify(ctx context.Context, signature, text string) (bool, error) {
	if signature == "" {
		return false, nil
	}
	wanted, err := k.Sign(ctx, text)
	return err == nil && hmac.Equal([]byte(signature), []byte(wanted)), err
}

// KeyID tells which key a hash was made with. It is empty for a hash that is not keyed.
func KeyID(hash string) string {
	if id, _, keyed := strings.Cut(hash, "-"); keyed {
		return id
	}
	return ""
}

// joined gives different lists different bytes.
func joined(parts []string) (all []byte) {
	for _, part := range parts {
		all = fmt.Appendf(all, "%d:%s", len(part), part)
	}
	return all
}
