package fakemember

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// write is a request that changes one object.
type write struct {
	target
	manager       string
	dryRun, force bool
}

// result is the object that a write answers with.
type result struct {
	*stored
	created bool
}

// tracked returns next with the managed fields of a write that is no apply.
func (w write) tracked(current, next client.Object) client.Object {
	return w.resource.managers[w.subresource].UpdateNoErrors(current, next, w.manager).(client.Object)
}

func (s *store) create(w write, object client.Object) (result, error) {
	w.Name = object.GetName()
	return s.modify(w, func(before *stored, empty client.Object) (client.Object, error) {
		if before != nil {
			return nil, apierrors.NewAlreadyExists(w.resource.GroupResource(), w.Name)
		}
		return w.tracked(empty, object), nil
	})
}

func (s *store) update(w write, object client.Object) (result, error) {
	return s.modify(w, func(before *stored, current client.Object) (client.Object, error) {
		if before == nil {
			return nil, w.notFound()
		}
		return w.tracked(current, object), nil
	})
}

// dryRun is the result of an apply that was only tried.
type dryRun struct {
	before *stored
	body   []byte
	merged client.Object
}

// apply uses the result of a dry run of the same request again. Merging is most of what a member costs.
func (s *store) apply(w write, body []byte) (result, error) {
	request := w
	request.dryRun = false
	return s.modify(w, func(before *stored, current client.Object) (merged client.Object, err error) {
		if before == nil && w.subresource != "" {
			return nil, w.notFound()
		}
		tried, wasTried := s.dryRuns[request]
		delete(s.dryRuns, request)
		if wasTried && tried.before == before && bytes.Equal(tried.body, body) {
			return tried.merged, nil
		}
		merged, err = w.merge(current, body)
		if err == nil && w.dryRun {
			s.dryRuns[request] = dryRun{before: before, body: body, merged: merged.DeepCopyObject().(client.Object)}
		}
		return merged, err
	})
}

func (w write) merge(current client.Object, body []byte) (client.Object, error) {
	manifest := &unstructured.Unstructured{}
	text, err := yaml.ToJSON(body)
	if err == nil {
		err = utiljson.Unmarshal(text, &manifest.Object)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	merged, err := w.resource.managers[w.subresource].Apply(current.DeepCopyObject(), manifest, w.manager, w.force)
	if err != nil {
		return nil, err
	}
	return merged.(client.Object), nil
}

func (s *store) patch(w write, patchType types.PatchType, body []byte) (result, error) {
	if patchType == types.ApplyYAMLPatchType {
		return s.apply(w, body)
	}
	return s.modify(w, func(before *stored, current client.Object) (client.Object, error) {
		if before == nil {
			return nil, w.notFound()
		}
		text, err := patched(before.json, patchType, body)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		next, err := w.resource.decode(text)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		return w.tracked(current, next), nil
	})
}

func patched(object []byte, patchType types.PatchType, body []byte) ([]byte, error) {
	switch patchType {
	case types.MergePatchType:
		return jsonpatch.MergePatch(object, body)
	case types.JSONPatchType:
		operations, err := jsonpatch.DecodePatch(body)
		if err != nil {
			return nil, err
		}
		return operations.Apply(object)
	default:
		return nil, fmt.Errorf("a fake member takes no patch of type %s", patchType)
	}
}

// modify stores what change makes of an object. Where there is none, before is nil and current is empty.
func (s *store) modify(w write, change func(before *stored, current client.Object) (client.Object, error)) (result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, current, err := s.load(w.target)
	if err != nil {
		return result{}, err
	}
	next, err := change(before, current)
	if err != nil {
		return result{}, err
	}
	if next.GetName() != w.Name || w.Name == "" {
		return result{}, apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", next.GetName(), w.Name))
	}
	defaultReplicas(next)
	next.SetNamespace(w.Namespace)
	next.GetObjectKind().SetGroupVersionKind(w.resource.kind)
	if before == nil {
		err = s.prepareCreate(w, next)
	} else {
		err = prepareUpdate(w, current, next)
	}
	switch {
	case err != nil:
		return result{}, err
	case before != nil && isUnchanged(current, next):
		return result{stored: before}, nil
	}
	if isFinalized := next.GetDeletionTimestamp() != nil && len(next.GetFinalizers()) == 0; isFinalized {
		return s.finalize(w, next)
	}
	after, err := s.finish(w, next, false)
	return result{stored: after, created: before == nil}, err
}

// finalize removes an object whose last finalizer has gone. The answer has the resource version from before.
func (s *store) finalize(w write, object client.Object) (result, error) {
	answer, err := encode(object)
	if err == nil {
		_, err = s.finish(w, object, true)
	}
	return result{stored: answer}, err
}

func (s *store) load(t target) (before *stored, current client.Object, err error) {
	var text []byte
	before = s.table(t.resource.GroupVersionResource).objects[t.NamespacedName]
	if before != nil {
		text = before.json
	}
	current, err = t.resource.decode(text)
	return before, current, err
}

func (s *store) finish(w write, object client.Object, deleted bool) (*stored, error) {
	if w.dryRun {
		return encode(object)
	}
	return s.commit(w.resource, object, deleted)
}

// prepareCreate ignores the resource version, as a real server does when an apply creates an object.
func (s *store) prepareCreate(w write, object client.Object) error {
	if w.resource.namespaced && s.table(namespacesResource).objects[types.NamespacedName{Name: w.Namespace}] == nil {
		return apierrors.NewNotFound(namespacesResource.GroupResource(), w.Namespace)
	}
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	if w.resource.hasStatus {
		partOf(object, "Status").SetZero()
	}
	if w.resource.hasGeneration() {
		object.SetGeneration(1)
	}
	return nil
}

func prepareUpdate(w write, current, next client.Object) error {
	if version := next.GetResourceVersion(); version != "" && version != current.GetResourceVersion() {
		return apierrors.NewConflict(w.resource.GroupResource(), w.Name, errModified)
	}
	next.SetUID(current.GetUID())
	next.SetResourceVersion(current.GetResourceVersion())
	next.SetGeneration(current.GetGeneration())
	next.SetCreationTimestamp(current.GetCreationTimestamp())
	next.SetDeletionTimestamp(current.GetDeletionTimestamp())
	next.SetDeletionGracePeriodSeconds(current.GetDeletionGracePeriodSeconds())
	switch {
	case w.subresource == statusSubresource:
		partOf(next, "Spec").Set(partOf(current, "Spec"))
	case w.resource.hasStatus:
		partOf(next, "Status").Set(partOf(current, "Status"))
	}
	if w.resource.hasGeneration() && !equality.Semantic.DeepEqual(partOf(current, "Spec").Interface(), partOf(next, "Spec").Interface()) {
		next.SetGeneration(current.GetGeneration() + 1)
	}
	return nil
}

// hasGeneration is true for the workloads, whose health depends on it. A real server counts for a few more kinds.
func (r *resource) hasGeneration() bool {
	return r.hasStatus && (r.Group == "apps" || r.Group == "batch")
}

// partOf returns the spec or the status of an object of any kind.
func partOf(object client.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

// isUnchanged leaves aside the times in managed fields, which alone are no reason for a new version.
func isUnchanged(current, next client.Object) bool {
	if current.GetGeneration() != next.GetGeneration() || !maps.Equal(current.GetLabels(), next.GetLabels()) {
		return false // as most writes, which then cost no copy
	}
	withoutTimes := func(object client.Object) client.Object {
		object = object.DeepCopyObject().(client.Object)
		entries := object.GetManagedFields()
		for i := range entries {
			entries[i].Time = nil
		}
		return object
	}
	return equality.Semantic.DeepEqual(withoutTimes(current), withoutTimes(next))
}

// remove returns the object if finalizers keep it, and otherwise nil.
func (s *store) remove(w write, preconditions *metav1.Preconditions) (*stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, object, err := s.load(w.target)
	switch {
	case err != nil:
		return nil, err
	case before == nil:
		return nil, w.notFound()
	case preconditions != nil && !meets(object, *preconditions):
		return nil, apierrors.NewConflict(w.resource.GroupResource(), w.Name, errors.New("it does not meet the preconditions"))
	case len(object.GetFinalizers()) == 0:
		_, err := s.finish(w, object, true)
		return nil, err
	case object.GetDeletionTimestamp() != nil:
		return before, nil
	}
	object.SetDeletionTimestamp(new(metav1.Now()))
	object.SetDeletionGracePeriodSeconds(new(int64))
	if w.resource.hasGeneration() {
		object.SetGeneration(object.GetGeneration() + 1)
	}
	return s.finish(w, object, false)
}

func meets(object client.Object, p metav1.Preconditions) bool {
	hasUID := p.UID == nil || *p.UID == object.GetUID()
	return hasUID && (p.ResourceVersion == nil || *p.ResourceVersion == object.GetResourceVersion())
}
