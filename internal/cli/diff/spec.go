package diff

import (
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/plan/revision"
)

// OfSpecs returns a unified diff of the specs of two revisions. The values of a Secret that a spec spells out are withheld.
func OfSpecs(before, after *revision.Revision) (string, error) {
	var sides [2][]byte
	for i, r := range []*revision.Revision{before, after} {
		spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&r.Snapshot.Application.Spec)
		if err == nil {
			withholdSecrets(spec)
			sides[i], err = yaml.Marshal(spec)
		}
		if err != nil {
			return "", err
		}
	}
	return unified(before.Ref.Name, sides[0], after.Ref.Name, sides[1]), nil
}

// withholdSecrets changes a user's value in place.
func withholdSecrets(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withholdSecrets(item)
		}
	case map[string]any:
		if value["kind"] == "Secret" {
			maskFields(nil, value, "data", "stringData")
		}
		for _, field := range value {
			withholdSecrets(field)
		}
	}
}
