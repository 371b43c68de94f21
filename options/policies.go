package options

import (
	"github.com/spf13/pflag"

	"mizzen.dev/mizzen/config"
)

type policies config.Policies

func (o *policies) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.AutoRevision, "application-default-auto-revision", false,
		"The default of the annotation policy.oam.dev/auto-revision: a change in the spec that scoped policies give makes a revision.")
	fs.BoolVar(&o.ApplyPolicyUpdates, "application-default-apply-policy-updates", false,
		"The default of the annotation policy.oam.dev/apply-policy-updates: an edit of a scoped policy's definition makes a revision.")
	fs.BoolVar(&o.ApplyDataChanges, "application-default-apply-data-changes", false,
		"The default of the annotation policy.oam.dev/apply-data-changes: a change in the labels and annotations that scoped policies give is applied at once.")
	fs.BoolVar(&o.AllowNamespaceGlobal, "allow-namespace-global-policies", true, "Let a global policy outside the system namespace apply to the Applications beside it.")
	fs.BoolVar(&o.AllowSkipGlobal, "allow-skip-global-policies", true, "Let an Application opt out of global policies, and go on without one that fails.")
}

func (o *policies) validate() []error { return nil }
