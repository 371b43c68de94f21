// Package kube answers the calls of vela/kube in workflow steps, and reads clusters for the other step functions.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// Access is how step functions come by a Reader.
type Access struct {
	// CheckSize fails if one call may not read that many bytes.
	CheckSize func(bytes int64) error
}

// Reader reads for one call. It asks the server, so that every read is checked against the Application's
// identity, and has the Application woken when what it has read changes.
type Reader struct {
	// Sensitive is true once it has read what may hold a value from a Secret.
	Sensitive bool

	Access
	call      *call.Call
	bytes     int64
	sensitive sets.Set[live.Key]
}

// Reader returns a reader for a call.
func (a Access) Reader(c *call.Call) *Reader {
	return &Reader{Access: a, call: c, sensitive: c.Delivery.SensitiveKeys()}
}

// absentError is the server's word that an object or its kind does not exist.
type absentError struct{ error }

// IsAbsent reports whether err says that the cluster has no such object or kind. An outage or a refusal does not.
func IsAbsent(err error) bool {
	_, is := errors.AsType[absentError](err)
	return is
}

func (absentError) Unwrap() error { return redact.Safe("an object was not found") }

// Resolve returns a reference as the server would spell it.
func (r *Reader) Resolve(ref live.Ref) (live.Ref, error) {
	resolved, err := r.call.Client.Cluster().Resolve(ref)
	return resolved, r.explain(ref, err)
}

// explain takes a kind for absent only if discovery confirms it: an aggregated API that is down looks the same.
func (r *Reader) explain(ref live.Ref, err error) error {
	if err == nil {
		return nil
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		found, served, failure := r.call.Client.Cluster().Rediscover(ref)
		if failure != nil {
			err = failure
		} else if !served || found.Version != ref.Version {
			return absentError{fmt.Errorf("no matches for kind %q in version %q", ref.Kind, ref.GVK().GroupVersion())}
		}
	}
	return fmt.Errorf("reading %s: %w", ref, err)
}

// Get reads one object.
func (r *Reader) Get(ctx context.Context, ref live.Ref) (*live.Object, error) {
	cluster.Visit(ctx, ref.Cluster)
	ref, err := r.Resolve(ref)
	if err != nil {
		return nil, err
	}
	object, err := r.call.Client.Cluster().Fetch(r.call.Client.AsApplication(ctx), ref)
	if err != nil {
		return nil, r.explain(ref, err)
	}
	if object == nil {
		r.call.Await(live.Interest{Ref: ref}, "")
		return nil, absentError{fmt.Errorf("%s not found", ref)}
	}
	if !r.needsNoWatch(ctx, ref, object) {
		r.call.Await(live.Interest{Ref: ref}, object.ResourceVersion)
	}
	return object, r.count(ref, object)
}

// needsNoWatch is true of the Application itself, and of its own objects if their kind is watched.
func (r *Reader) needsNoWatch(ctx context.Context, ref live.Ref, object *live.Object) bool {
	app := r.call.App
	if object.Owner.Namespace != app.Namespace || object.Owner.Name != app.Name {
		return object.UID == app.UID
	}
	_, watched := r.call.Client.Cluster().Peek(ctx, ref)
	return watched
}

func (r *Reader) count(kind live.Ref, object *live.Object) error {
	key := kind.Key
	key.NamespacedName = object.NamespacedName
	r.Sensitive = r.Sensitive || key.IsSecret() || r.sensitive.Has(key)
	r.bytes += int64(len(object.JSON))
	return r.CheckSize(r.bytes)
}

// Listing is the objects of one kind.
type Listing struct {
	// Kind is the reference that was asked for, resolved.
	Kind            live.Ref
	ResourceVersion string
	Objects         []*live.Object
}

// List reads the objects of a kind that match the options' selectors. A reference without a namespace means all.
func (r *Reader) List(ctx context.Context, kind live.Ref, options metav1.ListOptions) (l Listing, err error) {
	cluster.Visit(ctx, kind.Cluster)
	kind.Name = ""
	l.Kind, err = r.Resolve(kind)
	if err != nil {
		return l, err
	}
	resource, err := r.call.Client.Cluster().Resource(l.Kind)
	if err != nil {
		return l, err
	}
	list, err := objcache.ListPages(r.call.Client.AsApplication(ctx), resource, options, func(item *unstructured.Unstructured) error {
		object, err := live.Compact(item)
		if err != nil {
			return err
		}
		l.Objects = append(l.Objects, object)
		return r.count(l.Kind, object)
	})
	if err != nil {
		return l, r.explain(l.Kind, err)
	}
	l.ResourceVersion = list.GetResourceVersion()
	if options.FieldSelector == "" { // an interest has no fields, and would wake for far too much
		r.call.Await(live.Interest{Ref: l.Kind, Labels: options.LabelSelector}, l.ResourceVersion)
	}
	return l, nil
}

// GetAs reads one object into a struct.
func GetAs[T any](ctx context.Context, r *Reader, ref live.Ref) (*T, error) {
	object, err := r.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return As[T](object)
}

// As decodes an object into a struct.
func As[T any](object *live.Object) (*T, error) {
	typed := new(T)
	if err := json.Unmarshal(object.JSON, typed); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", object.NamespacedName, err)
	}
	return typed, nil
}
