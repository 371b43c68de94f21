package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/waves"
)

// Check returns for each policy the first property or value that it does not take, or that would have no effect. It knows only
// the built-in types. deprecatedSpec is the feature gate DeprecatedPolicySpec.
func Check(policies []v1beta1.ApplicationPolicy, deprecatedSpec bool) []error {
	problems := make([]error, len(policies))
	for i, policy := range policies {
		if policy.Type == typeEnvBindingSchema {
			problems[i] = fmt.Errorf("the type %s places nothing; use topology and override, or %s with a dash", policy.Type, TypeEnvBinding)
		} else if policy.Properties != nil && len(policy.Properties.Raw) > 0 {
			problems[i] = check(policy.Type, policy.Properties.Raw, deprecatedSpec)
		}
	}
	return problems
}

// NotEnabled returns the positions of the apply-once policies whose rules are ignored, because no policy says enable. That is
// worth no more than a warning: vela adopt and several official addons write such a policy.
func NotEnabled(policies []v1beta1.ApplicationPolicy) (positions []int) {
	if merged, _ := RulesOf(policies, nil); merged.onceEnabled {
		return nil
	}
	for i, policy := range policies {
		var once onceProperties
		if policy.Type == TypeApplyOnce && policy.Properties != nil && json.Unmarshal(policy.Properties.Raw, &once) == nil && once.Enable == nil && len(once.Rules) > 0 {
			positions = append(positions, i)
		}
	}
	return positions
}

func check(policyType string, raw []byte, deprecatedSpec bool) error {
	switch policyType {
	case TypeTopology:
		var t topology
		err := decodeStrictly(raw, &t)
		return cmp.Or(err, t.ignored(deprecatedSpec))
	case TypeOverride:
		return decodeStrictly(raw, &Override{})
	case TypeReplication:
		return decodeStrictly(raw, &replication{})
	case TypeEnvBinding:
		return decodeStrictly(raw, &envBinding{})
	case waves.Type:
		var w waves.Policy
		err := decodeStrictly(raw, &w)
		return cmp.Or(err, w.Check())
	case TypeRelease:
		_, err := parseRelease(raw)
		return err
	}
	own := &Rules{}
	properties := own.propertiesFor(policyType)
	if properties == nil {
		return nil
	}
	err := decodeStrictly(raw, properties)
	unknown, fault := properties.addTo(own)
	return cmp.Or(err, unknown, fault, own.emptySelector())
}

func decodeStrictly[Properties any](raw []byte, into Properties) error {
	return cmp.Or(decodeLeniently(raw, into))
}

// ignored names a way to choose clusters that another takes precedence over.
func (t topology) ignored(deprecatedSpec bool) error {
	switch {
	case t.ClusterSelector != nil && t.ClusterLabelSelector != nil:
		return errors.New("clusterSelector is ignored beside clusterLabelSelector; keep one")
	case t.ClusterSelector != nil && !deprecatedSpec:
		return errors.New("clusterSelector is ignored without the feature gate DeprecatedPolicySpec; rename it to clusterLabelSelector")
	case t.Clusters != nil && len(t.ClusterLabelSelector)+len(t.ClusterSelector) > 0:
		return errors.New("a selector of labels is ignored beside clusters; keep one")
	}
	return nil
}

// emptySelector finds a rule that selects no object. It is for the rules of one policy, all of which are in one list.
func (r *Rules) emptySelector() error {
	i := max(firstEmpty(r.once), firstEmpty(r.gc), firstEmpty(r.update), firstEmpty(r.readOnly), firstEmpty(r.shared), firstEmpty(r.takeOver))
	if i < 0 {
		return nil
	}
	return inRule(i, "selector", errors.New("it is empty, and so selects no object"))
}

func firstEmpty[R interface{ hasEmptySelector() bool }](rules []R) int {
	return slices.IndexFunc(rules, R.hasEmptySelector)
}

func (r rule) hasEmptySelector() bool {
	s := r.Selector
	return len(slices.Concat(s.ComponentNames, s.ComponentTypes, s.OAMTypes, s.TraitTypes, s.ResourceTypes, s.ResourceNames)) == 0
}
