package helm

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/internal/kube/egress"
)

// credentials are what a Secret says about reaching a chart's host. The fields are exported to be hashed.
type credentials struct {
	Username, Password, Token string
	CA, Certificate, Key      string
	SkipVerify, PlainHTTP     bool
}

func (r request) credentials(ctx context.Context, read Reader, at *url.URL) (c credentials, err error) {
	named := r.Chart.Auth.SecretRef
	if named == nil {
		return c, nil
	}
	ref, err := r.scope().ref(kindSecret, named.Namespace, named.Name)
	if err != nil {
		return c, err
	}
	object, err := read(ctx, ref)
	if err != nil {
		return c, fmt.Errorf("reading %s: %w", ref, err)
	}
	if object == nil {
		return c, fmt.Errorf("%s does not exist", ref)
	}
	var secret corev1.Secret
	err = json.Unmarshal(object.JSON, &secret)
	if err == nil {
		c, err = credentialsIn(&secret, at.Host)
	}
	if err == nil {
		err = c.check(at.Scheme)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", ref, err)
	}
	return c, nil
}

func credentialsIn(secret *corev1.Secret, host string) (credentials, error) {
	key := func(name string) string { return string(secret.Data[name]) }
	switch secret.Type {
	case corev1.SecretTypeDockerConfigJson:
		return dockerLogin(secret.Data[corev1.DockerConfigJsonKey], host)
	case corev1.SecretTypeBasicAuth, corev1.SecretTypeTLS, corev1.SecretTypeOpaque:
		return credentials{
			Username: key("username"), Password: key("password"), Token: key("token"),
			CA:          cmp.Or(key("caFile"), key("ca.crt")),
			Certificate: cmp.Or(key("certFile"), key(corev1.TLSCertKey)),
			Key:         cmp.Or(key("keyFile"), key(corev1.TLSPrivateKeyKey)),
			SkipVerify:  key("insecureSkipTLS") == "true", PlainHTTP: key("insecurePlainHTTP") == "true",
		}, nil
	default:
		return credentials{}, fmt.Errorf("its type %s is none of Opaque, basic-auth, dockerconfigjson and tls", secret.Type)
	}
}

func dockerLogin(config []byte, host string) (c credentials, err error) {
	var parsed struct {
		Auths map[string]struct{ Username, Password, Auth string }
	}
	if json.Unmarshal(config, &parsed) != nil {
		return c, errors.New("it holds no Docker configuration")
	}
	names := slices.Sorted(maps.Keys(parsed.Auths))
	i := slices.IndexFunc(names, func(name string) bool { return registryOf(name) == registryOf(host) })
	if i < 0 {
		return c, fmt.Errorf("it has no entry for %s", host)
	}
	entry := parsed.Auths[names[i]]
	if entry.Username != "" || entry.Auth == "" {
		return credentials{Username: entry.Username, Password: entry.Password}, nil
	}
	pair, err := base64.StdEncoding.DecodeString(entry.Auth)
	var found bool
	c.Username, c.Password, found = strings.Cut(string(pair), ":")
	if err != nil || !found {
		return c, fmt.Errorf("the auth of its entry for %s is not the base64 of user:password", host)
	}
	return c, nil
}

// registryOf reduces a name in a Docker configuration to its host. Docker Hub goes by several.
func registryOf(name string) string {
	if _, rest, hasScheme := strings.Cut(name, "://"); hasScheme {
		name = rest
	}
	host, _, _ := strings.Cut(name, "/")
	if strings.HasSuffix(host, ".docker.io") {
		return "docker.io"
	}
	return host
}

func (c credentials) check(scheme string) error {
	switch {
	case strings.ContainsFunc(c.Username+c.Password+c.Token, unicode.IsControl):
		return errors.New("a credential holds a control character, such as a line break at its end")
	case strings.Contains(c.Username, ":"):
		return errors.New("a username cannot hold a colon")
	case c.Token == "":
		return nil
	case c.Username != "" || c.Password != "":
		return errors.New("it has both a token and a username or password")
	case scheme == schemeOCI:
		return errors.New("a registry takes a username and password, not a token")
	case scheme != "https" || c.SkipVerify:
		return errors.New("a token is sent only over HTTPS with a verified certificate")
	default:
		return nil
	}
}

func (c credentials) transport() (*http.Transport, error) {
	config := &tls.Config{InsecureSkipVerify: c.SkipVerify}
	if c.CA != "" {
		// An index or a registry may send us on to a public host.
		config.RootCAs, _ = x509.SystemCertPool()
		if config.RootCAs == nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(c.CA)) {
			return nil, errors.New("the CA of chart.auth holds no PEM certificate")
		}
	}
	if c.Certificate != "" || c.Key != "" {
		pair, err := tls.X509KeyPair([]byte(c.Certificate), []byte(c.Key))
		if err != nil {
			return nil, errors.New("the certificate and key of chart.auth are not a pair in PEM")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return egress.NewTransport(config), nil
}

// authorizing adds credentials to the requests for one origin, wherever an index or a redirect sends the others.
type authorizing struct {
	credentials
	origin *url.URL
	next   http.RoundTripper
}

func (a authorizing) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == a.origin.Host && (req.URL.Scheme == a.origin.Scheme || req.URL.Scheme == "https") {
		req = req.Clone(req.Context())
		if a.Token != "" {
			req.Header.Set("Authorization", "Bearer "+a.Token)
		} else if a.Username != "" || a.Password != "" {
			req.SetBasicAuth(a.Username, a.Password)
		}
	}
	return a.next.RoundTrip(req)
}
