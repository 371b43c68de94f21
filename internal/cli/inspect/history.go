package inspect

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// superseded is the result of a run that another took over from before it was recorded.
const superseded v1beta1.WorkflowPhase = "superseded"

// Release is one stored revision, and how its last run went.
type Release struct {
	Number         int64                 `json:"revision"`
	Name           string                `json:"name"`
	Current        bool                  `json:"current"`
	PublishVersion string                `json:"publishVersion,omitempty"`
	Created        metav1.Time           `json:"created"`
	Result         v1beta1.WorkflowPhase `json:"result"`
	Message        string                `json:"message,omitempty"`
	// Changes says what differs from the stored revision before it.
	Changes []string `json:"changes,omitempty"`

	// Acts are those that were done while it was in force, and the edits that made it.
	Acts []audit.Act `json:"acts,omitempty"`
	// Diff is left for the caller to fill in.
	Diff string `json:"diff,omitempty"`
	// Revision is nil if it cannot be decoded, which Message then says.
	Revision *revision.Revision `json:"-"`
}

// History returns the revisions that are still stored, lowest number first.
func (i *Inspector) History(ctx context.Context, app *v1beta1.Application) ([]Release, error) {
	stored, err := i.Stored(ctx, app)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(stored, func(a, b *v1beta1.ApplicationRevision) int {
		return cmp.Compare(revision.Number(a.Name), revision.Number(b.Name))
	})
	releases, acts := make([]Release, len(stored)), ActsOf(app)
	for n, object := range stored {
		releases[n] = releaseOf(app, object)
		releases[n].Acts = slices.DeleteFunc(slices.Clone(acts), func(act audit.Act) bool { return act.Revision != releases[n].Number })
		if n > 0 && releases[n-1].Revision != nil && releases[n].Revision != nil {
			releases[n].Changes = changesBetween(releases[n-1].Revision.Snapshot, releases[n].Revision.Snapshot)
		}
	}
	return releases, nil
}

// ActsOf returns who did what, oldest first. Only the controller can check a signature, so an act that it has not seen is unverified.
func ActsOf(app *v1beta1.Application) []audit.Act {
	log := audit.Entry.In(&app.Status)
	for i := range log.Acts {
		log.Acts[i].Signature = ""
	}
	return log.Acts
}

func releaseOf(app *v1beta1.Application, object *v1beta1.ApplicationRevision) Release {
	r := Release{
		Number: revision.Number(object.Name), Name: object.Name, Created: object.CreationTimestamp, Result: superseded,
		Current:        app.Status.LatestRevision != nil && app.Status.LatestRevision.Name == object.Name,
		PublishVersion: object.Annotations[oam.AnnotationPublishVersion],
	}
	run := object.Status.Workflow
	if r.Current {
		run = cmp.Or(app.Status.Workflow, &v1beta1.WorkflowStatus{Phase: v1beta1.WorkflowInitializing})
	}
	if run != nil {
		r.Result, r.Message = run.Phase, run.Message
	}
	var err error
	r.Revision, err = revision.Open(object, DecompressedBytes)
	if err != nil {
		r.Message = err.Error()
	}
	return r
}

func changesBetween(old, recent *v1beta1.Snapshot) (changes []string) {
	type spec = v1beta1.ApplicationSpec
	before, after := &old.Application.Spec, &recent.Application.Spec
	left := make(map[string]v1beta1.Component, len(before.Components))
	for _, component := range before.Components {
		left[component.Name] = component
	}
	for _, component := range after.Components {
		was, existed := left[component.Name]
		delete(left, component.Name)
		if !existed {
			changes = append(changes, "added "+component.Name)
		} else if !revision.SameSpec(&spec{Components: []v1beta1.Component{was}}, &spec{Components: []v1beta1.Component{component}}) {
			changes = append(changes, "changed "+component.Name)
		}
	}
	for _, component := range before.Components {
		if _, dropped := left[component.Name]; dropped {
			changes = append(changes, "removed "+component.Name)
		}
	}
	if !revision.SameSpec(&spec{Policies: before.Policies}, &spec{Policies: after.Policies}) {
		changes = append(changes, "policies")
	}
	if !revision.SameSpec(&spec{Workflow: before.Workflow}, &spec{Workflow: after.Workflow}) {
		changes = append(changes, "workflow")
	}
	for _, moved := range movedBetween(old, recent) {
		changes = append(changes, moved.String())
	}
	return changes
}
