package helm

import (
	"encoding/json"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/kube/live"
)

// extendedTTL is the least time to live, in seconds, that a hook's Job is created with. With a shorter one Kubernetes could
// delete the Job before anyone has recorded its outcome. The field is not simply removed, so that a Job which is forgotten
// still goes.
const extendedTTL int64 = 24 * 60 * 60

// extendTTL returns the chart's own time to live, if it has replaced that.
func extendTTL(object *unstructured.Unstructured) *int64 {
	ttl, found, _ := unstructured.NestedInt64(object.Object, "spec", "ttlSecondsAfterFinished")
	if live.RefOf(object).GroupKind != jobKind || !found || ttl < 0 || ttl >= extendedTTL {
		return nil
	}
	_ = unstructured.SetNestedField(object.Object, extendedTTL, "spec", "ttlSecondsAfterFinished") // the field has just been read
	return &ttl
}

// HasExtendedTTL reports whether a Job of the hook's name has yet to be given the hook's TTL.
func (h Hook) HasExtendedTTL(object *live.Object) bool {
	var job batchv1.Job
	if h.TTL == nil || object == nil || object.Deleting || json.Unmarshal(object.JSON, &job) != nil {
		return false
	}
	return job.Spec.TTLSecondsAfterFinished != nil && int64(*job.Spec.TTLSecondsAfterFinished) == extendedTTL
}

// Replaces reports whether an earlier object with the hook's name is deleted to make way for it. That includes a finished Job
// which still has the extended TTL, because a later run superseded the one that created it.
func (h Hook) Replaces(earlier *live.Object) bool {
	if h.DeleteBefore {
		return true
	}
	ended, _ := outcomeOf(jobKind, earlier)
	return ended && h.HasExtendedTTL(earlier)
}
