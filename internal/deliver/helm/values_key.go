package helm

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// KeyedSuffix returns the form in which a new run stores what KeySuffix has returned. Status shows it, and against vela-core's
// digest anyone could test guesses at a Secret's values. The digest of ConfigMaps alone stays vela-core's. A suffix that is empty,
// or keyed already, is returned as it is.
func KeyedSuffix(ctx context.Context, key *encryption.Key, app *v1beta1.Application, suffix string) (string, error) {
	if suffix == "" || SuffixKeyID(suffix) != "" || !TakesSecretValues(app) {
		return suffix, nil
	}
	hash, err := key.Hash(ctx, "valuesFrom", app.Namespace, app.Name, suffix)
	return KeySeparator + hash, err
}

// SuffixKeyID tells with which key the suffix of a run's key was made. It is empty if that is not keyed.
func SuffixKeyID(suffix string) string {
	if hash, found := strings.CutPrefix(suffix, KeySeparator); found {
		return encryption.KeyID(hash)
	}
	return ""
}

// TakesSecretValues reports whether a chart of an Application has a Secret in its valuesFrom.
func TakesSecretValues(app *v1beta1.Application) bool {
	return slices.ContainsFunc(app.Spec.Components, takesSecretValues)
}

func takesSecretValues(component v1beta1.Component) bool {
	var params Params
	kind, _, _ := strings.Cut(component.Type, "@")
	return kind == componentType && component.Properties != nil && json.Unmarshal(component.Properties.Raw, &params) == nil &&
		slices.ContainsFunc(params.ValuesFrom, func(source ValuesSource) bool { return source.Kind == kindSecret })
}
