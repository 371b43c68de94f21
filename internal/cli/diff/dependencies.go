package diff

import "mizzen.dev/mizzen/internal/kube/live"

// missingDependency names the object for lack of which the server may have refused a dry run, if the controller would write that first.
func (j *job) missingDependency(r *dryRun) string {
	if !live.MayLackDependency(r.err) {
		return ""
	}
	dependencies := live.DependenciesOf(r.object)
	for _, other := range j.dryRuns {
		key := other.manifest.Ref.Key
		switch {
		case other.err != nil || !dependencies.Has(key) || other.preview.After == other.preview.Before:
		case other.preview.Before == nil:
			return key.Kind + " " + key.Name
		default:
			return "updated " + key.Kind + " " + key.Name
		}
	}
	return ""
}
