package steps

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

// headBytes is as much of a reply as a check reads. A repository's index can be very long.
const headBytes = 4 << 10

// checkResult is the result of a check. A server that cannot be reached fails the check, and not the call.
type checkResult struct {
	Result  bool   `json:"result"`
	Message string `json:"message"`
}

func checkResultOf(ctx context.Context, err error) (checkResult, error) {
	if err != nil {
		return checkResult{Message: err.Error()}, ctx.Err()
	}
	return checkResult{Result: true}, nil
}

type credentials struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// get is a request for the address with these credentials, if there are any.
func (c credentials) get(address string) web.Request {
	p := web.Request{URL: address}
	if c != (credentials{}) {
		p.Header = web.Fields{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.Password))}}
	}
	return p
}

func succeeded(r web.Reply) error {
	if r.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %d %s", r.StatusCode, http.StatusText(r.StatusCode))
	}
	return nil
}

type helmRepository struct {
	credentials
	URL string `json:"url"`
	CA  string `json:"caFile"`
}

func (w *Web) checkHelmRepository(ctx context.Context, r helmRepository) (checkResult, error) {
	return checkResultOf(ctx, w.readIndex(ctx, r))
}

func (w *Web) readIndex(ctx context.Context, r helmRepository) error {
	via := w.verifying
	if r.CA != "" {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(r.CA)) {
			return errors.New("caFile holds no PEM certificate")
		}
		via.Transport = web.Transport(&tls.Config{RootCAs: roots})
		defer via.Transport.CloseIdleConnections()
	}
	index, err := url.JoinPath(r.URL, "index.yaml")
	if err != nil {
		return errors.New("url is not valid")
	}
	reply, err := via.Peek(ctx, r.get(index), headBytes)
	if err != nil {
		return err
	}
	if reply.StatusCode == http.StatusOK && !strings.Contains(reply.Body, "apiVersion") && !strings.Contains(reply.Body, "entries") {
		return errors.New("index.yaml is not the index of a chart repository")
	}
	return succeeded(reply)
}

type imageRegistry struct {
	Registry string      `json:"registry"`
	Auth     credentials `json:"auth"`
	Insecure bool        `json:"insecure"`
	UseHTTP  bool        `json:"useHTTP"`
}

func (w *Web) checkImageRegistry(ctx context.Context, r imageRegistry) (checkResult, error) {
	return checkResultOf(ctx, w.logIn(ctx, r))
}

// logIn follows the distribution protocol: a registry either takes the password itself, or names a server that does.
func (w *Web) logIn(ctx context.Context, r imageRegistry) error {
	via, scheme := w.verifying, "https"
	if r.Insecure {
		via = w.insecure
	}
	if r.UseHTTP {
		scheme = "http"
	}
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(r.Registry, "https://"), "http://"), "/")
	if host == "docker.io" {
		host = "index.docker.io"
	}
	reply, err := via.Peek(ctx, r.Auth.get((&url.URL{Scheme: scheme, Host: host, Path: "/v2/"}).String()), headBytes)
	if err != nil {
		return err
	}
	if server := tokenServer(reply); server != nil {
		if server.Scheme != "https" && !r.UseHTTP {
			return errors.New("the registry asks for the password to be sent without TLS")
		}
		reply, err = via.Peek(ctx, r.Auth.get(server.String()), headBytes)
		if err != nil {
			return err
		}
	}
	return succeeded(reply)
}

var challengeField = regexp.MustCompile(`(\w+)="([^"]*)"`)

// tokenServer returns nil unless the reply is a bearer challenge.
func tokenServer(reply web.Reply) *url.URL {
	kind, rest, _ := strings.Cut(reply.Header.Get("WWW-Authenticate"), " ")
	fields := map[string]string{}
	for _, match := range challengeField.FindAllStringSubmatch(rest, -1) {
		fields[match[1]] = match[2]
	}
	server, err := url.Parse(fields["realm"])
	if reply.StatusCode != http.StatusUnauthorized || !strings.EqualFold(kind, "Bearer") || err != nil || server.Host == "" {
		return nil
	}
	if service := fields["service"]; service != "" {
		query := server.Query()
		query.Set("service", service)
		server.RawQuery = query.Encode()
	}
	return server
}
