package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"mizzen.dev/mizzen/api/oam"
)

// The labels and annotations of a cluster Secret. The first label is what makes it one.
const (
	LabelCredentialType = "cluster.core.oam.dev/cluster-credential-type"
	LabelEndpointType   = "cluster.core.oam.dev/cluster-endpoint-type"
	AnnotationAlias     = "cluster.core.oam.dev/cluster-alias"
	AnnotationVersion   = "cluster.core.oam.dev/cluster-version"
)

// The values of LabelCredentialType and LabelEndpointType that need no gateway.
const (
	CredentialCertificate = "X509Certificate"
	CredentialToken       = "ServiceAccountToken"
	EndpointConst         = "Const"
)

// The data keys of a cluster Secret. KeyServerName and KeyInsecure are Mizzen's own.
const (
	KeyEndpoint    = "endpoint"
	KeyCA          = "ca.crt"
	KeyCertificate = corev1.TLSCertKey
	KeyPrivateKey  = corev1.TLSPrivateKeyKey
	KeyToken       = "token"
	KeyProxyURL    = "proxy-url"
	KeyServerName  = "tls-server-name"
	KeyInsecure    = "insecure-skip-tls-verify"
	keyOldCA       = "ca"
)

// A ConfigMap on which LabelAbandoned is "true" records that the cluster named under AbandonedKey has been given up.
// AbandonedSecretKey has the UID of the Secret that it had then, if any.
const (
	LabelAbandoned     = oam.MizzenDomain + "/abandoned-cluster"
	AbandonedKey       = "cluster"
	AbandonedSecretKey = "secretUID"
)

// Registration is what a cluster Secret says of a member.
type Registration struct {
	Name, Alias string
	// Namespace is the Secret's. DuplicateIn is that of another Secret of its name, which is ignored, if there is one.
	Namespace, DuplicateIn string
	UID                    types.UID
	Labels                 map[string]string
	// Version is the one that was last stored, if any.
	Version *version.Info
	Access
}

// Access is all that a connection depends on.
type Access struct {
	Endpoint, EndpointType, CredentialType string
	// Insecure is set when the Secret says outright that the server is not to be verified, and has no CA.
	Insecure bool
	// LacksCA is set when the Secret has no CA key at all and is not Insecure. The system's roots are then used, as for an empty key.
	// KubeVela stores a member that it does not verify in this way.
	LacksCA bool

	// A pointer, so that printing a Registration shows no credentials.
	private *privateAccess
}

type privateAccess struct{ ca, certificate, key, token, proxyURL, serverName string }

func (a Access) equal(b Access) bool {
	x, y := a.private, b.private
	a.private, b.private = nil, nil
	return a == b && ptr.Equal(x, y)
}

// RegistrationOf reads a cluster Secret. RESTConfig reports what is wrong with it.
func RegistrationOf(secret *corev1.Secret) Registration {
	text := func(key string) string { return strings.TrimSpace(string(secret.Data[key])) }
	ca, hasCA := secret.Data[KeyCA]
	if !hasCA {
		ca, hasCA = secret.Data[keyOldCA]
	}
	insecure := len(ca) == 0 && text(KeyInsecure) == "true"
	r := Registration{Name: secret.Name, Namespace: secret.Namespace, Alias: secret.Annotations[AnnotationAlias], UID: secret.UID, Labels: secret.Labels, Access: Access{
		Endpoint: text(KeyEndpoint), EndpointType: secret.Labels[LabelEndpointType], CredentialType: secret.Labels[LabelCredentialType],
		Insecure: insecure, LacksCA: !hasCA && !insecure,
		private: &privateAccess{
			ca: string(ca), certificate: text(KeyCertificate), key: text(KeyPrivateKey), token: text(KeyToken),
			proxyURL: text(KeyProxyURL), serverName: text(KeyServerName),
		},
	}}
	if stored := new(version.Info); json.Unmarshal([]byte(secret.Annotations[AnnotationVersion]), stored) == nil {
		r.Version = stored
	}
	return r
}

// RESTConfig returns the configuration for a direct connection. Nothing in a Secret can make it run a program or read a file.
func (a Access) RESTConfig() (*rest.Config, error) {
	const needsGateway = "only a cluster gateway can use (--cluster-gateway-url)"
	if a.EndpointType != "" && a.EndpointType != EndpointConst {
		return nil, fmt.Errorf("its Secret has the endpoint type %q, which %s", a.EndpointType, needsGateway)
	}
	if a.Endpoint == "" || a.private == nil {
		return nil, errors.New("its Secret has no endpoint")
	}
	server, err := ServerURL(a.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("the endpoint in its Secret %w", err)
	}
	config := &rest.Config{Host: server.String()}
	p := a.private
	config.CAData, config.Insecure, config.ServerName = []byte(p.ca), a.Insecure, p.serverName
	switch a.CredentialType {
	case CredentialCertificate:
		if p.certificate == "" || p.key == "" {
			return nil, fmt.Errorf("its Secret lacks %s or %s", KeyCertificate, KeyPrivateKey)
		}
		config.CertData, config.KeyData = []byte(p.certificate), []byte(p.key)
	case CredentialToken:
		config.BearerToken = p.token
		if p.token == "" {
			return nil, fmt.Errorf("its Secret lacks %s", KeyToken)
		}
	default:
		return nil, fmt.Errorf("its Secret has the credential type %q, which %s; exec plugins are never run", a.CredentialType, needsGateway)
	}
	if p.proxyURL != "" {
		proxy, err := url.Parse(p.proxyURL)
		if err != nil || proxy.Host == "" {
			return nil, fmt.Errorf("the %s in its Secret is not a URL", KeyProxyURL)
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	return config, nil
}

// ServerURL reads the address of a server. One without a scheme is https, as KubeVela's chart gives its gateway.
func ServerURL(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || !slices.Contains([]string{"http", "https"}, parsed.Scheme) {
		return nil, errors.New("is not the URL of a server")
	}
	return parsed, nil
}

// Gateway is a cluster gateway, through which all members are then reached.
type Gateway struct {
	URL string
	// CAFile verifies the gateway. Without one the system's roots do, unless Insecure is set.
	CAFile   string
	Insecure bool
	// CA, if set, takes the place of CAFile. It is asked for each new connection, so one that fails after a rotation is replaced.
	CA func(context.Context) ([]byte, error)
	// Credentials are those for the hub cluster.
	Credentials *rest.Config
}

func (g Gateway) restConfig(ctx context.Context, name string) (*rest.Config, error) {
	server, err := ServerURL(g.URL)
	if err != nil {
		return nil, fmt.Errorf("the gateway's address %w", err)
	}
	config := rest.CopyConfig(g.Credentials)
	config.Host = server.JoinPath("apis/cluster.core.oam.dev/v1alpha1/clustergateways", name, "proxy").String()
	config.CAFile, config.CAData, config.ServerName, config.Insecure = g.CAFile, nil, "", g.Insecure
	if g.CA != nil {
		config.CAFile = ""
		config.CAData, err = g.CA(ctx)
	}
	return config, err
}
