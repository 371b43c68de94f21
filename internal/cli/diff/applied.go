package diff

import (
	"encoding/json"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Applied returns an Application as the cluster would have it after a file is applied over it. As with kubectl,
// labels and annotations that others have set stay, and those that the file used to have go.
func Applied(file, existing *v1beta1.Application) *v1beta1.Application {
	if existing == nil {
		return &v1beta1.Application{Spec: file.Spec, ObjectMeta: metav1.ObjectMeta{
			Name: file.Name, Namespace: file.Namespace, Labels: file.Labels, Annotations: file.Annotations,
		}}
	}
	app, earlier := existing.DeepCopy(), lastApplied(existing)
	if !revision.SameSpec(&app.Spec, &file.Spec) {
		app.Generation++
	}
	app.Spec = file.Spec
	app.Labels = overlaid(app.Labels, earlier.Labels, file.Labels)
	app.Annotations = overlaid(app.Annotations, earlier.Annotations, file.Annotations)
	return app
}

// lastApplied returns the keys that the last apply gave, whether it was made on the client or on the server.
func lastApplied(app *v1beta1.Application) metav1.ObjectMeta {
	earlier := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{}, Annotations: map[string]string{}}}
	_ = json.Unmarshal([]byte(app.Annotations[corev1.LastAppliedConfigAnnotation]), &earlier) // without one, nothing goes
	for _, entry := range app.ManagedFields {
		var owned struct {
			Spec     json.RawMessage `json:"f:spec"`
			Metadata struct {
				Labels      map[string]json.RawMessage `json:"f:labels"`
				Annotations map[string]json.RawMessage `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil ||
			json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil || owned.Spec == nil {
			continue
		}
		for field := range owned.Metadata.Labels {
			metav1.SetMetaDataLabel(&earlier.ObjectMeta, strings.TrimPrefix(field, "f:"), "")
		}
		for field := range owned.Metadata.Annotations {
			metav1.SetMetaDataAnnotation(&earlier.ObjectMeta, strings.TrimPrefix(field, "f:"), "")
		}
	}
	return earlier.ObjectMeta
}

func overlaid(present, earlier, given map[string]string) map[string]string {
	result := map[string]string{}
	for key, value := range present {
		if _, wasGiven := earlier[key]; !wasGiven {
			result[key] = value
		}
	}
	maps.Copy(result, given)
	return result
}
