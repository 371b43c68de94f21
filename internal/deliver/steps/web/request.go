package web

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"mizzen.dev/mizzen/internal/deliver/redact"
)

const maxRedirects = 10

// Request is what to send.
type Request struct {
	Method, URL string
	Message
	// Private names the headers that are dropped on a redirect to another server.
	Private []string
}

// Message is the content of a request, as templates spell it.
type Message struct {
	Body    string `json:"body"`
	Header  Fields `json:"header"`
	Trailer Fields `json:"trailer"`
}

// Fields are those of a header or trailer.
type Fields map[string]Values

// Values is one string or a list of them.
type Values []string

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*v = Values{""}
		return json.Unmarshal(data, &(*v)[0])
	}
	return json.Unmarshal(data, (*[]string)(v))
}

// Header returns the fields under their canonical names.
func (f Fields) Header() http.Header {
	h := http.Header{}
	for name, all := range f {
		for _, value := range all {
			h.Add(name, value)
		}
	}
	return h
}

// With returns the fields with one replaced, however its name was spelled.
func (f Fields) With(name, value string) Fields {
	with := Fields{name: {value}}
	for other, all := range f {
		if !strings.EqualFold(other, name) {
			with[other] = all
		}
	}
	return with
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	if u, err := url.Parse(r.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, redact.Safe("the URL must be valid, and start with http:// or https://")
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	req.Header = r.Header.Header()
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	if len(r.Trailer) > 0 && r.Body != "" {
		req.Trailer, req.ContentLength = r.Trailer.Header(), -1 // only a chunked body has a trailer
	}
	return req, nil
}

func (r Request) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return redact.Safe("there are too many redirects")
	}
	if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme && next.URL.Scheme != "https" {
		for _, name := range r.Private {
			next.Header.Del(name)
		}
	}
	return nil
}
