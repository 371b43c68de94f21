// Package diff says what the controller would do to a cluster's objects if an Application or a definition were applied.
//
// It uses the controller's own renderer and applier, and sends the server only reads and dry runs. No step runs and, but for
// rendering a chart, no template's call is made. What depends on one is reported as unknown, and is never taken to be deleted.
package diff

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/course"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Forecaster looks at a control plane and its members.
type Forecaster struct {
	Inspector *inspect.Inspector
	// Catalog finds definitions as they would be once Given is applied.
	Catalog *catalog.Catalog
	// Given holds the definitions, Workflows and Policies that are about to be applied.
	Given          []client.Object
	Copier         catalog.Copier
	Renderer       *render.Renderer
	Applier        *apply.Applier
	Health         *health.Checker
	ClusterVersion version.Info
	Gates          Gates
}

// Gates are the controller's. The zero value is for one that is not known: what an Application uses is taken to be on.
type Gates struct {
	NoScopedPolicies, NoDeprecatedSelector, ApplyOnce, SingleStage bool
	// GlobalPolicies is nil if it is to be told from each Application's status.
	GlobalPolicies *bool
}

// Forecast is what would become of one Application's objects.
type Forecast struct {
	Application types.NamespacedName
	Changes     []Change
	// Notes say when the changes would come, and what stays. Unknowns say what cannot be foreseen.
	Notes, Unknowns []string
	// Errors are what would stop the controller, or has stopped the forecast.
	Errors []error
}

// Action is what happens to an object.
type Action string

// The actions. Release leaves the object in place, and no longer the Application's.
const (
	Create   Action = "create"
	Update   Action = "update"
	Recreate Action = "recreate"
	Delete   Action = "delete"
	Release  Action = "release"
)

// Change is one object's.
type Change struct {
	Action Action
	Ref    live.Ref
	// Remark says where the object comes from, or why this becomes of it.
	Remark string
	// Held is set for a deletion that would wait for confirmation.
	Held bool
	// before and after are YAML that is fit to print. They are empty where there is no object.
	before, after []byte
}

func (c *Change) hold(cause *apply.UnconfirmedError) {
	c.Held = true
	c.Remark += "; held until that is confirmed, because " + cause.Reason.Describe()
}

// job is the making of one forecast.
type job struct {
	*Forecaster
	Forecast
	app      *v1beta1.Application
	ledger   *tracker.Ledger
	trackers []*tracker.Tracker
	revision *revision.Revision
	rules    *policy.Rules
	course   course.Course
	// wanted holds the rendered objects in order.
	wanted []wanted
	// rehearsed has their dry runs. Of an object that is rendered twice, only the last has one.
	rehearsed []*rehearsal
	// unsure holds the components and policies whose objects are not all known.
	unsure map[string]bool
	// sensitive holds the objects into which a value from a Secret has been put, or would be.
	sensitive sets.Set[live.Key]
	// accounted, unless it is nil, holds the objects that have been rendered here. Any other may be sensitive too.
	accounted sets.Set[live.Key]
	output    Output
	// unseen says why each member that is needed cannot be asked.
	unseen map[string]error
	// releases holds the Helm releases that are still wanted.
	releases []placedRelease
	// groundwork holds the namespaces and the objects of crds/ that they have already, and keep.
	groundwork []live.Key
	// ofLaterRun is set if the revision's own run is not the one to foresee, so that what its tracker lists may go too.
	ofLaterRun bool
}

// placedRelease names a Helm release. Each cluster has its own of that name.
type placedRelease struct{ cluster, name string }

type wanted struct {
	object *unstructured.Unstructured
	// release is set for an object of a Helm release.
	source, release string
	sensitive       bool
	// ofPolicy is set for an object of a policy, and lateFor for one of a PostDispatch trait.
	ofPolicy bool
	lateFor  *course.Unit
}

// Of forecasts for an Application as it would be. Its status is the cluster's, and empty if it is new.
func (f *Forecaster) Of(ctx context.Context, app *v1beta1.Application) Forecast {
	j := f.newJob(app)
	j.fail(j.run(ctx))
	j.reportUnseen()
	return j.Forecast
}

func (f *Forecaster) newJob(app *v1beta1.Application) *job {
	return &job{
		Forecaster: f, Forecast: Forecast{Application: client.ObjectKeyFromObject(app)}, app: app,
		unsure: map[string]bool{}, sensitive: sets.New[live.Key](), unseen: map[string]error{},
	}
}

func (j *job) fail(err error) {
	if err != nil && !j.isOutOfSight(err) {
		j.Errors = append(j.Errors, err)
	}
}

func (j *job) run(ctx context.Context) error {
	if !j.app.DeletionTimestamp.IsZero() {
		j.notef("it is being deleted, so nothing is rolled out")
		return nil
	}
	latest, err := j.Inspector.Latest(ctx, j.app)
	if err != nil {
		return err
	}
	if j.revision, err = j.nextRevision(ctx, latest); err != nil || j.revision == nil {
		return err
	}
	if err := j.readRecords(ctx); err != nil {
		return err
	}
	return j.foresee(ctx)
}

// readRecords reads the revision's policies and the Application's trackers.
func (j *job) readRecords(ctx context.Context) (err error) {
	if hold := inspect.Hold(j.app); hold != "" {
		j.notef("nothing happens while %s", hold)
	}
	subject := j.subject()
	if j.rules, err = policy.RulesOf(subject.Spec.Policies, subject.Labels); err != nil {
		return err
	}
	if j.rules.Doubt != nil {
		j.notef("nothing is deleted until this is corrected: %v", j.rules.Doubt)
	}
	inspect.Probe(j.Inspector.Cluster.Fleet(), inspect.ClustersOf(j.app)) // or those that are down would be waited for in turn
	if j.ledger, err = j.Inspector.Ledger(ctx, j.app); err != nil {
		return err
	}
	j.trackers = j.ledger.All()
	for _, t := range j.trackers {
		for _, entry := range t.Entries {
			if tracker.NotesOf(entry).Sensitive {
				j.sensitive.Insert(tracker.KeyOf(entry))
			}
		}
	}
	return nil
}

// foresee finds the changes of a whole run of the revision.
func (j *job) foresee(ctx context.Context) error {
	faults := len(j.Errors)
	if err := j.render(ctx, j.subject()); err != nil || len(j.Errors) > faults {
		return err
	}
	// A run that fails sweeps nothing.
	if keys := j.rehearse(ctx); len(j.Errors) == faults {
		j.sweep(ctx, keys)
	}
	return nil
}

func (j *job) isSensitive(key live.Key) bool {
	return j.sensitive.Has(key) || j.accounted != nil && !j.accounted.Has(key)
}

func (j *job) notef(format string, args ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, args...))
}

func (j *job) unknownf(format string, args ...any) {
	j.Unknowns = append(j.Unknowns, fmt.Sprintf(format, args...))
}
