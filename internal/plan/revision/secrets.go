package revision

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// withheldPrefix and a keyed hash are the data of a Secret's placeholder. That is no valid data, so a controller which takes
// the placeholder for the Secret is refused, and cannot empty the delivered one.
const withheldPrefix = "withheld:"

// Secrets holds the manifests of copied Secrets, by the hashes in their placeholders.
type Secrets map[string]json.RawMessage

// Split is a snapshot, with the Secrets that ref-objects copies set apart.
type Split struct {
	// Snapshot has a placeholder for each, and is what a new revision stores.
	Snapshot *v1beta1.Snapshot
	Secrets  Secrets
	// Whole has the Secrets inside, as revisions of vela-core and of earlier releases do.
	Whole *v1beta1.Snapshot
}

// SplitSecrets leaves its argument as it is. keyedHash must be one against which the readers of revisions cannot test guesses.
func SplitSecrets(whole *v1beta1.Snapshot, keyedHash func(content string) (string, error)) (Split, error) {
	split := Split{Snapshot: new(*whole), Secrets: Secrets{}, Whole: whole}
	split.Snapshot.ReferredObjects = slices.Clone(whole.ReferredObjects)
	for i, referred := range whole.ReferredObjects {
		if !isSecret(referred.Raw) {
			continue
		}
		secret := &unstructured.Unstructured{}
		if secret.UnmarshalJSON(referred.Raw) != nil {
			return split, fmt.Errorf("referredObjects[%d] is not an object", i) // the error would quote it
		}
		annotations := secret.GetAnnotations()
		hash, err := keyedHash(fmt.Sprintf("%q %q %s", annotations[AnnotationURL], annotations[annotationCluster], unstamped(secret.DeepCopy())))
		if err != nil {
			return split, err
		}
		raw, err := json.Marshal(placeholderOf(secret, hash).Object)
		if err != nil {
			return split, err
		}
		split.Snapshot.ReferredObjects[i].RawExtension, split.Secrets[hash] = runtime.RawExtension{Raw: raw}, referred.Raw
	}
	return split, nil
}

// Matches reports whether a revision has this content, in either form.
func (s Split) Matches(r *Revision) bool {
	return r.Equals(s.Snapshot) || len(s.Secrets) > 0 && r.Equals(s.Whole)
}

// placeholderOf keeps what selectors go by. Other annotations can repeat the values, as that of kubectl apply does, and the
// render hash is an unkeyed hash of them.
func placeholderOf(secret *unstructured.Unstructured, hash string) *unstructured.Unstructured {
	placeholder := &unstructured.Unstructured{Object: map[string]any{"data": withheldPrefix + hash}}
	placeholder.SetGroupVersionKind(secret.GroupVersionKind())
	placeholder.SetNamespace(secret.GetNamespace())
	placeholder.SetName(secret.GetName())
	placeholder.SetLabels(without(secret.GetLabels(), func(key string) bool { return key == oam.LabelRenderHash }))
	placeholder.SetAnnotations(without(secret.GetAnnotations(), func(key string) bool {
		return key != AnnotationURL && key != annotationResource && key != annotationCluster
	}))
	return placeholder
}

func isSecret(manifest []byte) bool {
	return gjson.GetBytes(manifest, "apiVersion").Str == "v1" && gjson.GetBytes(manifest, "kind").Str == "Secret"
}

// withheldHash is empty unless the manifest is a placeholder.
func withheldHash(manifest []byte) string {
	if !isSecret(manifest) {
		return ""
	}
	if hash, found := strings.CutPrefix(gjson.GetBytes(manifest, "data").Str, withheldPrefix); found {
		return hash
	}
	return ""
}

// WithheldSecrets returns the hashes in a snapshot's placeholders.
func WithheldSecrets(snapshot *v1beta1.Snapshot) (hashes []string) {
	for _, referred := range snapshot.ReferredObjects {
		if hash := withheldHash(referred.Raw); hash != "" {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// HoldsSecrets reports whether a snapshot has a Secret itself, and no placeholder for it.
func HoldsSecrets(snapshot *v1beta1.Snapshot) bool {
	return slices.ContainsFunc(snapshot.ReferredObjects, func(referred v1beta1.ReferredObject) bool {
		return isSecret(referred.Raw) && withheldHash(referred.Raw) == ""
	})
}

// HasPlaceholders reports whether ReferredBy has given a component the placeholder of a Secret.
func HasPlaceholders(component v1beta1.Component) bool {
	return RefersToObjects(component) && component.Properties != nil &&
		slices.ContainsFunc(gjson.GetBytes(component.Properties.Raw, "objects").Array(), func(object gjson.Result) bool {
			return withheldHash([]byte(object.Raw)) != ""
		})
}

// FillSecrets replaces a component's placeholders with the manifests that load returns. A step or an override can write any
// properties, so only the snapshot's own placeholders are filled.
func FillSecrets(snapshot *v1beta1.Snapshot, component v1beta1.Component, load func(hash string) (json.RawMessage, error)) (v1beta1.Component, error) {
	if !HasPlaceholders(component) {
		return component, nil
	}
	var properties struct {
		Objects []json.RawMessage `json:"objects"`
	}
	if err := json.Unmarshal(component.Properties.Raw, &properties); err != nil {
		return component, fmt.Errorf("component %q: properties: %w", component.Name, err)
	}
	own := WithheldSecrets(snapshot)
	for i, placeholder := range properties.Objects {
		hash := withheldHash(placeholder)
		if hash == "" {
			continue
		}
		err := errors.New("the revision has no such copy")
		if slices.Contains(own, hash) {
			properties.Objects[i], err = filled(hash, load)
		}
		if err != nil {
			return component, fmt.Errorf("component %q: Secret %s: %w", component.Name, gjson.GetBytes(placeholder, "metadata.name").Str, err)
		}
	}
	raw, err := json.Marshal(properties)
	component.Properties = &runtime.RawExtension{Raw: raw}
	return component, err
}

func filled(hash string, load func(hash string) (json.RawMessage, error)) (json.RawMessage, error) {
	manifest, err := load(hash)
	if err != nil {
		return nil, err
	}
	secret := &unstructured.Unstructured{}
	if secret.UnmarshalJSON(manifest) != nil {
		return nil, errors.New("its copy is not an object")
	}
	prepareForDelivery(secret)
	return json.Marshal(secret.Object)
}
