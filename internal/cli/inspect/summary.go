package inspect

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
)

// Currency says whether a revision has today's definitions.
type Currency string

// The currencies.
const (
	Current Currency = "current"
	Behind  Currency = "behind"
	Unknown Currency = "unknown"
)

// Summary is an Application in one line.
type Summary struct {
	Name      string      `json:"name"`
	Namespace string      `json:"namespace"`
	Created   metav1.Time `json:"created"`
	State     State       `json:"state"`
	Cause     string      `json:"cause,omitempty"`
	// Phase is the controller's last word, which is of something earlier while State is Pending.
	Phase              v1beta1.Phase `json:"phase,omitempty"`
	Generation         int64         `json:"generation"`
	ObservedGeneration int64         `json:"observedGeneration"`
	Revision           string        `json:"revision,omitempty"`
	PublishVersion     string        `json:"publishVersion,omitempty"`
	Shard              string        `json:"shard,omitempty"`
	Clusters           []string      `json:"clusters,omitempty"`
	// Placed counts each component once for each place to which it has been delivered.
	Placed      int      `json:"placed"`
	Healthy     int      `json:"healthy"`
	Definitions Currency `json:"definitions"`
	Behind      []Moved  `json:"behind,omitempty"`
	// Warnings are troubles that do not decide the state, and what could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// Summarize returns the state of an Application.
func (i *Inspector) Summarize(ctx context.Context, app *v1beta1.Application) Summary {
	summary, _ := i.summarize(ctx, app)
	return summary
}

func (i *Inspector) summarize(ctx context.Context, app *v1beta1.Application) (Summary, *revision.Revision) {
	s := Summary{
		Name: app.Name, Namespace: app.Namespace, Created: app.CreationTimestamp, Phase: app.Status.Phase,
		Generation: app.Generation, ObservedGeneration: app.Status.ObservedGeneration,
		PublishVersion: app.Annotations[oam.AnnotationPublishVersion], Placed: len(app.Status.Services), Definitions: Unknown,
		Shard: app.Labels[oam.LabelShard], Clusters: ClustersOf(app),
	}
	if ref := app.Status.LatestRevision; ref != nil {
		s.Revision = ref.Name
	}
	for _, service := range app.Status.Services {
		if service.Healthy {
			s.Healthy++
		}
	}
	latest, err := i.Latest(ctx, app)
	if latest != nil {
		s.Behind, err = i.Behind(ctx, app, latest)
		if len(s.Behind) > 0 {
			s.Definitions = Behind
		} else if err == nil {
			s.Definitions = Current
		}
	}
	newRun := whyNewRunByStatus(app)
	if latest != nil {
		var unknown error
		newRun, unknown = i.WhyNewRun(ctx, app, latest, isRestartDue(app))
		if unknown != nil {
			s.Warnings = append(s.Warnings, unknown.Error())
		}
	}
	s.State, s.Cause = facts{app: app, latest: latest, behind: s.Behind, newRun: newRun}.state()
	// What could not be read may ask for another run. A user who will never be allowed to read it has only status to go by.
	if _, isRequest := errors.AsType[*url.Error](err); s.State == Ready && (isRequest || apierrors.ReasonForError(err) != "") && !apierrors.IsForbidden(err) {
		s.State, s.Cause = Pending, err.Error()
	} else if err != nil {
		s.Warnings = append(s.Warnings, err.Error())
	}
	if hold := Hold(app); hold != "" && hold != s.Cause {
		s.Warnings = append(s.Warnings, hold)
	}
	if s.State == Failed && len(s.Behind) > 0 {
		s.Warnings = append(s.Warnings, wayToTodaysDefinitions(app))
	}
	if degraded := status.Degraded(&app.Status); degraded != nil && !strings.Contains(s.Cause, status.DescribeUnhealthy(*degraded)) {
		s.Warnings = append(s.Warnings, status.DescribeUnhealthy(*degraded))
	}
	for _, condition := range app.Status.Conditions {
		if warning, found := warningConditions[condition.Type]; found && condition.Status == warning && condition.Message != s.Cause {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %s", condition.Type, condition.Message))
		}
	}
	return s, latest
}

// warningConditions do not decide the state. Each is a warning while it has that status.
var warningConditions = map[v1beta1.ConditionType]corev1.ConditionStatus{
	v1beta1.ConditionStateKeep: corev1.ConditionFalse, v1beta1.ConditionSynced: corev1.ConditionFalse, v1beta1.ConditionRolledBack: corev1.ConditionFalse,
	v1beta1.ConditionDeletionHeld: corev1.ConditionTrue, v1beta1.ConditionSpecHeld: corev1.ConditionTrue, v1beta1.ConditionFieldsIgnored: corev1.ConditionTrue,
	v1beta1.ConditionChartWarning: corev1.ConditionTrue,
}
