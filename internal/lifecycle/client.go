// Package lifecycle calls the servers of RuntimeExtensions, on Cluster API's protocol.
package lifecycle

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

const (
	maxResponseBytes = 20 << 20
	maxMessageBytes  = 1 << 10
	defaultTimeout   = 10
	maxTimeout       = 30
)

// server is the client of one extension. It has a transport of its own.
type server struct {
	base string
	http *http.Client
}

func baseURL(config extensions.ClientConfig) string {
	base := config.URL
	if s := config.Service; s != nil {
		base = "https://" + net.JoinHostPort(s.Name+"."+s.Namespace+".svc", fmt.Sprint(cmp.Or(s.Port, 443))) + s.Path
	}
	return strings.TrimSuffix(base, "/")
}

func newServer(object *extensions.RuntimeExtension, secrets client.Reader) (*server, error) {
	config, trusted := object.Spec.ClientConfig, object.Status.InjectedCA
	if len(trusted) == 0 {
		trusted = config.CABundle
	}
	transport, err := external.NewTransport(trusted)
	if err != nil {
		return nil, err
	}
	if ref := config.ClientCertSecretRef; ref != nil {
		// Read at each handshake, so that a renewed certificate needs no watch.
		transport.TLSClientConfig.GetClientCertificate = func(info *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			secret := &corev1.Secret{}
			if err := secrets.Get(cluster.AsController(info.Context()), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret); err != nil {
				return nil, fmt.Errorf("reading the client certificate: %w", err)
			}
			pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
			return &pair, err
		}
	}
	return &server{base: baseURL(config), http: &http.Client{Transport: transport, CheckRedirect: external.RefuseRedirects}}, nil
}

// post fails only if the call got no proper answer, which are the failures that the failure policy Ignore covers.
func post[Request, Response any](ctx context.Context, s *server, path string, seconds int32, request Request, response *Response) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
	defer cancel()
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("%s%s?timeout=%ds", s.base, path, seconds), bytes.NewReader(body))
	if err != nil {
		return err
	}
	call.Header.Set("Content-Type", "application/json")
	answer, err := s.http.Do(call)
	if err != nil {
		return stableCause(err, seconds)
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered with the status %d", answer.StatusCode)
	}
	body, err = io.ReadAll(io.LimitReader(answer.Body, maxResponseBytes+1))
	if err != nil {
		return stableCause(err, seconds)
	}
	if len(body) > maxResponseBytes {
		return fmt.Errorf("its answer is over %d MiB", maxResponseBytes>>20)
	}
	if err := json.Unmarshal(body, response); err != nil {
		return fmt.Errorf("its answer is not the JSON of a response: %w", err)
	}
	return nil
}

// stableCause leaves out the local port, which would change status at every try.
func stableCause(err error, seconds int32) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer within %d s", seconds)
	}
	if network, is := errors.AsType[*net.OpError](err); is {
		return network.Err
	}
	if request, is := errors.AsType[*url.Error](err); is {
		return request.Err
	}
	return err
}

// refusalIn returns why a response is no success, or nothing.
func refusalIn(response hooks.Response) string {
	switch response.Status {
	case hooks.Success:
		return ""
	case hooks.Failure:
		return cmp.Or(response.Message, "it answered Failure")
	}
	return fmt.Sprintf("it answered with the unknown status %q", response.Status)
}

func cut(message string) string {
	return external.Truncate(message, maxMessageBytes)
}
