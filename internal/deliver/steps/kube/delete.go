package kube

import (
	"context"
	"errors"
	"fmt"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/prune"
)

type deleteParams struct {
	target
	Filter *filter `json:"filter"`
}

func (a Access) delete(ctx context.Context, c *call.Call, p deleteParams) (call.Reply, error) {
	refs, err := a.doomed(ctx, c, p)
	if IsAbsent(err) {
		return call.Answer(objectResult{Err: err.Error()}, false)
	}
	if err != nil {
		return call.Reply{}, err
	}
	return a.Delete(ctx, c, refs...)
}

// doomed returns the objects that a deletion is about.
func (a Access) doomed(ctx context.Context, c *call.Call, p deleteParams) ([]live.Ref, error) {
	r := a.Reader(c)
	if p.Filter == nil {
		ref, err := p.ref()
		if err == nil {
			ref, err = r.Resolve(ref)
		}
		return []live.Ref{ref}, err
	}
	kind, err := p.Value.kind(p.Cluster, p.Filter.Namespace)
	if err != nil {
		return nil, err
	}
	options, err := p.Filter.options()
	if err != nil {
		return nil, err
	}
	if namespaced, _ := c.Client.Cluster().IsNamespaced(kind); namespaced && kind.Namespace == "" { // the list reports any error
		return nil, redact.Safe("filter.namespace is required for this kind")
	}
	listing, err := r.List(ctx, kind, options)
	refs := make([]live.Ref, len(listing.Objects))
	for i, object := range listing.Objects {
		refs[i] = listing.Kind
		refs[i].NamespacedName = object.NamespacedName
	}
	return refs, err
}

// Delete deletes objects, with the protections of every other deletion. One that is refused does not keep the others.
// It waits for those that are held back, but not for finalizers.
func (a Access) Delete(ctx context.Context, c *call.Call, refs ...live.Ref) (reply call.Reply, _ error) {
	var failures []error
	for _, ref := range refs {
		done, err := c.Delivery.DeleteObject(ctx, ref)
		if prune.IsUnconfirmed(err) {
			reply.Waiting = err.Error()
			continue
		}
		if err == nil && !done {
			var object *live.Object
			object, err = a.Reader(c).Get(ctx, ref)
			if err == nil && !object.Deleting {
				reply.Waiting = fmt.Sprintf("%s has not been deleted yet", ref)
			}
		}
		if err != nil && !IsAbsent(err) {
			failures = append(failures, err)
		}
	}
	if len(failures) > 1 {
		return reply, fmt.Errorf("%w (and %d more)", failures[0], len(failures)-1)
	}
	return reply, errors.Join(failures...)
}
