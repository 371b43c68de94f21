package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/davecgh/go-spew/spew"
	"github.com/mitchellh/hashstructure/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// generatedName names an output that has no name. The recipe is vela-core's to the byte, since
// any other would rename, and so recreate, these objects when one controller takes over from the other.
func generatedName(component, traitType string, obj *unstructured.Unstructured) string {
	dump := spew.ConfigState{Indent: " ", SortKeys: true, DisableMethods: true, SpewKeys: true}
	hash := fnv.New32a()
	_, _ = dump.Fprintf(hash, "%#v", *obj) // writing to a hash cannot fail
	return fmt.Sprintf("%s-%s-%s", component, strings.ToLower(traitType), rand.SafeEncodeString(fmt.Sprint(hash.Sum32())))
}

// componentRevision is context.revision. Templates put it in pod labels, so a value other than
// vela-core's would restart pods at a takeover. The hash takes in the names of types, and the names
// and order of fields.
func componentRevision(component v1beta1.Component) (string, error) {
	type (
		ApplicationTrait struct {
			Type       string
			Properties *runtime.RawExtension
		}
		ApplicationComponent struct {
			Name, Type, ExternalRevision string

			Properties *runtime.RawExtension
			// These stay empty: they belong to the step that applies the component.
			DependsOn, Inputs, Outputs []string

			Traits     []ApplicationTrait
			Scopes     map[string]string
			ReplicaKey string
		}
	)
	hashed := ApplicationComponent{
		Name: component.Name, Type: component.Type, ExternalRevision: component.ExternalRevision, Scopes: component.Scopes,
	}
	var err error
	if hashed.Properties, err = canonical(component.Properties); err != nil {
		return "", err
	}
	for _, trait := range component.Traits {
		properties, err := canonical(trait.Properties)
		if err != nil {
			return "", err
		}
		hashed.Traits = append(hashed.Traits, ApplicationTrait{Type: trait.Type, Properties: properties})
	}
	hash, err := hashstructure.Hash(hashed, hashstructure.FormatV2, nil)
	return strconv.FormatUint(hash, 16), err
}

// canonical rewrites properties with sorted keys, no spaces and no needless escapes.
func canonical(properties *runtime.RawExtension) (*runtime.RawExtension, error) {
	value, err := decodeProperties(properties)
	if value == nil || err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return &runtime.RawExtension{Raw: bytes.TrimSpace(text.Bytes())}, err
}
