package fakemember

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// keptChanges is how far back a watch of one resource can begin.
const keptChanges = 200

// store holds a member's objects, and their latest changes.
type store struct {
	mu sync.Mutex
	// version is the latest resource version.
	version int64
	tables  map[schema.GroupVersionResource]*table
	dryRuns map[write]dryRun
}

type table struct {
	objects map[types.NamespacedName]*stored
	changes []change
	// compacted is the version of the newest change that has been dropped.
	compacted int64
	// changed is closed, and replaced, at each change.
	changed chan struct{}
}

// stored is one version of an object. It is kept as JSON, which takes little memory and which most requests only copy.
type stored struct {
	types.NamespacedName
	labels labels.Set
	json   []byte
}

// change has no before for an object that is new.
type change struct {
	version       int64
	before, after *stored
	deleted       bool
}

// target is what a request's path names. The name is empty for a collection.
type target struct {
	resource *resource
	types.NamespacedName
	subresource string
}

func (t target) notFound() error { return apierrors.NewNotFound(t.resource.GroupResource(), t.Name) }

// selection is what a list or a watch asks for.
type selection struct {
	target
	labels labels.Selector
	fields fields.Selector
}

func (s selection) matches(object *stored) bool {
	if object == nil || s.Namespace != "" && s.Namespace != object.Namespace {
		return false
	}
	return s.labels.Matches(object.labels) && s.fields.Matches(fields.Set{"metadata.name": object.Name, "metadata.namespace": object.Namespace})
}

// newStore starts where etcd does, so that no object has the version 1.
func newStore() *store {
	return &store{version: 1, tables: map[schema.GroupVersionResource]*table{}, dryRuns: map[write]dryRun{}}
}

// table is called with the store locked.
func (s *store) table(resource schema.GroupVersionResource) *table {
	if s.tables[resource] == nil {
		s.tables[resource] = &table{objects: map[types.NamespacedName]*stored{}, changed: make(chan struct{})}
	}
	return s.tables[resource]
}

func (s *store) get(t target) (*stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if object := s.table(t.resource.GroupVersionResource).objects[t.NamespacedName]; object != nil {
		return object, nil
	}
	return nil, t.notFound()
}

func (s *store) list(selected selection) (objects []*stored, version int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, object := range s.table(selected.resource.GroupVersionResource).objects {
		if selected.matches(object) {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b *stored) int { return cmp.Compare(a.String(), b.String()) })
	return objects, s.version
}

// changesAfter returns those that there are, and a channel that is closed at the next.
func (s *store) changesAfter(r *resource, version int64) ([]change, <-chan struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.table(r.GroupVersionResource)
	if version < t.compacted {
		return nil, nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", version, t.compacted))
	}
	first, _ := slices.BinarySearchFunc(t.changes, version+1, func(c change, version int64) int { return cmp.Compare(c.version, version) })
	return slices.Clone(t.changes[first:]), t.changed, nil
}

// commit gives an object the next resource version, and stores or removes it. It is called with the store locked.
func (s *store) commit(r *resource, object client.Object, deleted bool) (*stored, error) {
	s.version++
	object.SetResourceVersion(strconv.FormatInt(s.version, 10))
	after, err := encode(object)
	if err != nil {
		return nil, err
	}
	t := s.table(r.GroupVersionResource)
	t.changes = append(t.changes, change{version: s.version, before: t.objects[after.NamespacedName], after: after, deleted: deleted})
	if len(t.changes) > keptChanges {
		t.compacted, t.changes = t.changes[0].version, slices.Delete(t.changes, 0, 1)
	}
	if deleted {
		delete(t.objects, after.NamespacedName)
	} else {
		t.objects[after.NamespacedName] = after
	}
	close(t.changed)
	t.changed = make(chan struct{})
	return after, nil
}

func encode(object client.Object) (*stored, error) {
	text, err := json.Marshal(object)
	return &stored{NamespacedName: client.ObjectKeyFromObject(object), labels: object.GetLabels(), json: text}, err
}
