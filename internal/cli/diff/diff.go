// Package diff says what the controller would do to a cluster's objects if an Application or a definition were applied.
//
// It uses the controller's own planning, renderer and applier, and sends the server only reads and dry runs. No step runs and,
// except for rendering a chart, no template's call is made. What depends on one is reported as unknown, and is never taken to be deleted.
package diff

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// Differ looks at a hub cluster and its members.
type Differ struct {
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
	// Policies has the flags for scoped policies. Its feature gates are those above.
	Policies revision.PolicyRules
	// Support is nil if each Application is to be taken at its word about expressions.
	Support        *support.Gates
	NoRestrictions bool
}

// Diff is what would become of one Application's objects.
type Diff struct {
	Application types.NamespacedName
	Changes     []Change
	// Notes say when the changes would come, and what stays. Unknowns say what cannot be known.
	Notes, Unknowns []string
	// Warnings say what the controller would go on in spite of.
	Warnings []string
	// Errors are what would stop the controller, or has stopped the diff.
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

func (c *Change) hold(cause *prune.UnconfirmedError) {
	c.Held = true
	c.Remark += "; held until that is confirmed, because " + cause.Reason.Describe()
}

// job is the making of one diff.
type job struct {
	*Differ
	Diff

	app    *v1beta1.Application
	target *revision.Target
	// inventory is the trackers as the run in status has them.
	inventory  *inventory.Inventory
	deliveries placement.Deliveries
	// isNewRun is false if the run in status is to be shown, from where it is. isLaterRun says that it is a later run of its revision.
	isNewRun, isLaterRun bool

	// wanted holds the rendered objects in order.
	wanted []wanted
	// dryRuns has their dry runs. Of an object that is rendered twice, only the last has a result.
	dryRuns []*dryRun
	// unknown holds the components and policies whose objects are not all known.
	unknown map[string]bool
	// sensitive holds the objects into which a value from a Secret has been put, or would be.
	sensitive sets.Set[live.Key]
	// accounted, unless it is nil, holds the objects that have been rendered here. Any other may be sensitive too.
	accounted sets.Set[live.Key]
	output    Output
	// unreachable says why each member that is needed cannot be asked.
	unreachable map[string]error
	// releases holds the Helm releases that are still wanted.
	releases []placedRelease
	// prerequisites holds the namespaces and the objects of crds/ that they have already, and keep.
	prerequisites []live.Key
}

// placedRelease names a Helm release. Each cluster has its own of that name.
type placedRelease struct{ cluster, name string }

type wanted struct {
	object *unstructured.Unstructured
	entry  inventory.Entry
	// release is set for an object of a Helm release.
	source, release string
	sensitive       bool
	// takesOver is set for a CRD that a Helm release upgrades, although no Application may own it yet.
	takesOver bool
	// lateFor is set for an object of a PostDispatch trait.
	lateFor *placement.Instance
}

// Of returns the diff of an Application as it would be. Its status is the cluster's, and empty if it is new.
func (f *Differ) Of(ctx context.Context, app *v1beta1.Application) Diff {
	j := f.newJob(app)
	j.fail(j.run(ctx))
	j.reportUnreachable()
	return j.Diff
}

func (f *Differ) newJob(app *v1beta1.Application) *job {
	return &job{
		Differ: f, Diff: Diff{Application: client.ObjectKeyFromObject(app)}, app: app,
		unknown: map[string]bool{}, sensitive: sets.New[live.Key](), unreachable: map[string]error{},
	}
}

func (j *job) fail(err error) {
	if err != nil && !j.isUnreachable(err) {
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
	next, err := j.nextRevision(ctx, latest)
	if err != nil || next == nil {
		return err
	}
	j.isNewRun = next != latest
	if latest == nil || !latest.WasMadeFrom(&j.app.Spec) && j.isNewRun {
		for _, conflict := range validate.Conflicts(&next.Snapshot.Definitions, j.app.Spec.Components) {
			j.fail(conflict)
		}
	}
	if err := j.readRecords(ctx, next); err != nil {
		return err
	}
	return j.compareRun(ctx)
}

// readRecords reads the revision's policies and the Application's trackers.
func (j *job) readRecords(ctx context.Context, r *revision.Revision) error {
	if hold := inspect.Hold(j.app); hold != "" {
		j.notef("nothing happens while %s", hold)
	}
	app := j.app
	if r.Object == nil { // with what scoped policies add
		app = j.app.DeepCopy()
		app.Labels, app.Annotations = r.Snapshot.Application.Labels, labels.Merge(app.Annotations, r.Snapshot.Application.Annotations)
	}
	if _, err := policy.RulesOf(r.Snapshot.Application.Spec.Policies, nil); err != nil {
		return err
	}
	j.target = revision.NewTarget(app, r, revision.RunInStatus(j.app), j.Gates.SingleStage)
	if err := prune.CheckPolicies(j.target.ProtectingRules()...); err != nil {
		j.notef("%v", err)
	}
	inspect.Probe(j.Inspector.Cluster.Fleet(), inspect.ClustersOf(j.app)) // or those that are down would be waited for in turn
	trackers, err := j.Inspector.Trackers(ctx, j.app)
	if err != nil {
		return err
	}
	j.inventory, j.sensitive = inventory.New(j.target, trackers.All()), trackers.All().SensitiveKeys()
	return nil
}

// compareRun finds the changes of a whole run of the revision.
func (j *job) compareRun(ctx context.Context) error {
	faults := len(j.Errors)
	if err := j.render(ctx); err != nil || len(j.Errors) > faults {
		return err
	}
	j.tryOnServer(ctx)
	if len(j.Errors) == faults { // a run that fails prunes nothing
		j.prune(ctx)
	}
	return nil
}

func (j *job) isSensitive(key live.Key) bool {
	return j.sensitive.Has(key) || j.accounted != nil && !j.accounted.Has(key)
}

func (j *job) notef(format string, args ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, args...))
}

func (j *job) warnf(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

func (j *job) unknownf(format string, args ...any) {
	j.Unknowns = append(j.Unknowns, fmt.Sprintf(format, args...))
}
