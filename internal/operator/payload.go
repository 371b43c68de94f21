package operator

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

const maxUnpackedBytes = 64 << 20

// Payload is what is saved of one object. Its JSON is a stored format.
type Payload struct {
	// State and Resources are the values at the two paths.
	State     any `json:"state,omitempty"`
	Resources any `json:"resources,omitempty"`
	// Objects are copies of the referenced ones.
	Objects []*unstructured.Unstructured `json:"objects,omitempty"`
}

// IsEmpty reports whether there is nothing to save.
func (p Payload) IsEmpty() bool { return p.State == nil && p.Resources == nil && len(p.Objects) == 0 }

func (p Payload) text() []byte {
	text, _ := json.Marshal(p) // all of it has come from JSON
	return text
}

func (p Payload) pack() []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(p.text()) // a buffer takes all
	_ = writer.Close()
	return packed.Bytes()
}

func unpack(packed []byte) (p Payload, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	var text []byte
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(reader, maxUnpackedBytes))
	}
	if err == nil {
		err = kjson.Unmarshal(text, &p)
	}
	if err == nil && slices.ContainsFunc(p.Objects, func(o *unstructured.Unstructured) bool { return o == nil || !isSaved(o.GetAPIVersion(), o.GetKind()) }) {
		err = errors.New("it has other objects than Secrets and ConfigMaps")
	}
	if err != nil {
		return p, fmt.Errorf("unpacking a saved state: %w", err)
	}
	return p, nil
}

// Fields returns the part of a payload that is in the object itself.
func Fields(object *unstructured.Unstructured, spec *extensions.StateSpec) Payload {
	filled := func(path string) any {
		value := valueAt(object, path)
		if text, _ := json.Marshal(value); slices.Contains([]string{`""`, "[]", "{}"}, string(text)) {
			return nil
		}
		return value
	}
	return Payload{State: filled(spec.Path), Resources: filled(spec.ResourcesPath)}
}

// IsMigrating reports whether an object's operator has been asked to hand it over, or to restore it.
func IsMigrating(object *unstructured.Unstructured, spec *extensions.StateSpec) bool {
	return slices.Contains([]string{operationMigrate, operationWait, operationRestore}, object.GetAnnotations()[spec.Handshake.Annotation()])
}

// Capture reads an object's state, and what it refers to. A referenced object that is missing is taken from earlier, if that has it.
func Capture(ctx context.Context, clusters *objcache.Cluster, ref live.Ref, object *unstructured.Unstructured, spec *extensions.StateSpec, earlier Payload) (Payload, error) {
	payload := Fields(object, spec)
	references, err := referencesOf(object, payload, spec)
	if err != nil {
		return payload, err
	}
	for _, reference := range references {
		found, err := Read(ctx, clusters, sibling(ref, reference.Kind, reference.Name))
		if err != nil {
			return payload, err
		}
		if i := slices.IndexFunc(earlier.Objects, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == reference.Kind && o.GetName() == reference.Name
		}); found == nil && i >= 0 {
			found = earlier.Objects[i]
		} else if found == nil {
			return payload, external.Missing(extensions.ReasonReferenceNotFound, "%s refers to %s %s, which does not exist", ObjectOf(ref.Key), reference.Kind, reference.Name)
		}
		for _, field := range []string{
			"uid", "resourceVersion", "generation", "selfLink", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
			"ownerReferences", "managedFields", "finalizers",
		} {
			unstructured.RemoveNestedField(found.Object, "metadata", field)
		}
		payload.Objects = append(payload.Objects, found)
	}
	return payload, nil
}

func referencesOf(object *unstructured.Unstructured, payload Payload, spec *extensions.StateSpec) (all []extensions.FixedResource, err error) {
	var listed []struct {
		ResourceRef struct{ APIVersion, Kind, Name string }
	}
	if text, _ := json.Marshal(payload.Resources); json.Unmarshal(text, &listed) != nil {
		return nil, external.Invalid(extensions.ReasonInvalidParameters, "%s of %s is no list of references", spec.ResourcesPath, object.GetName())
	}
	for _, item := range listed {
		ref := item.ResourceRef
		if !isSaved(ref.APIVersion, ref.Kind) {
			return nil, external.Invalid(extensions.ReasonNotAllowed, "%s refers to a %q of %q; only Secrets and ConfigMaps are saved", object.GetName(), ref.Kind, ref.APIVersion)
		}
		all = append(all, extensions.FixedResource{Kind: ref.Kind, Name: ref.Name})
	}
	for _, fixed := range spec.Resources {
		all = append(all, extensions.FixedResource{Kind: fixed.Kind, Name: strings.ReplaceAll(fixed.Name, "{name}", object.GetName())})
	}
	slices.SortFunc(all, func(a, b extensions.FixedResource) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(all), nil
}

func isSaved(apiVersion, kind string) bool {
	return apiVersion == "v1" && (kind == "Secret" || kind == "ConfigMap")
}

// sibling names a Secret or ConfigMap in an object's cluster and namespace.
func sibling(ref live.Ref, kind, name string) live.Ref {
	ref.GroupKind, ref.Version, ref.Name = schema.GroupKind{Kind: kind}, "v1", name
	return ref
}

// Read asks the server for a whole object. Nil means that it has none.
func Read(ctx context.Context, clusters *objcache.Cluster, ref live.Ref) (object *unstructured.Unstructured, err error) {
	resource, err := clusters.Resource(ref)
	if err == nil {
		object, err = resource.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil && client.IgnoreNotFound(err) == nil {
			return nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}
