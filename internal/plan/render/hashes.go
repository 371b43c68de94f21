package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/davecgh/go-spew/spew"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/spechash"
)

// generatedName names an output that has no name. The recipe is vela-core's to the byte, since
// any other would rename, and so recreate, these objects when one controller takes over from the other.
func generatedName(component, traitType string, obj *unstructured.Unstructured) string {
	dump := spew.ConfigState{Indent: " ", SortKeys: true, DisableMethods: true, SpewKeys: true}
	hash := fnv.New32a()
	_, _ = dump.Fprintf(hash, "%#v", *obj) // writing to a hash cannot fail
	return fmt.Sprintf("%s-%s-%s", component, strings.ToLower(traitType), rand.SafeEncodeString(fmt.Sprint(hash.Sum32())))
}

// nameOutput names an output that has no name. Status and trackers show the name, so its hash is keyed where the object may
// hold a secret value. An object that exists under the plain name keeps it.
func (a *assembly) nameOutput(traitType string, obj *unstructured.Unstructured) error {
	in, name := a.in, generatedName(a.in.Component.Name, traitType, obj)
	isSecret := obj.GetAPIVersion() == "v1" && obj.GetKind() == "Secret"
	if in.KeyedHash == nil || !isSecret && !a.sensitive || in.HasObject(obj.GetKind(), name) {
		obj.SetName(name)
		return nil
	}
	hash, err := in.KeyedHash("output name", name)
	if err != nil {
		return fmt.Errorf("naming an output of %q: %w", in.Component.Name, err)
	}
	const digits = 10 // the most that the plain hash has
	obj.SetName(name[:strings.LastIndexByte(name, '-')+1] + rand.SafeEncodeString(hash[len(hash)-digits:]))
	return nil
}

// componentRevision is context.revision. Templates put it in pod labels, so a value other than
// vela-core's would restart pods at a takeover.
func componentRevision(component v1beta1.Component) (string, error) {
	component.DependsOn, component.Inputs, component.Outputs = nil, nil, nil // they belong to the step that applies it
	var err error
	component.Properties, err = canonical(component.Properties)
	if err != nil {
		return "", err
	}
	component.Traits = slices.Clone(component.Traits)
	for i, trait := range component.Traits {
		component.Traits[i].Properties, err = canonical(trait.Properties)
		if err != nil {
			return "", err
		}
	}
	return spechash.Component(component), nil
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
