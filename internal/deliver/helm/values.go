package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	componentType    = "helmchart"
	defaultValuesKey = "values.yaml"
	kindSecret       = "Secret"
	kindConfigMap    = "ConfigMap"
	// KeySeparator stands between the revision and the digest of the values in a run's key.
	KeySeparator = "-vf-"
)

// ValuesSource is one entry of valuesFrom.
type ValuesSource struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Key       string `json:"key"`
	Optional  bool   `json:"optional"`
}

// Reader returns an object, or nil if the server has none.
type Reader func(context.Context, live.Ref) (*live.Object, error)

// scope is the two namespaces in which a Helm release may read values and credentials.
type scope struct{ release, app string }

func (s scope) ref(kind, namespace, name string) (live.Ref, error) {
	ref := coreRef(kind, cmp.Or(namespace, s.release), name)
	if ref.Namespace != s.release && ref.Namespace != s.app {
		return ref, fmt.Errorf("%s is neither in the release's namespace nor in the Application's", ref)
	}
	return ref, nil
}

func coreRef(kind, namespace, name string) live.Ref {
	return live.Ref{Version: "v1", Key: live.Key{
		GroupKind: schema.GroupKind{Kind: kind}, NamespacedName: types.NamespacedName{Namespace: namespace, Name: name},
	}}
}

// document is the values of one source.
type document struct {
	ref live.Ref
	key string
	// json is an object, or nil where an optional source is missing.
	json json.RawMessage
}

func (s ValuesSource) load(ctx context.Context, read Reader, in scope) (d document, err error) {
	if s.Kind != kindSecret && s.Kind != kindConfigMap {
		return d, fmt.Errorf("the kind %q is neither Secret nor ConfigMap", s.Kind)
	}
	d.ref, err = in.ref(s.Kind, s.Namespace, s.Name)
	if err != nil {
		return d, err
	}
	d.key = cmp.Or(s.Key, defaultValuesKey)
	object, err := read(ctx, d.ref)
	if err != nil {
		return d, fmt.Errorf("reading %s: %w", d.ref, err)
	}
	var content struct{ Data, BinaryData map[string]string }
	if object != nil {
		if err := json.Unmarshal(object.JSON, &content); err != nil {
			return d, err
		}
	}
	text, found := content.Data[d.key]
	switch _, binary := content.BinaryData[d.key]; {
	case binary:
		return d, fmt.Errorf("%s has %q in binaryData, and values must be text", d.ref, d.key)
	case !found && s.Optional:
		return d, nil
	case object == nil:
		return d, fmt.Errorf("%s does not exist", d.ref)
	case !found:
		return d, fmt.Errorf("%s has no key %q", d.ref, d.key)
	}
	data := []byte(text)
	if s.Kind == kindSecret {
		data, err = base64.StdEncoding.DecodeString(text)
		if err != nil {
			return d, err
		}
	}
	d.json, err = yaml.YAMLToJSON(data)
	if string(d.json) == "null" {
		d.json = json.RawMessage("{}")
	}
	if err != nil && s.Kind == kindConfigMap { // the parser quotes its input
		return d, fmt.Errorf("the key %q of %s is not YAML: %w", d.key, d.ref, err)
	}
	if err != nil || d.json[0] != '{' {
		return d, fmt.Errorf("the key %q of %s is not a YAML mapping", d.key, d.ref)
	}
	return d, nil
}

// values merges the sources in their order, and the inline values over them all.
func (r request) values(ctx context.Context, read Reader) (merged json.RawMessage, fromSecret bool, err error) {
	var layers []json.RawMessage
	for i, source := range r.ValuesFrom {
		d, err := source.load(ctx, read, r.scope())
		if err != nil {
			return nil, false, fmt.Errorf("valuesFrom[%d]: %w", i, err)
		}
		layers, fromSecret = append(layers, d.json), fromSecret || d.json != nil && source.Kind == kindSecret
	}
	all := map[string]any{}
	for _, layer := range append(layers, r.Values) {
		values, err := decodeValues(layer)
		if err != nil {
			return nil, false, fmt.Errorf("values: %w", err)
		}
		all = loader.MergeMaps(all, values)
	}
	merged, err = json.Marshal(all)
	return merged, fromSecret, err
}

// decodeValues gives numbers as charts expect them, as float64, unless that would round an integer.
func decodeValues(data json.RawMessage) (map[string]any, error) {
	var values map[string]any
	if len(data) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&values); err != nil {
			return nil, err
		}
	}
	if values == nil {
		return map[string]any{}, nil
	}
	convertNumbers(values)
	return values, nil
}

func convertNumbers(value any) any {
	const largestExact = 1 << 53
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			value[key] = convertNumbers(child)
		}
	case []any:
		for i, child := range value {
			value[i] = convertNumbers(child)
		}
	case json.Number:
		if whole, err := value.Int64(); err == nil && (whole > largestExact || whole < -largestExact) {
			return whole
		} else if float, floatErr := value.Float64(); floatErr == nil && (err == nil || strings.ContainsAny(value.String(), ".eE")) {
			return float
		}
	}
	return value
}

// KeySuffix returns what the data behind the components' valuesFrom adds to the key of a run. It is empty if there is none.
// The digest is the one that vela-core stores, so that changing controllers starts no run.
func KeySuffix(ctx context.Context, read Reader, namespace string, components []v1beta1.Component) (string, error) {
	var lines []string
	var firstErr error
	for _, component := range components {
		var params Params
		if kind, _, _ := strings.Cut(component.Type, "@"); kind != componentType || component.Properties == nil ||
			json.Unmarshal(component.Properties.Raw, &params) != nil {
			continue
		}
		// Every source is read even after an error, so that the reader gets to watch them all.
		for _, source := range params.ValuesFrom {
			d, err := source.load(ctx, read, scope{release: cmp.Or(params.Release.Namespace, namespace), app: namespace})
			lines, firstErr = append(lines, d.line()), cmp.Or(firstErr, err)
		}
	}
	if len(lines) == 0 || firstErr != nil {
		return "", firstErr
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%s%x", KeySeparator, sum[:16]), nil
}

func (d document) line() string {
	digest := "<missing>"
	if d.json != nil {
		digest = fmt.Sprintf("%x", sha256.Sum256(d.json))
	}
	return fmt.Sprintf("%s:%s/%s=%s", d.ref.Kind, d.ref.NamespacedName, d.key, digest)
}
