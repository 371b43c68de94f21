package deliver

import (
	"encoding/json"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// expires reports whether an entry is a Job that Kubernetes removes once it has finished.
// Its absence after good health is its end, not drift: bringing it back would run it again and again.
func expires(entry v1beta1.ManagedResource) bool {
	return isExpiringJob(entry.ClusterObjectReference, rawOf(entry)) || tracker.NotesOf(entry).Expires
}

func isExpiringJob(ref v1beta1.ClusterObjectReference, manifest []byte) bool {
	var job struct {
		Spec struct {
			TTL *int64 `json:"ttlSecondsAfterFinished"`
		} `json:"spec"`
	}
	return ref.APIVersion == "batch/v1" && ref.Kind == "Job" && json.Unmarshal(manifest, &job) == nil && job.Spec.TTL != nil
}

// lastHealth returns what status says of a unit in this run.
func (d *Delivery) lastHealth(site Site) v1beta1.ComponentStatus {
	site.ReplicaKey = ""
	for _, service := range d.App.Status.Services {
		if d.siteOfService(service) == site {
			return service
		}
	}
	return v1beta1.ComponentStatus{}
}
