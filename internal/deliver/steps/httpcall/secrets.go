package httpcall

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
)

type secretHeader struct {
	Header string `json:"header"`
	Secret string `json:"secret"`
	Key    string `json:"key"`
}

func (h secretHeader) read(ctx context.Context, r *kube.Reader, namespace string) (string, error) {
	secret, err := kube.GetAs[corev1.Secret](ctx, r, kube.Ref("v1", "Secret", namespace, h.Secret))
	if err != nil {
		return "", err
	}
	value, found := secret.Data[h.Key]
	if !found {
		return "", redact.WithSummary(fmt.Errorf("the Secret %s has no key %q", h.Secret, h.Key), "a header's Secret lacks the key")
	}
	return string(value), nil
}

type tlsSecret struct {
	// Secret is a name, or namespace/name.
	Secret    string `json:"secret"`
	Namespace string `json:"namespace"`
}

func (t tlsSecret) read(ctx context.Context, r *kube.Reader, ownNamespace string) (*tls.Config, error) {
	namespace, name, qualified := strings.Cut(t.Secret, "/")
	if !qualified {
		namespace, name = cmp.Or(t.Namespace, ownNamespace), t.Secret
	}
	if err := r.Confine(ctx, namespace); err != nil {
		return nil, err
	}
	secret, err := kube.GetAs[corev1.Secret](ctx, r, kube.Ref("v1", "Secret", namespace, name))
	if err != nil {
		return nil, err
	}
	return tlsConfigOf(secret.Data)
}

// tlsConfigOf passes on no error of the parsers, which may quote what they were given.
func tlsConfigOf(data map[string][]byte) (*tls.Config, error) {
	authority, certificate, key := pemOf(data["ca.crt"]), pemOf(data["client.crt"]), pemOf(data["client.key"])
	if len(authority)+len(certificate)+len(key) == 0 {
		return nil, redact.Safe("the Secret has none of the keys ca.crt, client.crt and client.key")
	}
	config := &tls.Config{}
	if len(authority) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, redact.Safe("the Secret's ca.crt holds no PEM certificate")
		}
	}
	if len(certificate)+len(key) > 0 {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, redact.Safe("the Secret's client.crt and client.key are not a matching pair in PEM")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// pemOf undoes the second encoding that vela-core asks for. The dashes of plain PEM are never valid base64.
func pemOf(value []byte) []byte {
	if decoded, err := base64.StdEncoding.DecodeString(string(value)); err == nil {
		return decoded
	}
	return value
}
