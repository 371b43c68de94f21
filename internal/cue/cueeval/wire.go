package cueeval

import (
	"context"
	"errors"
)

// Request is any one request, for a transport that need not know the kinds. One field is set.
type Request struct {
	Component *ComponentRequest `json:"component,omitempty"`
	Status    *StatusRequest    `json:"status,omitempty"`
	Step      *StepRequest      `json:"step,omitempty"`
	Schema    *SchemaRequest    `json:"schema,omitempty"`
	// Chart is a job of package helm, which only the processes of an evalpool take.
	Chart []byte `json:"chart,omitempty"`
}

// Answer is the answer to a Request, in the field of the same name.
type Answer struct {
	Component ComponentAnswer `json:"component,omitzero"`
	Status    StatusAnswer    `json:"status,omitzero"`
	Step      StepAnswer      `json:"step,omitzero"`
	Schema    SchemaAnswer    `json:"schema,omitzero"`
	Chart     []byte          `json:"chart,omitempty"`
}

// Serve answers a request with e.
func Serve(ctx context.Context, e Evaluator, req Request) (answer Answer, err error) {
	switch {
	case req.Component != nil:
		answer.Component, err = e.Component(ctx, *req.Component)
	case req.Status != nil:
		answer.Status, err = e.Status(ctx, *req.Status)
	case req.Step != nil:
		answer.Step, err = e.Step(ctx, *req.Step)
	case req.Schema != nil:
		answer.Schema, err = e.Schema(ctx, *req.Schema)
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

// Step implements Evaluator.
func (t Transport) Step(ctx context.Context, req StepRequest) (StepAnswer, error) {
	answer, err := t(ctx, Request{Step: &req})
	return answer.Step, err
}

// Schema implements Evaluator.
func (t Transport) Schema(ctx context.Context, req SchemaRequest) (SchemaAnswer, error) {
	answer, err := t(ctx, Request{Schema: &req})
	return answer.Schema, err
}
