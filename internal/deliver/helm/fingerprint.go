package helm

import (
	"fmt"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
)

// Fingerprint is a hash of all that is applied from a record: its manifest and its hooks. It stays the same while the revision
// is installed and removed. It is not keyed, so it must not be shown to anyone who may not read the record.
func (r *Record) Fingerprint() string {
	var hooks []releasev1.Hook
	for _, stored := range r.Release.Hooks {
		if stored != nil {
			hook := *stored
			hook.LastRun = releasev1.HookExecution{}
			hooks = append(hooks, hook)
		}
	}
	return fmt.Sprintf("%x", digestOf(r.Namespace, r.Name, r.Version, r.Manifest, hooks))
}
