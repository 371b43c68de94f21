package repair

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/statusentry"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// InstantEntry is where status has the request of mizzen rollback --now. The next run removes it.
const InstantEntry statusentry.Entry[Instant] = oam.MizzenDomain + "/instant-rollback"

// Instant asks for the manifests of an earlier revision, with no run.
type Instant struct {
	Revision string `json:"revision,omitempty"`
	// Clusters is empty for all.
	Clusters []string `json:"clusters,omitempty"`
	// ID tells this request from an earlier one. It stays when clusters are added.
	ID string `json:"id,omitempty"`
	// Basis is what the Application asked for at the time. Until that changes, or the run is restarted, no run starts.
	Basis string `json:"basis,omitempty"`
}

func basisOf(app *v1beta1.Application) string {
	return fmt.Sprintf("%d %q %q", app.Generation, app.Annotations[oam.AnnotationPublishVersion], app.Annotations[oam.AnnotationRestartWorkflow])
}

// InstantIn returns the request that status has, unless a restart has ended it.
func InstantIn(status *v1beta1.ApplicationStatus) (request Instant, found bool) {
	if run := status.Workflow; run == nil || !run.Finished || run.Phase != v1beta1.WorkflowTerminated {
		return request, false
	}
	request = InstantEntry.In(status)
	return request, request.Revision != ""
}

// HoldsRuns reports whether an instant rollback keeps a run from starting. Nothing that happens by itself may undo it: no
// scheduled restart, and no change of a definition or of a chart's values.
func HoldsRuns(app *v1beta1.Application) bool {
	request, found := InstantIn(&app.Status)
	return found && request.Basis == basisOf(app)
}

// Rebase says whether the request in app's status goes on holding runs, whatever app has asked for when it was made.
func Rebase(app *v1beta1.Application, holds bool) {
	request, found := InstantIn(&app.Status)
	if !found {
		return
	}
	request.Basis = ""
	if holds {
		request.Basis = basisOf(app)
	}
	InstantEntry.Set(&app.Status, request)
}

// RequestInstant ends the run in status where it is, and asks for an earlier revision on some clusters or, without any, on all.
// A request for the same revision is widened.
func RequestInstant(app *v1beta1.Application, to string, clusters []string, now metav1.Time) {
	status := &app.Status
	request, found := InstantIn(status)
	switch {
	case !found || request.Revision != to:
		request = Instant{Revision: to, Clusters: sets.List(sets.New(clusters...)), ID: now.UTC().Format(time.RFC3339Nano)}
	case len(request.Clusters) == 0 || len(clusters) == 0:
		request.Clusters = nil
	default:
		request.Clusters = sets.List(sets.New(request.Clusters...).Insert(clusters...))
	}
	request.Basis = basisOf(app)
	InstantEntry.Set(status, request)
	if status.Workflow == nil {
		key := cmp.Or(app.Annotations[oam.AnnotationPublishVersion], revision.RunInStatus(app).Key())
		status.Workflow = &v1beta1.WorkflowStatus{AppRevision: key, StartTime: now}
	}
	run := status.Workflow
	if !run.Finished {
		_ = workflow.Terminate(run) // it fails only for a run that has finished
		run.EndTime = now
	}
	run.Phase, run.Terminated, run.Finished, run.Message = v1beta1.WorkflowTerminated, true, true, "rolled back "+request.String()
	status.Conditions.Remove(v1beta1.ConditionRollbackRequested)
	if !revision.IsRolledBack(status) {
		status.Conditions.Remove(v1beta1.ConditionRolledBack) // an earlier refusal is no answer to this request
	}
}

func (i Instant) String() string {
	if len(i.Clusters) == 0 {
		return "to " + i.Revision
	}
	return fmt.Sprintf("to %s on cluster %s", i.Revision, strings.Join(i.Clusters, ", "))
}

// Covers reports whether a cluster is to go back.
func (i Instant) Covers(cluster string) bool {
	return len(i.Clusters) == 0 || slices.Contains(i.Clusters, cluster)
}

// Condition returns the condition RolledBack, without its time. remarks say what has not gone back.
func (i Instant) Condition(remarks ...string) v1beta1.Condition {
	message := fmt.Sprintf("Rolled back %s on request. This holds until the next edit or restart.", i)
	return v1beta1.Condition{
		Type: v1beta1.ConditionRolledBack, Status: corev1.ConditionTrue, Reason: v1beta1.ReasonRequested,
		Message: strings.Join(append([]string{message}, remarks...), " "),
	}
}

// Refusal returns the condition RolledBack of a request that cannot be carried out. good is nil if the revision is not stored.
func (i Instant) Refusal(good *revision.Revision, moves []extensions.StateMove) (c v1beta1.Condition, isRefused bool) {
	c = v1beta1.Condition{Type: v1beta1.ConditionRolledBack, Status: corev1.ConditionFalse}
	if !good.HasSucceeded() {
		c.Reason, c.Message = v1beta1.ReasonNoGoodRevision, fmt.Sprintf("Revision %s is not stored, or has not succeeded.", i.Revision)
	} else if len(moves) > 0 {
		c.Reason, c.Message = v1beta1.ReasonStateMoved, describeMove(moves[0])
	}
	return c, c.Reason != ""
}

// InstantProgress is the annotation inventory.AnnotationInstant. The tracker that has it gets the good manifests cluster by cluster.
type InstantProgress struct {
	ID string `json:"id"`
	// Source names the tracker that has the good manifests. Without one, the revision is rendered again.
	Source string `json:"source,omitempty"`
	// Recorded has the clusters whose manifests this tracker has got.
	Recorded []string `json:"recorded,omitempty"`
}

// Progress returns the tracker that has been made for the request, or nil.
func (i Instant) Progress(trackers inventory.Trackers) (*inventory.Tracker, InstantProgress) {
	for _, t := range trackers {
		var progress InstantProgress
		if json.Unmarshal([]byte(t.Object.Annotations[inventory.AnnotationInstant]), &progress) == nil && progress.ID == i.ID {
			return t, progress
		}
	}
	return nil, InstantProgress{}
}

// Begin returns the progress that the request starts with.
func (i Instant) Begin(trackers inventory.Trackers, history revision.History, good *revision.Target) InstantProgress {
	progress := InstantProgress{ID: i.ID}
	source := trackers.First(func(t *inventory.Tracker) bool { return t.Revision() == i.Revision && t.HasServed(history) })
	if source != nil && !good.Rules().AppliesOnce() { // under apply-once it may have no manifests
		progress.Source = source.Name()
	}
	return progress
}

// Encode returns the annotation's value.
func (p InstantProgress) Encode() string {
	text, _ := json.Marshal(p) // strings always encode
	return string(text)
}
