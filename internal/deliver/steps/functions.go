package steps

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
)

// name is a call's #provider and #do.
type name struct{ provider, function string }

// function is the Go side of a call.
type function struct {
	// pure is true if the reply depends on nothing but the params.
	pure bool
	run  func(ctx context.Context, params json.RawMessage) (reply, error)
}

type reply struct {
	value json.RawMessage
	// secret is true if value holds a Secret's data.
	secret bool
}

var pureFunctions = map[name]function{
	{"base64", "encode"}: pure(encodeBase64),
	{"base64", "decode"}: pure(decodeBase64),
}

// renderFunctions are those of components, traits and policies that reach outside the process.
func renderFunctions(kube *Kube, web *Web, limits Limits) map[name]function {
	return map[name]function{
		{"kube", "get"}:   kube.function(get),
		{"kube", "list"}:  kube.function(limits.list),
		{"kube", "apply"}: kube.function(applyObject),
		{"kube", "patch"}: kube.function(patchObject),

		{"http", "do"}: typed(web.do),
		{cueeval.ProcessingProvider, cueeval.ProcessingFunction}: typed(web.process),

		{"config", "helm-repository"}: typed(web.checkHelmRepository),
		{"config", "image-registry"}:  typed(web.checkImageRegistry),
	}
}

// typed makes a function of one whose params and result are Go values.
func typed[Params, Result any](run func(context.Context, Params) (Result, error)) function {
	return function{run: func(ctx context.Context, raw json.RawMessage) (r reply, err error) {
		params, err := decode[Params](raw)
		if err != nil {
			return r, err
		}
		result, err := run(ctx, params)
		if err == nil {
			r.value, err = json.Marshal(result)
		}
		return r, err
	}}
}

func decode[Params any](raw json.RawMessage) (params Params, err error) {
	if raw == nil {
		return params, plainError("the call has no $params")
	}
	if err := json.Unmarshal(raw, &params); err != nil {
		return params, fmt.Errorf("reading $params: %w", err)
	}
	return params, nil
}

func pure(run func(string) (string, error)) function {
	f := typed(func(_ context.Context, text string) (string, error) { return run(text) })
	f.pure = true
	return f
}

func constant(value json.RawMessage) function {
	return function{pure: true, run: func(context.Context, json.RawMessage) (reply, error) { return reply{value: value}, nil }}
}

func failing(why plainError) function {
	return function{run: func(context.Context, json.RawMessage) (reply, error) { return reply{}, why }}
}

func encodeBase64(text string) (string, error) {
	return base64.StdEncoding.EncodeToString([]byte(text)), nil
}

func decodeBase64(text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", plainError("the text is not base64")
	}
	if !utf8.Valid(data) {
		return "", plainError("the decoded data is not UTF-8 text, so a string cannot hold it")
	}
	return string(data), nil
}

type plainError = redact.Safe
