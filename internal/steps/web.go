package steps

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/cueeval"
)

// Web answers the calls that speak HTTP.
type Web struct {
	timeout    time.Duration
	replyBytes int64
	verifying  *http.Transport
	trusting   *http.Transport
}

// NewWeb returns a Web that gives each exchange that long, and reads no longer reply than replyBytes.
func NewWeb(timeout time.Duration, replyBytes int64) *Web {
	return &Web{timeout: timeout, replyBytes: replyBytes, verifying: transport(nil), trusting: transport(&tls.Config{InsecureSkipVerify: true})}
}

func transport(config *tls.Config) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.TLSClientConfig = config
	return t
}

type httpParams struct {
	Method  string `json:"method"`
	URL     string `json:"url"`
	Request struct {
		Body    string            `json:"body"`
		Header  map[string]values `json:"header"`
		Trailer map[string]values `json:"trailer"`
	} `json:"request"`
}

// values is one string or a list of them.
type values []string

func (v *values) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*v = values{""}
		return json.Unmarshal(data, &(*v)[0])
	}
	return json.Unmarshal(data, (*[]string)(v))
}

func header(fields map[string]values) http.Header {
	h := http.Header{}
	for name, all := range fields {
		for _, value := range all {
			h.Add(name, value)
		}
	}
	return h
}

type httpReply struct {
	StatusCode int         `json:"statusCode"`
	Body       string      `json:"body"`
	Header     http.Header `json:"header"`
	Trailer    http.Header `json:"trailer"`
}

func (p httpParams) request(ctx context.Context) (*http.Request, error) {
	if u, err := url.Parse(p.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, plainError("the URL must be valid, and start with http:// or https://")
	}
	req, err := http.NewRequestWithContext(ctx, p.Method, p.URL, strings.NewReader(p.Request.Body))
	if err != nil {
		return nil, err
	}
	req.Header = header(p.Request.Header)
	if p.Request.Body != "" && req.Header.Get("Content-Type") == "" {
		req.Header.Set("Content-Type", "application/json")
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	if len(p.Request.Trailer) > 0 && p.Request.Body != "" {
		req.Trailer, req.ContentLength = header(p.Request.Trailer), -1 // only a chunked body has a trailer
	}
	return req, nil
}

func (w *Web) do(ctx context.Context, p httpParams) (httpReply, error) {
	return w.exchange(ctx, w.verifying, p)
}

// process answers a trait's processing field.
func (w *Web) process(ctx context.Context, p httpParams) (json.RawMessage, error) {
	reply, err := w.do(ctx, p)
	if err != nil {
		return nil, err
	}
	return reply.object()
}

// object returns the body if it is a JSON object, whatever the status.
func (r httpReply) object() (json.RawMessage, error) {
	body := json.RawMessage(strings.TrimSpace(r.Body))
	if !json.Valid(body) || body[0] != '{' {
		return nil, plainError(fmt.Sprintf("the reply, with status %d, is not a JSON object", r.StatusCode))
	}
	return body, nil
}

func (w *Web) exchange(ctx context.Context, via http.RoundTripper, p httpParams) (httpReply, error) {
	reply, err := w.peek(ctx, via, p, w.replyBytes+1)
	if int64(len(reply.Body)) > w.replyBytes {
		return httpReply{}, &cueeval.LimitError{Limit: bytesText(w.replyBytes) + " in an HTTP reply", Flag: "--max-http-reply-bytes"}
	}
	return reply, err
}

// peek reads the first bytes of the reply, counted after decompression.
func (w *Web) peek(ctx context.Context, via http.RoundTripper, p httpParams, bytes int64) (httpReply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, w.timeout, plainError("no whole reply within "+w.timeout.String()))
	defer cancel()
	req, err := p.request(ctx)
	if err != nil {
		return httpReply{}, err
	}
	response, err := (&http.Client{Transport: via}).Do(req)
	if err != nil {
		return httpReply{}, failedExchange(req, err)
	}
	defer response.Body.Close()
	var body strings.Builder
	if _, err := io.Copy(&body, io.LimitReader(response.Body, bytes)); err != nil {
		return httpReply{}, failedExchange(req, err)
	}
	reply := httpReply{StatusCode: response.StatusCode, Body: body.String(), Header: response.Header, Trailer: http.Header{}}
	for name, all := range response.Trailer {
		if all != nil { // it is nil if announced and never sent
			reply.Trailer[name] = all
		}
	}
	return reply, nil
}

// failedExchange names only the host, since paths and queries often hold tokens.
func failedExchange(req *http.Request, err error) error {
	if cause := context.Cause(req.Context()); cause != nil {
		err = cause
	} else if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("%s to %s: %w", req.Method, req.URL.Host, err)
}
