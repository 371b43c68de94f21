// Package cueeval evaluates the CUE of definitions: data in, data out.
//
// Requests and answers are plain values that survive a trip through JSON, and an answer depends on
// nothing but its request. So answers can be remembered, and an evaluator can live in another process.
// What a template's author or user got wrong is part of the answer; an error means that the evaluator failed.
package cueeval

import "context"

// Evaluator answers requests. It is safe for concurrent use. Callers must not modify an answer.
type Evaluator interface {
	// Component renders a component with all its traits.
	Component(ctx context.Context, req ComponentRequest) (ComponentAnswer, error)
	// Status runs the status snippets of one component or trait.
	Status(ctx context.Context, req StatusRequest) (StatusAnswer, error)
	// Step evaluates the template of a workflow step.
	Step(ctx context.Context, req StepRequest) (StepAnswer, error)
	// Schema checks a template without properties, and describes its parameter. It calls no package function.
	Schema(ctx context.Context, req SchemaRequest) (SchemaAnswer, error)
}
