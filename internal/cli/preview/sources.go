package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/manifests"
)

// Sources holds the Secrets and ConfigMaps among the files, which charts may take their values and credentials from.
type Sources map[live.Key]*source

type source struct {
	doc  *manifests.Document
	used atomic.Bool
}

// IsSource reports whether a document is a Secret or a ConfigMap.
func IsSource(doc *manifests.Document) bool {
	return doc.APIVersion == "v1" && (doc.Kind == "Secret" || doc.Kind == "ConfigMap")
}

// Add takes a document, which is in that namespace unless it names one. As under kubectl apply, the last of a name counts.
func (s Sources) Add(doc *manifests.Document, namespace string) {
	key := live.RefOf(&unstructured.Unstructured{Object: doc.Object}).Key
	key.Namespace = cmp.Or(key.Namespace, namespace)
	s[key] = &source{doc: doc}
}

// Read returns an object as the API server would have stored it, or nil.
func (s Sources) Read(_ context.Context, ref live.Ref) (*live.Object, error) {
	found := s[ref.Key]
	if found == nil {
		return nil, nil
	}
	found.used.Store(true)
	if !ref.IsSecret() {
		return live.Compact(&unstructured.Unstructured{Object: found.doc.Object})
	}
	var secret corev1.Secret
	if runtime.DefaultUnstructuredConverter.FromUnstructured(found.doc.Object, &secret) != nil { // the error may quote a value
		return nil, fmt.Errorf("%s is not valid: its data must be base64, and its stringData text", found.doc.At(""))
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, text := range secret.StringData {
		data[key] = []byte(text)
	}
	secret.Type, secret.Data, secret.StringData = cmp.Or(secret.Type, corev1.SecretTypeOpaque), data, nil
	encoded, err := json.Marshal(secret)
	return &live.Object{JSON: encoded}, err
}

// NoteUnused names the objects that no chart has asked for.
func (s Sources) NoteUnused(r *report.Report) {
	for _, given := range s {
		if !given.used.Load() {
			r.Addf(report.Note, given.doc.At(""), "the %s (v1) is skipped; it is not an Application of core.oam.dev, nor a definition", given.doc.Kind)
		}
	}
}
