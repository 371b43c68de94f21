package members

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// expiryHorizon is how soon credentials must end for that to be worth a warning.
const expiryHorizon = 90 * 24 * time.Hour

const serviceAccountAdvice = `Give it a service account of the member instead, bound to a role that covers what you deliver:
  kubectl create serviceaccount mizzen -n kube-system
  kubectl create clusterrolebinding mizzen --clusterrole ROLE --serviceaccount kube-system:mizzen
  kubectl create token mizzen -n kube-system --duration 8760h > token
  mizzen cluster join KUBECONFIG --token-file token`

// Overrides replace what a kubeconfig says.
type Overrides struct {
	// Endpoint is the member's address as the controller sees it.
	Endpoint, ServerName string
	// TokenFile replaces the credentials of the kubeconfig's user.
	TokenFile string
}

// Access is the content of a cluster Secret.
type Access struct {
	Warnings []string

	credentialType string
	data           map[string][]byte
	// ownEndpoint is the kubeconfig's address, if another is stored.
	ownEndpoint string
}

func (a *Access) endpoint() string { return string(a.data[cluster.KeyEndpoint]) }

// Access reads all that the context refers to, so that the Secret needs no file and no program.
func (k *Kubeconfig) Access(overrides Overrides) (*Access, error) {
	a := &Access{data: map[string][]byte{}}
	if err := k.addServer(a, overrides); err != nil {
		return nil, err
	}
	if overrides.TokenFile != "" {
		return a, (&Kubeconfig{folder: "."}).addToken(a, "--token-file", overrides.TokenFile)
	}
	switch user := k.user; {
	case user.Exec != nil:
		return nil, errors.New("the kubeconfig's user is an exec plugin, and the controller runs none.\n" + serviceAccountAdvice)
	case user.AuthProvider != nil:
		return nil, errors.New("the kubeconfig's user has an auth provider, and the controller runs none.\n" + serviceAccountAdvice)
	case user.Impersonate != "" || len(user.ImpersonateGroups) > 0:
		return nil, errors.New("the kubeconfig's user acts as another, which a cluster Secret cannot say.\n" + serviceAccountAdvice)
	case user.Token != "" || user.TokenFile != "":
		return a, k.addToken(a, "tokenFile", user.TokenFile)
	case len(user.ClientCertificateData)+len(user.ClientCertificate)+len(user.ClientKeyData)+len(user.ClientKey) > 0:
		return a, k.addCertificate(a)
	}
	return nil, errors.New("the kubeconfig's user has neither a token nor a client certificate.\n" + serviceAccountAdvice)
}

func (k *Kubeconfig) addServer(a *Access, overrides Overrides) error {
	endpoint, err := endpointOf("the kubeconfig's server", k.server.Server)
	if overrides.Endpoint != "" {
		a.ownEndpoint = endpoint
		endpoint, err = endpointOf("--endpoint", overrides.Endpoint)
	}
	if err != nil {
		return err
	}
	a.data[cluster.KeyEndpoint] = []byte(endpoint)
	if name := cmp.Or(overrides.ServerName, k.server.TLSServerName); name != "" {
		a.data[cluster.KeyServerName] = []byte(name)
	}
	if text := k.server.ProxyURL; text != "" {
		if proxy, err := url.Parse(text); err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return errors.New("the kubeconfig's proxy-url is not an http, https or socks5 URL")
		}
		a.data[cluster.KeyProxyURL] = []byte(text)
	}
	ca, err := k.content("certificate-authority", k.server.CertificateAuthorityData, k.server.CertificateAuthority)
	switch hasCA := len(ca) > 0 || k.server.CertificateAuthority != ""; {
	case err != nil:
		return err
	case k.server.InsecureSkipTLSVerify && hasCA:
		return errors.New("the kubeconfig has both a certificate authority and insecure-skip-tls-verify; remove one")
	case k.server.InsecureSkipTLSVerify:
		a.data[cluster.KeyInsecure] = []byte("true") // vela-core goes by the absence of a CA
		a.Warnings = append(a.Warnings, "the member's certificate will not be verified, since the kubeconfig has insecure-skip-tls-verify")
	case hasCA && !x509.NewCertPool().AppendCertsFromPEM(ca):
		return errors.New("the kubeconfig's certificate authority holds no certificate in PEM form")
	default:
		a.data[cluster.KeyCA] = append([]byte{}, ca...) // an empty one means the system's roots
	}
	return nil
}

// endpointOf spells an address with its scheme and port, as KubeVela stores it. An error never quotes it, since it may hold a password.
func endpointOf(what, address string) (string, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.User != nil || parsed.RawQuery+parsed.Fragment != "":
		return "", fmt.Errorf("%s is not an address such as https://host:6443", what)
	case parsed.Scheme != "https":
		return "", fmt.Errorf("%s is not an https address, so credentials would travel in the clear", what)
	}
	parsed.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "443"))
	return strings.TrimRight(parsed.String(), "/"), nil
}

// addToken lets the file win over the inline token, as kubectl does.
func (k *Kubeconfig) addToken(a *Access, field, path string) error {
	token := k.user.Token
	if path != "" {
		content, err := k.content(field, nil, path)
		if err != nil {
			return err
		}
		token = string(content)
	}
	token = strings.TrimSpace(token)
	switch {
	case token == "REDACTED":
		return errors.New("the token is the word REDACTED; 'kubectl config view' prints it only with --raw")
	case token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the token is empty, or has spaces or other characters that no token has")
	}
	a.credentialType, a.data[cluster.KeyToken] = cluster.CredentialToken, []byte(token)
	var claims struct{ Exp int64 }
	if parts := strings.Split(token, "."); len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(payload, &claims) == nil && claims.Exp > 0 {
			return a.checkExpiry("token", time.Unix(claims.Exp, 0))
		}
	}
	return nil
}

func (k *Kubeconfig) addCertificate(a *Access) error {
	certificate, err := k.content("client-certificate", k.user.ClientCertificateData, k.user.ClientCertificate)
	if err != nil {
		return err
	}
	key, err := k.content("client-key", k.user.ClientKeyData, k.user.ClientKey)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("the kubeconfig's client certificate and key cannot be used: %w", err)
	}
	a.credentialType, a.data[cluster.KeyCertificate], a.data[cluster.KeyPrivateKey] = cluster.CredentialCertificate, certificate, key
	return a.checkExpiry("client certificate", pair.Leaf.NotAfter)
}

func (a *Access) checkExpiry(what string, end time.Time) error {
	switch left, when := time.Until(end), end.UTC().Format(time.RFC3339); {
	case left < 0:
		return fmt.Errorf("the %s expired at %s", what, when)
	case left < expiryHorizon:
		a.Warnings = append(a.Warnings, fmt.Sprintf("the %s expires at %s and is not renewed; join again with --replace before then", what, when))
	}
	return nil
}
