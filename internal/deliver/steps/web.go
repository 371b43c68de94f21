package steps

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

// Web answers the calls of components, traits and policies that speak HTTP.
type Web struct {
	verifying, insecure web.Client
	noProcessing        bool
}

// NewWeb returns a Web that gives each exchange that long.
func NewWeb(timeout time.Duration, limits web.Limits) *Web {
	client := limits.Client(timeout)
	return &Web{verifying: client, insecure: client.Via(web.Transport(&tls.Config{InsecureSkipVerify: true})), noProcessing: limits.NoSteps}
}

type httpParams struct {
	Method  string      `json:"method"`
	URL     string      `json:"url"`
	Request web.Message `json:"request"`
}

// request takes a body for JSON unless it is said to be something else.
func (p httpParams) request() web.Request {
	r := web.Request{Method: p.Method, URL: p.URL, Message: p.Request}
	if r.Body != "" && r.Header.Header().Get("Content-Type") == "" {
		r.Header = r.Header.With("Content-Type", "application/json")
	}
	return r
}

func (w *Web) do(ctx context.Context, p httpParams) (web.Reply, error) {
	return w.verifying.Do(ctx, p.request())
}

// process answers a trait's processing field.
func (w *Web) process(ctx context.Context, p httpParams) (json.RawMessage, error) {
	if w.noProcessing {
		return nil, plainError(web.ErrDisabled.Error())
	}
	return fetchObject(ctx, w.verifying, p, false)
}

// fetchObject returns the reply's body if it is a JSON object. A status of 400 or more is an error, unless ignoreErrors is set.
func fetchObject(ctx context.Context, client web.Client, p httpParams, ignoreErrors bool) (json.RawMessage, error) {
	reply, err := client.Do(ctx, p.request())
	if err != nil {
		return nil, err
	}
	if reply.StatusCode >= http.StatusBadRequest && !ignoreErrors {
		return nil, plainError(fmt.Sprintf("the server answered with status %d", reply.StatusCode))
	}
	body := json.RawMessage(strings.TrimSpace(reply.Body))
	if !json.Valid(body) || body[0] != '{' {
		return nil, plainError(fmt.Sprintf("the reply, with status %d, is not a JSON object", reply.StatusCode))
	}
	return body, nil
}
