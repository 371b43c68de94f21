package cueeval

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

type digest [sha256.Size]byte

type remembering struct {
	next       Evaluator
	components *lru[digest, ComponentAnswer]
	statuses   *lru[digest, StatusAnswer]
	steps      *lru[digest, StepAnswer]
	schemas    *lru[digest, SchemaAnswer]
}

// Remember answers a repeated request without asking next. It keeps about maxBytes of answers.
func Remember(next Evaluator, maxBytes int) Evaluator {
	eighth := maxBytes / 8
	return &remembering{
		next:       next,
		components: newLRU[digest, ComponentAnswer](maxBytes - 3*eighth),
		statuses:   newLRU[digest, StatusAnswer](eighth),
		steps:      newLRU[digest, StepAnswer](eighth),
		schemas:    newLRU[digest, SchemaAnswer](eighth),
	}
}

func (r *remembering) Component(ctx context.Context, req ComponentRequest) (ComponentAnswer, error) {
	// Sources are most of a request, and encoding them would cost ten times as much as hashing them.
	bare, sources := req, []string{req.Component.Source}
	bare.Component.Source, bare.Traits = "", slices.Clone(req.Traits)
	for i, trait := range req.Traits {
		bare.Traits[i].Source, sources = "", append(sources, trait.Source)
	}
	return recall(ctx, r.components, bare, func(ctx context.Context, _ ComponentRequest) (ComponentAnswer, error) {
		return r.next.Component(ctx, req)
	}, sources...)
}

func (r *remembering) Status(ctx context.Context, req StatusRequest) (StatusAnswer, error) {
	return recall(ctx, r.statuses, req, r.next.Status)
}

func (r *remembering) Step(ctx context.Context, req StepRequest) (StepAnswer, error) {
	return recall(ctx, r.steps, req, r.next.Step)
}

func (r *remembering) Schema(ctx context.Context, req SchemaRequest) (SchemaAnswer, error) {
	return recall(ctx, r.schemas, req, r.next.Schema)
}

// recall keys an answer by its request and by any sources that were taken out of that.
func recall[Request any, Answer interface{ size() int }](
	ctx context.Context, cache *lru[digest, Answer], req Request, ask func(context.Context, Request) (Answer, error), sources ...string,
) (answer Answer, err error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(req); err != nil {
		return answer, fmt.Errorf("encoding the request: %w", err)
	}
	for _, source := range sources {
		fmt.Fprintf(hash, "%d:%s", len(source), source)
	}
	key := digest(hash.Sum(nil))
	if answer, ok := cache.get(key); ok {
		return answer, nil
	}
	answer, err = ask(ctx, req)
	if err == nil {
		cache.add(key, answer, answer.size())
	}
	return answer, err
}

func (a ComponentAnswer) size() int {
	size := cap(a.Workload) + a.callsSize()
	for _, o := range a.Outputs {
		size += len(o.Key) + cap(o.Object)
	}
	if a.Failure != nil {
		size += len(a.Failure.Message)
	}
	return size
}

func (a StatusAnswer) size() int {
	size := len(a.Message) + len(a.Problem)
	for name, value := range a.Details {
		size += len(name) + len(value)
	}
	return size
}

func (a SchemaAnswer) size() int {
	size := cap(a.OpenAPI) + len(a.Invalid) + len(a.Problem)
	for _, kind := range a.OutputKinds {
		size += len(kind.APIVersion) + len(kind.Kind)
	}
	return size
}
