package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// The bounds of what one chart may look up. Each round is another evaluation.
const (
	mostLookups     = 200
	mostRounds      = 10
	mostLookupBytes = 16 << 20
)

var errLookupsTooLarge = fmt.Errorf("a chart may look up %d bytes at most", mostLookupBytes)

// lookup is one use of the template function of that name. Found is empty where there is no such object.
type lookup struct {
	query
	Found json.RawMessage `json:",omitempty"`
}

type query struct{ APIVersion, Kind, Namespace, Name string }

func (q query) in(cluster string) live.Ref {
	gvk := schema.FromAPIVersionAndKind(q.APIVersion, q.Kind)
	ref := coreRef(q.Kind, q.Namespace, q.Name)
	ref.Cluster, ref.Group, ref.Version = cluster, gvk.Group, gvk.Version
	return ref
}

// describe gives only the kind if the chart is given values from a Secret, since a name may be made of one.
func (q query) describe(sensitive bool) string {
	if sensitive || q.Name == "" {
		return "objects of the kind " + q.Kind
	}
	return q.in("").String()
}

// lookups is the evaluator's side. It finds nothing for a new query and goes on, so that one round gathers many.
type lookups struct{ answered, open []lookup }

func (l *lookups) get(apiVersion, kind, namespace, name string) (map[string]any, error) {
	q, found := query{apiVersion, kind, namespace, name}, map[string]any{}
	same := func(other lookup) bool { return other.query == q }
	i := slices.IndexFunc(l.answered, same)
	if i < 0 && len(l.open) <= mostLookups && !slices.ContainsFunc(l.open, same) {
		l.open = append(l.open, lookup{query: q})
	}
	if i < 0 || l.answered[i].Found == nil {
		return found, nil
	}
	err := kjson.Unmarshal(l.answered[i].Found, &found)
	return found, err
}

// finder answers a lookup with at most room bytes. An absent object is nil, or the API server's error.
type finder func(ctx context.Context, q query, room int) (json.RawMessage, error)

// answer is the controller's side. It adds the open lookups to the job.
func (j *job) answer(ctx context.Context, find finder, open []lookup) error {
	if len(j.Lookups)+len(open) > mostLookups {
		return fmt.Errorf("a chart may make %d lookups at most", mostLookups)
	}
	room := mostLookupBytes
	for _, done := range j.Lookups {
		room -= len(done.Found)
	}
	for _, l := range open {
		var err error
		l.Found, err = find(ctx, l.query, room)
		if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
			if j.Sensitive {
				return fmt.Errorf("a lookup failed: %s%s", apierrors.ReasonForError(err), withheld)
			}
			return fmt.Errorf("looking up %s: %w", l.in(""), err)
		}
		room -= len(l.Found)
		if room < 0 {
			return errLookupsTooLarge
		}
		j.Lookups, j.Sensitive = append(j.Lookups, l), j.Sensitive || l.Found != nil && l.in("").IsSecret()
	}
	return nil
}

func (r *Renderer) finderIn(cluster string) finder {
	return func(ctx context.Context, q query, room int) (json.RawMessage, error) {
		return r.find(ctx, q.in(cluster), room)
	}
}

// find leaves out the resource versions of objects. With them, the retry of a slow job would seldom be the same request, and
// would miss the cached outcome.
func (r *Renderer) find(ctx context.Context, ref live.Ref, room int) (json.RawMessage, error) {
	resource, err := r.Cluster.Resource(ref)
	if err != nil {
		return nil, err
	}
	encode := func(object *unstructured.Unstructured) (json.RawMessage, error) {
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		return json.Marshal(object.Object)
	}
	if ref.Name != "" {
		object, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return encode(object)
	}
	items := []json.RawMessage{}
	list, err := objcache.ListPages(ctx, resource, metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
		item, err := encode(object)
		room -= len(item)
		if room < 0 {
			return errLookupsTooLarge
		}
		items = append(items, item)
		return err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]any{"apiVersion": list.GetAPIVersion(), "kind": list.GetKind(), "items": items})
}
