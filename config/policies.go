package config

// Policies holds the defaults and the rules of the policies that rewrite an Application.
type Policies struct {
	AutoRevision, ApplyPolicyUpdates, ApplyDataChanges bool
	AllowNamespaceGlobal, AllowSkipGlobal              bool
}
