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
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// Options holds the flags that bear on rendering.
type Options struct {
	// OmitComponentRevisionLabel leaves out the label app.oam.dev/revision, which is always empty.
	OmitComponentRevisionLabel bool
	// MaxTemplateBytes is --max-template-bytes. Zero means no limit.
	MaxTemplateBytes int64
	// MaxPropertyDepth is --max-property-depth. Zero means no limit.
	MaxPropertyDepth int
	// SingleStage treats all traits as unstaged, as with the feature gate MultiStageComponentApply off.
	SingleStage bool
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

// Instance is a component in one place.
type Instance struct {
	Component v1beta1.Component
	Placement Placement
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
	// Custom is context.custom, which scoped policies give. It may be nil.
	Custom json.RawMessage
	Cluster
	// PostDispatch adds the objects of PostDispatch traits, which may rely on the workload's status.
	PostDispatch bool

	isPolicy bool
}

// Cluster is what a render needs from the cluster that will store its result. It is zero where there is none.
type Cluster struct {
	// LiveWorkload is nil if the workload does not exist.
	LiveWorkload json.RawMessage
	// Sensitive says that the properties may hold a value from a Secret.
	Sensitive bool
	// KeyedHash replaces a hash against which guesses at such a value could be tested.
	KeyedHash func(purpose, hash string) (string, error)
	// HasObject reports whether the Application has delivered an object of that kind and name. It is needed with KeyedHash.
	HasObject func(kind, name string) bool
}

// On returns the input for a render on a cluster.
func (in Input) On(cluster Cluster, postDispatch bool) Input {
	in.Cluster, in.PostDispatch = cluster, postDispatch
	return in
}

// Result is what a component renders to.
type Result struct {
	// Objects holds the workload, unless a trait manages it, and then the outputs in order.
	// They belong to the caller.
	Objects []*unstructured.Unstructured
	// Sensitive is true if a template has read a Secret, so that any of them may hold its value.
	Sensitive bool
}

// Component renders a component with its traits. An error that is not an *InvalidError may pass by itself.
func (r *Renderer) Component(ctx context.Context, in Input) (*Result, error) {
	whole, err := r.request(&in)
	if err != nil {
		return nil, err
	}
	early, hasLate := whole, false
	early.Traits = slices.Clone(whole.Traits)
	for i, trait := range in.Component.Traits {
		if r.isLate(in.Definitions, trait) {
			early.Traits[i], hasLate = cueeval.Template{}, true // an empty template keeps the positions of the others
		}
	}
	answer, err := r.evaluate(ctx, &in, early)
	if err != nil {
		return nil, err
	}
	if hasLate && in.PostDispatch {
		// Late traits add objects. Their patches come too late for those that are already applied and healthy.
		late, err := r.evaluate(ctx, &in, whole)
		if err != nil {
			return nil, err
		}
		answer.Sensitive = answer.Sensitive || late.Sensitive
		answer.Outputs = slices.Concat(answer.Outputs, slices.DeleteFunc(slices.Clone(late.Outputs), func(output cueeval.Output) bool {
			return output.Trait == cueeval.NoTrait || !r.isLate(in.Definitions, in.Component.Traits[output.Trait])
		}))
	}
	objects, err := r.assemble(&in, answer)
	if err != nil {
		return nil, err
	}
	return &Result{Objects: objects, Sensitive: answer.Sensitive}, nil
}

func (r *Renderer) evaluate(ctx context.Context, in *Input, req cueeval.ComponentRequest) (cueeval.ComponentAnswer, error) {
	answer, err := r.evaluator.Component(ctx, req)
	switch limit, passed := errors.AsType[*cueeval.LimitError](err); {
	case passed:
		err = in.invalid(cueeval.NoTrait, limit.Error())
	case err != nil:
		err = fmt.Errorf("rendering %q: %w", in.Component.Name, err)
	case answer.Failure != nil:
		err = in.failed(answer.Failure)
	case answer.Call != nil:
		err = fmt.Errorf("%w: %s.%s", ErrNeedsCall, answer.Call.Provider, answer.Call.Function)
	}
	return answer, err
}
