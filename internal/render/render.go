// Package render turns one component of an Application into Kubernetes objects.
//
// It is pure: the same input gives the same objects. Templates are run by a cueeval.Evaluator; this
// package finds them, builds their context, and gives the objects their names, labels and namespace.
package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cueeval"
)

// Options holds the flags that bear on rendering.
type Options struct {
	// OmitComponentRevisionLabel leaves out the label app.oam.dev/revision, which is always empty.
	OmitComponentRevisionLabel bool
	// MaxTemplateBytes is --max-template-bytes. Zero means no limit.
	MaxTemplateBytes int64
	// MaxPropertyDepth is --max-property-depth. Zero means no limit.
	MaxPropertyDepth int
}

// Renderer renders components. It is safe for concurrent use.
type Renderer struct {
	evaluator cueeval.Evaluator
	inspector *cueeval.Inspector
	options   Options
}

// New returns a Renderer that runs templates on e.
func New(e cueeval.Evaluator, o Options) *Renderer {
	return &Renderer{evaluator: e, inspector: cueeval.NewInspector(), options: o}
}

// Placement is where a component goes. It is zero under a plain apply-component step.
type Placement struct {
	Cluster    string
	Namespace  string
	ReplicaKey string
}

// Input is all that a component's objects depend on. Nothing in it is modified.
type Input struct {
	// Application gives the metadata and the spec to render.
	Application *v1beta1.Application
	Revision    v1beta1.RevisionReference
	Definitions *v1beta1.Definitions
	Component   v1beta1.Component
	Placement   Placement
	// ClusterVersion is that of the target cluster.
	ClusterVersion version.Info
	// LiveWorkload is nil if the workload does not exist.
	LiveWorkload json.RawMessage
}

// Result is what a component renders to.
type Result struct {
	// Objects holds the workload, unless a trait manages it, and then the outputs in order.
	// They belong to the caller.
	Objects []*unstructured.Unstructured
}

// InvalidError is a failure that only an edit of the Application or of a definition can mend.
type InvalidError struct {
	Component string
	// Trait is the type of the trait at fault. It is empty if the component itself is.
	Trait string
	// Problem is one line, which starts with the property at fault if there is one.
	Problem string
	// TraitIndex is the position of the trait at fault, or cueeval.NoTrait.
	TraitIndex int
	// Field is the path of the property at fault, if one is.
	Field string
	// Incomplete is true when nothing conflicts and a value is only missing.
	Incomplete bool
}

// ErrNeedsCall means that a template cannot be rendered without a call that its evaluator does not make.
var ErrNeedsCall = errors.New("the template calls a package function")

func (e *InvalidError) Error() string {
	if e.Trait == "" {
		return fmt.Sprintf("component %q: %s", e.Component, e.Problem)
	}
	return fmt.Sprintf("component %q, trait %q: %s", e.Component, e.Trait, e.Problem)
}

// invalid blames the trait with the given index, or with cueeval.NoTrait the component.
func (in *Input) invalid(trait int, problem string) *InvalidError {
	err := &InvalidError{Component: in.Component.Name, Problem: problem, TraitIndex: trait}
	if trait != cueeval.NoTrait {
		err.Trait = in.Component.Traits[trait].Type
	}
	return err
}

// Component renders a component with its traits. An error that is not an *InvalidError may pass by itself.
func (r *Renderer) Component(ctx context.Context, in Input) (*Result, error) {
	req, err := r.request(&in)
	if err != nil {
		return nil, err
	}
	answer, err := r.evaluator.Component(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("evaluating component %q: %w", in.Component.Name, err)
	}
	if answer.Failure != nil {
		return nil, in.invalid(answer.Failure.Trait, answer.Failure.Message)
	}
	objects, err := r.assemble(&in, answer)
	if err != nil {
		return nil, err
	}
	return &Result{Objects: objects}, nil
}
