package helm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// annotationHookRun tells the object that a hook has made this time from one that it made before.
const annotationHookRun = oam.MizzenDomain + "/helm-hook-run"

var (
	jobKind = schema.GroupKind{Group: "batch", Kind: "Job"}
	podKind = schema.GroupKind{Kind: "Pod"}
)

// Hook is one object that is made before or after those of the manifest.
type Hook struct {
	Object *unstructured.Unstructured
	Event  string
	// The object is deleted before it is made again, once all hooks of the event have succeeded, or if it fails.
	DeleteBefore, DeleteOnSuccess, DeleteOnFailure bool
	// TTL is a Job's time to live as the chart gives it, if Object has a longer one. The Job gets it once its outcome is stored.
	TTL *int64

	run    string
	record *Record
	stored *releasev1.Hook
}

// Hooks returns the hooks that come before and after the revision's objects, each in their order.
func (r *Record) Hooks() (before, after []Hook, err error) {
	first, last := releasev1.HookPreInstall, releasev1.HookPostInstall
	if r.Notes.RollbackTo > 0 {
		first, last = releasev1.HookPreRollback, releasev1.HookPostRollback
	} else if r.Notes.Upgrade {
		first, last = releasev1.HookPreUpgrade, releasev1.HookPostUpgrade
	}
	before, err = r.hooksOf(first, r.Notes.Attempt, r.Info.LastDeployed)
	if err == nil {
		after, err = r.hooksOf(last, r.Notes.Attempt, r.Info.LastDeployed)
	}
	return before, after, err
}

func (r *Record) hooksOf(event releasev1.HookEvent, attempt int, began time.Time) (hooks []Hook, err error) {
	for _, stored := range r.Release.Hooks {
		if stored == nil || !slices.Contains(stored.Events, event) {
			continue
		}
		objects, err := objectsOf(withSource(stored.Path, stored.Manifest), r.Key())
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			policies := deletePoliciesOf(stored, object)
			has := func(wanted releasev1.HookDeletePolicy) bool { return slices.Contains(policies, wanted) }
			run := fmt.Sprintf("%s/%d/%d/%d", event, r.Version, attempt, began.Unix())
			if object.GetName() == "" { // it cannot be recorded before it has a name
				sum := digestOf(run, stored.Path)
				object.SetName(object.GetGenerateName() + strconv.Itoa(r.Version) + fmt.Sprintf("-%x", sum[:3]))
			}
			if object.GetKind() == kindCRD {
				set(object, live.KeepPolicy, "metadata", "annotations", live.AnnotationResourcePolicy)
			} else if Runs(live.RefOf(object).GroupKind) {
				unstructured.RemoveNestedField(object.Object, "metadata", "annotations", live.AnnotationResourcePolicy) // Helm deletes it all the same
			}
			set(object, run, "metadata", "annotations", annotationHookRun)
			hooks = append(hooks, Hook{
				Object: object, Event: event.String(), TTL: extendTTL(object), run: run, record: r, stored: stored,
				DeleteBefore: has(releasev1.HookBeforeHookCreation), DeleteOnSuccess: has(releasev1.HookSucceeded), DeleteOnFailure: has(releasev1.HookFailed),
			})
		}
	}
	slices.SortStableFunc(hooks, func(a, b Hook) int {
		return cmp.Or(cmp.Compare(a.stored.Weight, b.stored.Weight), cmp.Compare(a.stored.Name, b.stored.Name))
	})
	return hooks, nil
}

// deletePoliciesOf follows Helm, whose default deletes a hook's object before each run. Mizzen does that to an object that holds
// data only if the chart says so, and otherwise updates it.
func deletePoliciesOf(stored *releasev1.Hook, object *unstructured.Unstructured) []releasev1.HookDeletePolicy {
	switch {
	case object.GetKind() == kindCRD:
		return nil
	case len(stored.DeletePolicies) > 0 || policy.RiskOf(live.RefOf(object).GroupKind) != "":
		return stored.DeletePolicies
	default:
		return []releasev1.HookDeletePolicy{releasev1.HookBeforeHookCreation}
	}
}

// AsWritten returns the hook's object without what Mizzen adds to follow one run of it.
func (h Hook) AsWritten() *unstructured.Unstructured {
	object := h.Object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", annotationHookRun)
	if object.GetGenerateName() != "" {
		object.SetName(object.GetGenerateName() + "xxxxx")
	}
	if h.TTL != nil {
		_ = unstructured.SetNestedField(object.Object, *h.TTL, "spec", "ttlSecondsAfterFinished") // it was read from there
	}
	return object
}

// String names the hook as people read it.
func (h Hook) String() string {
	return fmt.Sprintf("the %s hook %s %s", h.Event, h.Object.GetKind(), h.Object.GetName())
}

// Runs reports whether objects of a kind do their work and end. Any other hook is done once it exists.
func Runs(kind schema.GroupKind) bool { return kind == jobKind || kind == podKind }

// Made reports whether a live object is the one that the hook has made this time.
func (h Hook) Made(object *live.Object) bool {
	var meta metav1.PartialObjectMetadata
	return object != nil && json.Unmarshal(object.JSON, &meta) == nil && meta.Annotations[annotationHookRun] == h.run
}

// Outcome says how the hook's object has ended, and notes that in the record. A nil object has been deleted since it was made.
func (h Hook) Outcome(object *live.Object) (ended bool, failure string) {
	ended, failure = outcomeOf(live.RefOf(h.Object).GroupKind, object)
	last := releasev1.HookExecution{StartedAt: h.record.Notes.Since, Phase: releasev1.HookPhaseRunning}
	if ended {
		last.CompletedAt, last.Phase = time.Now(), releasev1.HookPhaseSucceeded
	}
	if failure != "" {
		last.Phase = releasev1.HookPhaseFailed
	}
	if last.Phase != h.stored.LastRun.Phase || !last.StartedAt.Equal(h.stored.LastRun.StartedAt) {
		h.stored.LastRun, h.record.packed = last, nil
	}
	return ended, failure
}

// outcomeOf takes a Job or a Pod for a success only if its status says so.
func outcomeOf(kind schema.GroupKind, object *live.Object) (ended bool, failure string) {
	var job batchv1.Job
	var pod corev1.Pod
	switch {
	case !Runs(kind):
		return true, ""
	case object == nil:
		return true, "it was deleted before it was seen to succeed"
	case kind == jobKind && json.Unmarshal(object.JSON, &job) == nil:
		for _, condition := range job.Status.Conditions {
			if condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobFailed {
				return true, cmp.Or(condition.Reason, "it has the condition Failed")
			}
			ended = ended || condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobComplete
		}
		return ended, ""
	case kind == podKind && json.Unmarshal(object.JSON, &pod) == nil:
		if pod.Status.Phase == corev1.PodFailed {
			return true, cmp.Or(pod.Status.Reason, "its phase is Failed")
		}
		return pod.Status.Phase == corev1.PodSucceeded, ""
	default:
		return true, "its status cannot be read"
	}
}

// IsReady reports whether an object is ready in the sense of options.wait.
func IsReady(object *live.Object) bool {
	content, err := object.Content()
	if err != nil {
		return false
	}
	result, err := status.Compute(content)
	return err == nil && result.Status == status.CurrentStatus
}
