// Package httpcall answers the calls of vela/http in workflow steps.
package httpcall

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

const defaultTimeout = 3 * time.Second

// Functions returns vela/http and its flat spelling.
func Functions(access kube.Access, limits web.Limits) call.Table {
	s := &sender{access: access, limits: limits, client: limits.Client(defaultTimeout), limiters: newLimiters()}
	do := call.Of(s.do)
	return call.Table{
		{Provider: "http", Function: "do"}:          do,
		{Provider: call.ProviderOp, Function: "do"}: call.Under(do, "response"),
	}
}

type sender struct {
	access   kube.Access
	limits   web.Limits
	client   web.Client
	limiters *limiters
}

type params struct {
	Method  string `json:"method"`
	URL     string `json:"url"`
	Request struct {
		web.Message
		Timeout       string         `json:"timeout"`
		RateLimit     *rateLimit     `json:"ratelimiter"`
		SecretHeaders []secretHeader `json:"headersFromSecret"`
	} `json:"request"`
	TLS *tlsSecret `json:"tls_config"`
}

func (s *sender) do(ctx context.Context, c *call.Call, p params) (call.Reply, error) {
	client, err := s.clientFor(p.Request.Timeout)
	if err != nil {
		return call.Reply{}, err
	}
	request := web.Request{Method: cmp.Or(p.Method, http.MethodGet), URL: p.URL, Message: p.Request.Message}
	if len(request.Header) == 0 {
		request.Header = web.Fields{"Content-Type": {"application/json"}}
	}
	for _, h := range p.Request.SecretHeaders {
		value, err := h.read(ctx, s.access.Reader(c), c.App.Namespace)
		if err != nil {
			return call.Reply{}, fmt.Errorf("request.headersFromSecret: %w", err)
		}
		request.Header, request.Private = request.Header.With(h.Header, value), append(request.Private, h.Header)
	}
	if p.TLS != nil {
		config, err := p.TLS.read(ctx, s.access.Reader(c), c.App.Namespace)
		if err != nil {
			return call.Reply{}, fmt.Errorf("tls_config: %w", err)
		}
		client.Transport = web.Transport(config)
		defer client.Transport.CloseIdleConnections()
	}
	if p.Request.RateLimit != nil {
		if err := s.limiters.admit(request, *p.Request.RateLimit, time.Now()); err != nil {
			return call.Reply{}, err
		}
	}
	reply, err := client.Do(ctx, request)
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(reply, len(request.Private) > 0) // a server may send a header back
}

// clientFor returns the client for a request that has that time-out, or none.
func (s *sender) clientFor(timeout string) (client web.Client, err error) {
	client = s.client
	if s.limits.NoSteps {
		return client, web.ErrDisabled
	}
	if timeout == "" {
		return client, nil
	}
	client.Timeout, err = positiveDuration("request.timeout", timeout)
	if limit := s.limits.MaxTimeout; limit > 0 && client.Timeout > limit {
		return client, redact.Safe(fmt.Sprintf("request.timeout is over the limit of %s (--max-workflow-http-timeout)", limit))
	}
	return client, err
}

func positiveDuration(field, text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, redact.Safe(field + " must be a positive duration, such as 10s")
	}
	return duration, nil
}
