package chaos_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/store/codec"
)

const (
	kindApplication = "Application"
	kindRevision    = "ApplicationRevision"
	kindTracker     = "ResourceTracker"
	kindDeployment  = "Deployment"
	kindService     = "Service"
	kindSecret      = "Secret"
)

// world is what the namespace held after one write.
type world struct {
	objects map[string]*record
	// byHand has the objects that the test itself deletes.
	byHand sets.Set[types.UID]
	// writes counts those that have been checked.
	writes int
	// alsoCheck, if set, is a test's own invariant. It is asked after each write of a delivered object.
	alsoCheck func(object *record) error
}

// record is an object with what the invariants need of it.
type record struct {
	*unstructured.Unstructured
	text []byte
	// born is the version at which it was made, and edited that at which it got its generation.
	born, edited uint64
	app          *v1beta1.Application
	entries      []v1beta1.ManagedResource
}

func newWorld() world { return world{objects: map[string]*record{}, byHand: sets.New[types.UID]()} }

func keyOf(object *unstructured.Unstructured) string {
	return object.GetKind() + "/" + object.GetName()
}

func (r *record) owner() string { return r.GetLabels()[oam.LabelAppName] }

// delivered is false for Mizzen's own records, and for the objects of others.
func (r *record) delivered() bool {
	return r.owner() != "" && len(r.GetOwnerReferences()) == 0 && !strings.HasPrefix(r.GetAPIVersion(), v1beta1.GroupVersion.Group)
}

// take makes the change, and says which invariant that breaks.
func (w *world) take(c change) (err error) {
	w.writes++
	key := keyOf(c.object)
	before := w.objects[key]
	if c.deleted {
		delete(w.objects, key)
		if before != nil && !w.byHand.Has(before.GetUID()) {
			err = w.checkDeletion(before)
		}
	} else {
		w.objects[key], err = newRecord(c, before)
		if err == nil {
			err = w.checkWrite(before, w.objects[key])
		}
	}
	if err != nil {
		return err
	}
	return w.checkTracked()
}

func newRecord(c change, before *record) (r *record, err error) {
	r = &record{Unstructured: c.object, born: c.version, edited: c.version}
	if before != nil {
		r.born = before.born
		if before.GetGeneration() == r.GetGeneration() {
			r.edited = before.edited
		}
	}
	r.SetManagedFields(nil)
	switch r.GetKind() {
	case kindApplication:
		r.app = as[v1beta1.Application](c.object)
	case kindTracker:
		spec := as[v1beta1.ResourceTracker](c.object).Spec
		r.entries = spec.ManagedResources
		if spec.Compression.Type != v1beta1.CodecNone {
			r.entries, err = codec.Decode[[]v1beta1.ManagedResource](spec.Compression, 1<<30)
			if err != nil {
				return nil, err
			}
		}
	}
	r.text, err = json.Marshal([]any{r.Object, r.entries})
	return r, err
}

// checkTracked is invariant 1.
func (w *world) checkTracked() error {
	tracked := sets.New[string]()
	for _, tracker := range w.objects {
		for _, entry := range tracker.entries {
			tracked.Insert(tracker.owner() + "/" + entry.Kind + "/" + entry.Name)
		}
	}
	for key, object := range w.objects {
		if object.delivered() && !tracked.Has(object.owner()+"/"+key) {
			return fmt.Errorf("%s exists, and no tracker of %s lists it", key, object.owner())
		}
	}
	return nil
}

// checkDeletion is invariant 2.
func (w *world) checkDeletion(object *record) error {
	if !object.delivered() {
		if object.GetLabels()[labelStranger] != "" {
			return errors.New("it was no Application's")
		}
		return nil
	}
	users := []string{object.owner()}
	for sharer := range strings.SplitSeq(object.GetAnnotations()[oam.AnnotationSharedBy], ",") {
		if _, name, found := strings.Cut(sharer, "/"); found {
			users = append(users, name)
		}
	}
	for _, name := range users {
		switch user := w.objects[kindApplication+"/"+name]; {
		case user == nil:
			return fmt.Errorf("there is no Application %s to say so", name)
		case user.GetDeletionTimestamp() != nil:
		case isRejected(user.app.Spec), repair.HoldsRuns(user.app):
			if object.born < user.edited {
				return fmt.Errorf("a failed run of %s had not made it", name)
			}
		case wants(user.app.Spec, object):
			return fmt.Errorf("%s still wants it", name)
		default:
			if err := w.fulfils(user.app.Spec); err != nil {
				return fmt.Errorf("the run of %s had not finished: %w", name, err)
			}
		}
	}
	return nil
}

func wants(spec v1beta1.ApplicationSpec, object *record) bool {
	return slices.ContainsFunc(spec.Components, func(c v1beta1.Component) bool {
		return c.Name == object.GetName() && (object.GetKind() != kindService || bytes.Contains(c.Properties.Raw, []byte(`"expose":true`)))
	})
}

// checkWrite is invariants 4 and 7.
func (w *world) checkWrite(before, object *record) error {
	if object.GetKind() != kindSecret && hasSecret(object.text) {
		return fmt.Errorf("it holds the value of a Secret: %s", object.text)
	}
	if w.alsoCheck != nil && object.delivered() {
		if err := w.alsoCheck(object); err != nil {
			return err
		}
	}
	// A claim that stood before this write was checked when it was made.
	if claimsReady(object) && (before == nil || !claimsReady(before)) {
		if err := w.fulfils(object.app.Spec); err != nil {
			return fmt.Errorf("status says Ready, but %w", err)
		}
	}
	return nil
}

// hasSecret finds a vault's value as it is rendered, and as the server stores it.
func hasSecret(text []byte) bool {
	encoded := base64.StdEncoding.EncodeToString([]byte(secretValue[:len(secretValue)/3*3]))
	return bytes.Contains(text, []byte(secretValue)) || bytes.Contains(text, []byte(encoded))
}

func claimsReady(r *record) bool {
	return r.app != nil && r.app.Status.ObservedGeneration == r.app.Generation &&
		r.app.Status.Conditions.Get(v1beta1.ConditionReady).Status == corev1.ConditionTrue
}

// fulfils returns nil if the main object of each component is there, up to date and healthy.
func (w *world) fulfils(spec v1beta1.ApplicationSpec) error {
	kinds := map[string]string{"webservice": kindDeployment, "k8s-objects": "ConfigMap", "latch": "ConfigMap", "vault": kindSecret, "spread": kindDeployment}
	for _, c := range onEachMember(spec.Components) {
		key := kinds[c.Type] + "/" + c.Name
		object, wanted := w.objects[key], markPattern.Find(c.Properties.Raw)
		if object == nil || wanted == nil || !bytes.Contains(object.text, wanted) {
			return fmt.Errorf("there is no %s with %s", key, wanted)
		}
		if object.GetKind() == kindDeployment && as[appsv1.Deployment](object.Unstructured).Status.ObservedGeneration != object.GetGeneration() {
			return fmt.Errorf("%s is not rolled out", key)
		}
	}
	return nil
}
