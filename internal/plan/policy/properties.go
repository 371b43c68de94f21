package policy

import (
	"cmp"
	"fmt"
	"slices"

	"mizzen.dev/mizzen/internal/kube/fields"
)

// plainProperties are the properties of the policies whose rules have only a selector.
type plainProperties struct {
	Rules []rule `json:"rules"`

	into *[]rule
}

func (p *plainProperties) addTo(*Rules) (unknown, fault error) {
	*p.into = append(*p.into, p.Rules...)
	return nil, nil
}

type onceProperties struct {
	Enable *bool      `json:"enable"`
	Rules  []onceRule `json:"rules"`
}

type onceRule struct {
	rule
	Strategy *struct {
		Affect string   `json:"affect"`
		Path   []string `json:"path"`
	} `json:"strategy"`

	kept Kept
}

func (p *onceProperties) addTo(r *Rules) (unknown, fault error) {
	r.onceEnabled = r.onceEnabled || p.Enable != nil && *p.Enable
	for i, rule := range p.Rules {
		if strategy := rule.Strategy; strategy != nil {
			err := checkPaths(strategy.Path)
			rule.kept = Kept{
				OnUpdate: strategy.Affect != "onStateKeep", OnRepair: strategy.Affect != "onUpdate",
				Whole: err != nil || slices.Contains(strategy.Path, "*"), Paths: strategy.Path,
			}
			fault = cmp.Or(fault, inRule(i, "strategy.path", err))
			unknown = cmp.Or(unknown, inRule(i, "strategy.affect", oneOf(strategy.Affect, "onUpdate", "onStateKeep", "always")))
		}
		r.once = append(r.once, rule)
	}
	return unknown, fault
}

type gcProperties struct {
	ApplicationRevisionLimit *int     `json:"applicationRevisionLimit"`
	KeepLegacyResource       bool     `json:"keepLegacyResource"`
	ContinueOnFailure        bool     `json:"continueOnFailure"`
	Order                    string   `json:"order"`
	Rules                    []gcRule `json:"rules"`
}

type gcRule struct {
	rule
	Strategy    Strategy    `json:"strategy"`
	Propagation Propagation `json:"propagation"`
}

func (p *gcProperties) addTo(r *Rules) (unknown, fault error) {
	if limit := p.ApplicationRevisionLimit; r.RevisionLimit == nil && limit != nil && *limit >= 0 {
		r.RevisionLimit = limit
	}
	r.KeepLegacy = r.KeepLegacy || p.KeepLegacyResource
	r.ContinueOnFailure = r.ContinueOnFailure || p.ContinueOnFailure
	r.ByDependency = r.ByDependency || p.Order == "dependency"
	if err := oneOf(p.Order, "dependency"); err != nil {
		unknown = fmt.Errorf("order: %w", err)
	}
	for i, rule := range p.Rules {
		unknown = cmp.Or(unknown, inRule(i, "strategy", oneOf(rule.Strategy, OnAppUpdate, OnAppDelete, Never)),
			inRule(i, "propagation", oneOf(rule.Propagation, Orphan, Cascading)))
	}
	r.gc = append(r.gc, p.Rules...)
	return unknown, nil
}

type updateProperties struct {
	Rules []updateRule `json:"rules"`
}

type updateRule struct {
	rule
	Strategy struct {
		Op             Op       `json:"op"`
		RecreateFields []string `json:"recreateFields"`
	} `json:"strategy"`
}

func (p *updateProperties) addTo(r *Rules) (unknown, fault error) {
	for i, rule := range p.Rules {
		fault = cmp.Or(fault, inRule(i, "strategy.recreateFields", checkPaths(rule.Strategy.RecreateFields)))
		unknown = cmp.Or(unknown, inRule(i, "strategy.op", oneOf(rule.Strategy.Op, Patch, Replace)))
	}
	r.update = append(r.update, p.Rules...)
	return unknown, fault
}

func checkPaths(paths []string) (fault error) {
	for _, path := range paths {
		fault = cmp.Or(fault, fields.CheckPath(path))
	}
	return fault
}

// oneOf also accepts the empty value.
func oneOf[T ~string](value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%q is not one of %q", value, allowed)
}

func inRule(index int, field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("rules[%d].%s: %w", index, field, err)
}
