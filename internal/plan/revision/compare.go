package revision

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/api/core/unknown"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/spechash"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// meaning compares as a reader would: an empty list is no list, and the spelling of JSON does not count.
var meaning = conversion.EqualitiesOrDie(sameProperties, samePolicies)

// SameSpec reports whether two specs mean the same.
func SameSpec(a, b *v1beta1.ApplicationSpec) bool {
	return reflect.DeepEqual(a, b) || meaning.DeepEqual(a, b) // the first is quicker, and settles most reconciles
}

// SameContent reports whether two snapshots would render alike. It compares content, since the hashes differ between versions of vela-core.
func SameContent(a, b *v1beta1.Snapshot) bool {
	left, right := contentOf(a), contentOf(b)
	dropUnmatchedSchemas(left.Policies, b)
	dropUnmatchedSchemas(right.Policies, a)
	dropUnmatchedStepTypes(left, right, &a.Definitions)
	return meaning.DeepEqual(left, right)
}

// dropUnmatchedSchemas removes the definitions of built-in policies that the other snapshot lacks.
// They render nothing, and vela-core does not store them.
func dropUnmatchedSchemas(policies map[string]v1beta1.PolicyDefinitionSpec, other *v1beta1.Snapshot) {
	maps.DeleteFunc(policies, func(name string, _ v1beta1.PolicyDefinitionSpec) bool {
		return render.IsBuiltInPolicy(name) && other.PolicyDefinitions[name] == nil
	})
}

// SameReferences reports whether two snapshots hold the same Workflow and Policy objects.
func SameReferences(a, b *v1beta1.Snapshot) bool {
	return meaning.DeepEqual(referencesOf(a), referencesOf(b))
}

// Hash names the whole content of a snapshot.
func Hash(snapshot *v1beta1.Snapshot) (string, error) {
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(contentOf(snapshot)); err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)[:8]), nil
}

// StoredHash is the hash that a new revision carries. It is vela-core's, which under autoUpdate goes by nothing else,
// unless the snapshot has a custom context: two that differ in that must not pass for one.
func StoredHash(snapshot *v1beta1.Snapshot) (string, error) {
	if OriginOf(snapshot).Custom != "" {
		return Hash(snapshot)
	}
	hashed := *snapshot
	hashed.PolicyDefinitions = maps.Clone(snapshot.PolicyDefinitions)
	maps.DeleteFunc(hashed.PolicyDefinitions, func(name string, _ *v1beta1.PolicyDefinition) bool { return render.IsBuiltInPolicy(name) })
	return spechash.Snapshot(&hashed), nil
}

// content is a snapshot without metadata and restrictions, which change nothing that is rendered.
type content struct {
	Spec       v1beta1.ApplicationSpec
	Components map[string]v1beta1.ComponentDefinitionSpec
	Workloads  map[string]v1beta1.WorkloadDefinitionSpec
	Traits     map[string]v1beta1.TraitDefinitionSpec
	Policies   map[string]v1beta1.PolicyDefinitionSpec
	Steps      map[string]v1beta1.WorkflowStepDefinitionSpec
	Origin     Origin                           `json:",omitzero"`
	References references                       `json:",omitzero"`
	Referred   map[string]*runtime.RawExtension `json:",omitempty"`
}

type references struct {
	Workflow *v1beta1.ApplicationWorkflow
	Policies map[string]v1beta1.ApplicationPolicy
	// Unknown has the unknown fields of those that have any. The Workflow's are under the empty key.
	Unknown map[string]unknown.Fields `json:",omitempty"`
}

func (r *references) addUnknown(key string, fields unknown.Fields) {
	if len(fields) == 0 {
		return
	}
	if r.Unknown == nil {
		r.Unknown = map[string]unknown.Fields{}
	}
	r.Unknown[key] = fields
}

func referencesOf(snapshot *v1beta1.Snapshot) (r references) {
	if held := snapshot.Workflow; held != nil {
		r.Workflow = &v1beta1.ApplicationWorkflow{Mode: held.Mode, Steps: held.Steps}
		r.addUnknown("", held.Unknown)
	}
	for key, held := range snapshot.Policies {
		if r.Policies == nil {
			r.Policies = map[string]v1beta1.ApplicationPolicy{}
		}
		r.Policies[key] = v1beta1.ApplicationPolicy{Type: held.Type, Properties: held.Properties}
		r.addUnknown(key, held.Unknown)
	}
	return r
}

func contentOf(snapshot *v1beta1.Snapshot) content {
	return content{
		Spec:       snapshot.Application.Spec,
		Origin:     OriginOf(snapshot),
		References: referencesOf(snapshot),
		Referred:   referredContent(snapshot),
		Workloads:  specsOf(snapshot.WorkloadDefinitions, func(d *v1beta1.WorkloadDefinition) v1beta1.WorkloadDefinitionSpec { return d.Spec }),
		Components: specsOf(snapshot.ComponentDefinitions, func(d *v1beta1.ComponentDefinition) v1beta1.ComponentDefinitionSpec {
			spec := d.Spec
			spec.Restrictions = nil
			return spec
		}),
		Traits: specsOf(snapshot.TraitDefinitions, func(d *v1beta1.TraitDefinition) v1beta1.TraitDefinitionSpec {
			spec := d.Spec
			spec.Restrictions = nil
			return spec
		}),
		Policies: specsOf(snapshot.PolicyDefinitions, policyContent),
		Steps: specsOf(snapshot.WorkflowStepDefinitions, func(d *v1beta1.WorkflowStepDefinition) v1beta1.WorkflowStepDefinitionSpec {
			spec := d.Spec
			spec.Restrictions = nil
			return spec
		}),
	}
}

func policyContent(d *v1beta1.PolicyDefinition) v1beta1.PolicyDefinitionSpec {
	spec := d.Spec
	spec.Restrictions = nil
	return spec
}

func specsOf[Definition, Spec any](definitions map[string]*Definition, specOf func(*Definition) Spec) map[string]Spec {
	specs := make(map[string]Spec, len(definitions))
	for name, definition := range definitions {
		if definition != nil {
			specs[name] = specOf(definition)
		}
	}
	return specs
}

// samePolicies takes a policy without a name for one with the name that it is given.
func samePolicies(a, b []v1beta1.ApplicationPolicy) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if workflow.PolicyName(a[i], i) != workflow.PolicyName(b[i], i) || a[i].Type != b[i].Type || !sameProperties(a[i].Properties, b[i].Properties) {
			return false
		}
	}
	return true
}

func sameProperties(a, b *runtime.RawExtension) bool {
	if a != nil && b != nil && bytes.Equal(a.Raw, b.Raw) {
		return true
	}
	left, leftErr := decodeProperties(a)
	right, rightErr := decodeProperties(b)
	return leftErr == nil && rightErr == nil && (len(left)+len(right) == 0 || reflect.DeepEqual(left, right))
}

func decodeProperties(raw *runtime.RawExtension) (properties map[string]any, err error) {
	if raw != nil && len(raw.Raw) > 0 {
		err = kjson.Unmarshal(raw.Raw, &properties)
	}
	return properties, err
}
