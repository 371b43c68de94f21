package helm

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

var sources = holding(map[string]any{
	"ConfigMap shop/base": corev1.ConfigMap{
		Data:       map[string]string{"values.yaml": "b: {x: 1, z: [1, 2]}\na: <text>", "empty": "# nothing", "list": "[1]"},
		BinaryData: map[string][]byte{"binary": {0xff}},
	},
	"Secret shop/private": secretOf(corev1.SecretTypeOpaque, "values.yaml", "b: {x: null, z: [3]}", "broken", "a: *sesame"),
})

func TestValues(t *testing.T) {
	for params, want := range map[string]string{
		`valuesFrom: [{kind: ConfigMap, name: base}, {kind: Secret, name: private}]`:                          `"b":{"x":null,"z":[3]}} from a Secret`,
		`{valuesFrom: [{kind: ConfigMap, name: base}], values: {a: 9007199254740993, b: {x: 1.5}}}`:           `{"a":9007199254740993,"b":{"x":1.5,"z":[1,2]}}.`,
		`valuesFrom: [{kind: ConfigMap, name: base, key: empty}, {kind: Secret, name: none, optional: true}]`: `{}.`,
		`valuesFrom: [{kind: ConfigMap, name: base, key: none}]`:                                              `ConfigMap shop/base has no key "none"`,
		`valuesFrom: [{kind: ConfigMap, name: base, key: binary, optional: true}]`:                            `binaryData`,
		`valuesFrom: [{kind: ConfigMap, name: base, key: list}]`:                                              `not a YAML mapping`,
		`valuesFrom: [{kind: Secret, name: private, key: broken, optional: true}]`:                            `not a YAML mapping`,
		`{release: {namespace: other}, valuesFrom: [{kind: Secret, name: private}]}`:                          `Secret other/private does not exist`,
		`{release: {namespace: other}, valuesFrom: [{kind: Secret, name: private, namespace: shop}]}`:         `from a Secret`,
		`{release: {namespace: a}, context: {appNamespace: b}, valuesFrom: [{kind: Secret, namespace: b}]}`:   `is neither in`,
	} {
		values, fromSecret, err := requestOf(t, params).values(t.Context(), sources)
		got := string(values) + map[bool]string{true: " from a Secret", false: "."}[fromSecret]
		if err != nil {
			got = err.Error()
		}
		requireText(t, got, want)
	}
}

// With another digest than vela-core's, changing controllers would start a run of every such Application.
func TestTheKeyOfARunIsVelaCores(t *testing.T) {
	properties := &runtime.RawExtension{Raw: []byte(`{"valuesFrom": [{"kind": "Secret", "name": "private"}, {"kind": "ConfigMap", "name": "base"},
		{"kind": "ConfigMap", "name": "base", "key": "empty"}, {"kind": "Secret", "name": "none", "optional": true}]}`)}
	for componentType, want := range map[string]string{"helmchart": "-vf-8dfc86b83b20d0d173d2d152df405274", "webservice": ""} {
		got, err := KeySuffix(t.Context(), sources, "shop", []v1beta1.Component{{Type: componentType, Properties: properties}})
		testenv.Must(t, err)
		if got != want {
			t.Errorf("%s: got %q, want %q", componentType, got, want)
		}
	}
}
