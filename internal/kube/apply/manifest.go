package apply

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/policy"
)

var digestSeed = maphash.MakeSeed()

// Manifest is an object as an Application wants it.
type Manifest struct {
	Ref live.Ref
	// JSON is what a tracker stores.
	JSON json.RawMessage
	Handling
}

// Handling is how a manifest is written.
type Handling struct {
	// Treatment is what the Application's policies say of the object.
	Treatment policy.Treatment
	// Repairing says that the write would undo drift, and is not a run's.
	Repairing bool
	// Sensitive says that it may hold a value from a Secret, which no error is to quote.
	Sensitive bool
	// Stateful says that recreating the object would lose state that its operator has generated.
	Stateful bool
	// HelmRelease is set while the object is delivered as part of that one, as namespace/name.
	HelmRelease string
	// Previous holds the manifests that earlier runs have recorded for the object. What they have and this one has not is removed.
	Previous []json.RawMessage
	// Autoscaled says that an autoscaler for the object is delivered with it, or later in its run.
	Autoscaled bool
	// MergesMaps leaves the keys that others have added to an atomic map, as the controller that made the run did.
	MergesMaps bool
	// CRD, if set, defines the object's kind. Fields that an older version of it has pruned are then written again.
	CRD *live.Object
	// Job says what may be done to a Job, and JobUID which one a Rerun replaces. Without it, a Job is written like any other object.
	Job    *jobs.Action
	JobUID types.UID
	// Tracked is asked only for an unwatchable kind.
	Tracked TrackedSource
}

// With returns the manifest with a handling.
func (m Manifest) With(handling Handling) Manifest {
	m.Handling = handling
	return m
}

func (h Handling) jobIs(actions ...jobs.Action) bool {
	return h.Job != nil && slices.Contains(actions, *h.Job)
}

// NewManifest tidies an object for applying. It takes over its argument.
func NewManifest(object *unstructured.Unstructured) (Manifest, error) {
	tidy(object)
	encoded, err := json.Marshal(object.Object)
	if err != nil {
		return Manifest{}, fmt.Errorf("encoding %s: %w", live.RefOf(object), err)
	}
	return Manifest{Ref: live.DestinationOf(object), JSON: encoded}, nil
}

// Equal reports whether two manifests have the same content.
func (m Manifest) Equal(other Manifest) bool {
	if bytes.Equal(m.JSON, other.JSON) {
		return true
	}
	hash := m.Hash()
	return hash != "" && hash == other.Hash()
}

// Hash names the manifest's content, however its JSON is spelt. It is empty if that cannot be read.
func (m Manifest) Hash() string {
	body, err := m.body()
	if err != nil {
		return ""
	}
	return metadataOf(body, "labels", oam.LabelRenderHash)
}

// digest covers all that decides whether an object matches.
func (m Manifest) digest() uint64 {
	digest := maphash.Bytes(digestSeed, m.JSON)
	if kept := m.kept(); m.Treatment.Shared || len(kept.Paths) > 0 {
		digest ^= maphash.String(digestSeed, fmt.Sprint(m.Treatment.Shared, kept.Paths))
	}
	if m.CRD != nil {
		digest ^= maphash.String(digestSeed, m.CRD.ResourceVersion)
	}
	return digest
}

// body decodes the manifest and labels it with its hash, by which a live object tells which manifest it was last given.
func (m Manifest) body() (*unstructured.Unstructured, error) {
	body := &unstructured.Unstructured{}
	if err := kjson.Unmarshal(m.JSON, &body.Object); err != nil {
		return nil, fmt.Errorf("decoding the manifest: %w", err)
	}
	// What vela-core recorded has not been tidied, and the API server may have reordered it.
	tidy(body)
	body.SetNamespace(m.Ref.Namespace)
	return body, stamp(body)
}

// stamp labels a tidied body with its hash.
func stamp(body *unstructured.Unstructured) error {
	canonical, err := json.Marshal(body.Object)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(canonical)
	return SetLabel(body, oam.LabelRenderHash, hex.EncodeToString(sum[:8]))
}

// tidy removes what only the server may set, which manifests exported from a cluster carry.
func tidy(object *unstructured.Unstructured) {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "labels", oam.LabelRenderHash)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", oam.AnnotationLastApplied)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", oam.AnnotationLastAppliedTime)
	ref := live.RefOf(object)
	if ref.IsSecret() || ref.Group == "" && ref.Kind == "ConfigMap" {
		dropNullData(object.Object)
	}
	if ref.IsSecret() {
		foldStringData(object.Object)
	}
}

// dropNullData reads null as "no such key", as vela-core's merge does. The server would store an empty text.
func dropNullData(object map[string]any) {
	for _, field := range []string{"data", "binaryData"} {
		data, _ := object[field].(map[string]any)
		maps.DeleteFunc(data, func(_ string, value any) bool { return value == nil })
	}
}

// foldStringData moves a Secret's stringData into data. The server does the same, but after
// it has noted who owns what, so a key dropped from stringData would never be removed.
func foldStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	data, _ := secret["data"].(map[string]any)
	for key, value := range plain {
		if text, isText := value.(string); isText || value == nil {
			if data == nil {
				data = map[string]any{}
				secret["data"] = data
			}
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			delete(plain, key)
		}
	}
	if plain != nil && len(plain) == 0 {
		delete(secret, "stringData")
	}
}

// SetLabel sets one label, and leaves the others as they are even if they are not strings.
func SetLabel(object *unstructured.Unstructured, key, value string) error {
	return setMetadata(object, "labels", key, value)
}

// SetAnnotation is SetLabel for an annotation.
func SetAnnotation(object *unstructured.Unstructured, key, value string) error {
	return setMetadata(object, "annotations", key, value)
}

// setMetadata sets one label or annotation. Unlike SetLabels it keeps entries that are not strings, for the server to refuse.
func setMetadata(object *unstructured.Unstructured, section, key, value string) error {
	if entries, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", section); entries == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", section)
	}
	return unstructured.SetNestedField(object.Object, value, "metadata", section, key)
}

func metadataOf(object *unstructured.Unstructured, section, key string) string {
	value, _, _ := unstructured.NestedString(object.Object, "metadata", section, key)
	return value
}

// WithJSON returns the manifest with content from a store that others can edit. The content must describe the same object.
func (m Manifest) WithJSON(content []byte) (Manifest, error) {
	object := &unstructured.Unstructured{}
	if kjson.Unmarshal(content, &object.Object) != nil || live.RefOf(object).GVK() != m.Ref.GVK() || live.RefOf(object).NamespacedName != m.Ref.NamespacedName {
		return m, fmt.Errorf("the stored manifest of %s describes another object", m.Ref)
	}
	m.JSON = content
	return m, nil
}
