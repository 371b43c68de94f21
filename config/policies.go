package config

// Policies holds the defaults and the rules of the policies that rewrite an Application.
type Policies struct {
	AutoRevision bool
	// These are nil if their flags are not given, which differs from false.
	ApplyPolicyUpdates, ApplyDataChanges  *bool
	AllowNamespaceGlobal, AllowSkipGlobal bool
}
