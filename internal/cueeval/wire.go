package cueeval

import (
	"context"
	"errors"
)

// Request is any one request, for a transport that need not know the kinds. One field is set.
type Request struct {
	Component *ComponentRequest `json:"component,omitempty"`
	Status    *StatusRequest    `json:"status,omitempty"`
}

// Answer is the answer to a Request, in the field of the same name.
type Answer struct {
	Component ComponentAnswer `json:"component,omitzero"`
	Status    StatusAnswer    `json:"status,omitzero"`
}

// Serve answers a request with e.
func Serve(ctx context.Context, e Evaluator, req Request) (answer Answer, err error) {
	switch {
	case req.Component != nil:
		answer.Component, err = e.Component(ctx, *req.Component)
	case req.Status != nil:
		answer.Status, err = e.Status(ctx, *req.Status)
	default:
		err = errors.New("the request is empty")
	}
	return answer, err
}

// Transport is an Evaluator that sends its requests elsewhere.
type Transport func(context.Context, Request) (Answer, error)

// Component implements Evaluator.
func (t Transport) Component(ctx context.Context, req ComponentRequest) (ComponentAnswer, error) {
	answer, err := t(ctx, Request{Component: &req})
	return answer.Component, err
}

// Status implements Evaluator.
func (t Transport) Status(ctx context.Context, req StatusRequest) (StatusAnswer, error) {
	answer, err := t(ctx, Request{Status: &req})
	return answer.Status, err
}
