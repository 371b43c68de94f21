package options

import (
	"strconv"

	"github.com/spf13/pflag"

	"mizzen.dev/mizzen/config"
)

type policies config.Policies

func (o *policies) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.AutoRevision, "application-default-auto-revision", false,
		"The default of the annotation policy.oam.dev/auto-revision: a change in the spec that scoped policies give makes a revision.")
	fs.VarPF(optionalBool{&o.ApplyPolicyUpdates}, "application-default-apply-policy-updates", "",
		"The default of the annotation policy.oam.dev/apply-policy-updates: an edit of a scoped policy's definition makes a revision. "+
			"If it is not given, auto-revision and autoUpdate follow such edits.").NoOptDefVal = "true"
	fs.VarPF(optionalBool{&o.ApplyDataChanges}, "application-default-apply-data-changes", "",
		"The default of the annotation policy.oam.dev/apply-data-changes: a change in the labels and annotations that scoped policies give "+
			"is written at once. If it is not given, that is so.").NoOptDefVal = "true"
	fs.BoolVar(&o.AllowNamespaceGlobal, "allow-namespace-global-policies", true, "Let a global policy outside the system namespace apply to the Applications beside it.")
	fs.BoolVar(&o.AllowSkipGlobal, "allow-skip-global-policies", true, "Let an Application opt out of global policies, and go on without one that fails.")
}

func (o *policies) validate() []error { return nil }

// optionalBool is a switch that leaves nil if it is not given.
type optionalBool struct{ value **bool }

func (b optionalBool) Type() string { return "bool" }

func (b optionalBool) IsBoolFlag() bool { return true }

func (b optionalBool) String() string {
	if *b.value == nil {
		return ""
	}
	return strconv.FormatBool(**b.value)
}

func (b optionalBool) Set(text string) error {
	value, err := strconv.ParseBool(text)
	if err == nil {
		*b.value = &value
	}
	return err
}
