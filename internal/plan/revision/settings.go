package revision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

// PolicyRules are the controller's flags and feature gates for the policies that rewrite an Application.
type PolicyRules struct {
	// Scoped and Global are the feature gates.
	Scoped, Global bool
	// NoNamespaceGlobals ignores the global policies outside the system namespace.
	NoNamespaceGlobals bool
	// MandatoryGlobals lets no Application opt out of a global policy, or go on without one that fails.
	MandatoryGlobals bool

	// These are the defaults of the Settings. Nil means that the flag is not given.
	AutoRevision                         bool
	ApplyPolicyUpdates, ApplyDataChanges *bool
}

// Globals says which global policies apply.
type Globals int

// The choices.
const (
	NoGlobals Globals = iota
	SystemGlobals
	AllGlobals
)

// SkipsGlobals reports whether an Application asks to go without global policies.
func SkipsGlobals(app *v1beta1.Application) bool {
	return app.Annotations[oam.AnnotationSkipGlobalPolicies] == "true"
}

// ForbidsSkipping reports whether that request is void.
func (r PolicyRules) ForbidsSkipping() bool { return r.Scoped && r.Global && r.MandatoryGlobals }

func (r PolicyRules) globalsFor(app *v1beta1.Application) Globals {
	switch {
	case !r.Global, SkipsGlobals(app) && !r.MandatoryGlobals:
		return NoGlobals
	case r.NoNamespaceGlobals:
		return SystemGlobals
	default:
		return AllGlobals
	}
}

// Settings say what one policy may change of one Application between its revisions.
type Settings struct {
	// AutoRevision makes a revision when the rewritten spec changes.
	AutoRevision bool `json:"autoRevision"`
	// ApplyPolicyUpdates takes up an edit of the definition, and a global policy that comes or goes.
	ApplyPolicyUpdates bool `json:"applyPolicyUpdates"`
	// ApplyDataChanges writes the labels and annotations that have changed.
	ApplyDataChanges bool `json:"applyDataChanges"`

	// implied says that nothing sets ApplyPolicyUpdates. AutoRevision then covers every change of the spec or of the context,
	// whatever its cause, and autoUpdate turns it on.
	implied bool
}

// The settings' fields in a template's config.
const configAutoRevision, configPolicyUpdates, configDataChanges = "autoRevision", "applyPolicyUpdates", "applyDataChanges"

var (
	settingFields      = []string{configAutoRevision, configPolicyUpdates, configDataChanges}
	settingAnnotations = []string{oam.AnnotationAutoRevision, oam.AnnotationApplyPolicyUpdates, oam.AnnotationApplyDataChanges}
)

// settingsOf takes each setting from the annotation, or else from the template's config, or else from the flag.
func (r PolicyRules) settingsOf(app *v1beta1.Application, policyType string, config map[string]*bool) Settings {
	annotated := func(key string) *bool { return parseSetting(app.Annotations[key]).of(policyType) }
	s := Settings{
		AutoRevision:     *cmp.Or(annotated(oam.AnnotationAutoRevision), config[configAutoRevision], &r.AutoRevision),
		ApplyDataChanges: *cmp.Or(annotated(oam.AnnotationApplyDataChanges), config[configDataChanges], r.ApplyDataChanges, new(true)),
	}
	if updates := cmp.Or(annotated(oam.AnnotationApplyPolicyUpdates), config[configPolicyUpdates], r.ApplyPolicyUpdates); updates != nil {
		s.ApplyPolicyUpdates = *updates
		return s
	}
	s.AutoRevision = s.AutoRevision || FollowsDefinitions(app)
	s.ApplyPolicyUpdates, s.implied = s.AutoRevision, true
	return s
}

// settingsAfter is settingsOf for a policy that has run. One that is switched off, or has failed, has no config.
func (r PolicyRules) settingsAfter(app *v1beta1.Application, effect render.Effect) Settings {
	if effect.Output == nil {
		return r.settingsOf(app, effect.Type, nil)
	}
	return r.settingsOf(app, effect.Type, effect.Output.Config)
}

// settingsAtMost is settingsOf for a policy that has not run. Each setting that its template mentions is taken to be on.
func (r PolicyRules) settingsAtMost(app *v1beta1.Application, policy render.ScopedPolicy) Settings {
	config := map[string]*bool{}
	for _, name := range settingFields {
		if schematic := policy.Definition.Spec.Schematic; schematic != nil && schematic.CUE != nil && strings.Contains(schematic.CUE.Template, name) {
			config[name] = new(true)
		}
	}
	return r.settingsOf(app, policy.Type, config)
}

// setting is the value of an annotation. It is zero if that is absent or invalid.
type setting struct {
	// all is set for true and false. names lists the PolicyDefinitions for which it is on.
	all   *bool
	names []string
}

func parseSetting(text string) (s setting) {
	if word := strings.ToLower(strings.TrimSpace(text)); word == "true" || word == "false" {
		return setting{all: new(word == "true")}
	}
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		if name == "" {
			continue
		}
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return setting{}
		}
		s.names = append(s.names, name)
	}
	return s
}

// of returns nil if the annotation says nothing.
func (s setting) of(policyType string) *bool {
	if len(s.names) == 0 {
		return s.all
	}
	return new(slices.Contains(s.names, withoutPin(policyType)))
}

func withoutPin(typ string) string {
	name, _, _ := strings.Cut(typ, "@")
	return name
}

// FollowsPolicies reports whether an Application's annotations ask to follow any scoped policy.
func FollowsPolicies(app *v1beta1.Application) bool {
	return slices.ContainsFunc(settingAnnotations, func(key string) bool {
		s := parseSetting(app.Annotations[key])
		return len(s.names) > 0 || s.all != nil && *s.all
	})
}

// Warning tells of something that an Application or a policy asks for in vain.
type Warning struct{ Reason, Message string }

// Warnings returns those about the policies that have given d.
func (r PolicyRules) Warnings(app *v1beta1.Application, d Desired) (warnings []Warning) {
	if r.ForbidsSkipping() && SkipsGlobals(app) {
		warnings = append(warnings, Warning{"GlobalPolicySkipIgnored", oam.AnnotationSkipGlobalPolicies + " is ignored (--allow-skip-global-policies=false)"})
	}
	ignoref := func(format string, args ...any) {
		warnings = append(warnings, Warning{"PolicySettingIgnored", fmt.Sprintf(format, args...)})
	}
	for _, key := range settingAnnotations {
		text, isSet := app.Annotations[key]
		s := parseSetting(text)
		if r.Scoped && isSet && s.all == nil && len(s.names) == 0 {
			ignoref("%s is ignored: %q is neither true, false nor a list of PolicyDefinitions", key, text)
		}
		for _, name := range s.names {
			isNamed := func(policy render.ScopedPolicy) bool { return withoutPin(policy.Type) == name }
			if r.Scoped && !slices.ContainsFunc(d.policies, isNamed) && !slices.ContainsFunc(d.Waiting, isNamed) {
				ignoref("%s names %q, and no such policy applies", key, name)
			}
		}
	}
	for _, effect := range d.effects() {
		for _, name := range settingFields {
			if effect.Output == nil {
				break
			}
			if value, isSet := effect.Output.Config[name]; isSet && value == nil {
				ignoref("policy %q: config.%s is ignored, since it is not a boolean", effect.Name, name)
			}
		}
	}
	return warnings
}
