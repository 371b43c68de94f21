package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// Renderer answers #Render. It reads under the identity in the request's context, and is safe for concurrent use.
type Renderer struct {
	Cluster *objcache.Cluster
	// Evaluators run the charts' templates, with Evaluate.
	Evaluators cueeval.Transport
	Limits     Limits

	downloads downloader
}

// CachedBytes returns the size of the archives that are in memory.
func (r *Renderer) CachedBytes() int { return r.downloads.archives.bytes() }

// Limits bound a download, and what is kept of it.
type Limits struct {
	Download time.Duration
	// ArchiveBytes is --max-http-reply-bytes. DecompressedBytes is --max-decompressed-bytes, which an index must fit in.
	ArchiveBytes, DecompressedBytes int64
	Cache                           CacheSettings
}

// Result is what #Render returns.
type Result struct {
	// Resources are the chart's objects, and last the Helm release's record.
	Resources []*unstructured.Unstructured `json:"resources"`
	Notes     string                       `json:"notes,omitempty"`
	// Sensitive is true if they may hold a value from a Secret.
	Sensitive bool `json:"-"`
}

// HasSecrets reports whether any of the chart's objects is a Secret.
func (r Result) HasSecrets() bool {
	return slices.ContainsFunc(r.Resources, func(object *unstructured.Unstructured) bool { return live.RefOf(object).IsSecret() && !HasPlan(object) })
}

// Render returns the revision that a Helm release should be at. That is the stored one for as long as the chart and the values
// stay the same, so a chart's random values are generated only once. An error quotes nothing from a Secret.
func (r *Renderer) Render(ctx context.Context, params Params) (Result, error) {
	req, err := newRequest(ctx, params)
	if err != nil {
		return Result{}, err
	}
	plan := req.newPlan()
	var latest *Record
	plan.History, latest, err = r.history(ctx, req)
	if err != nil {
		return Result{}, err
	}
	asked := fmt.Sprintf("%x", digestOf(params.Chart, params.Values, params.ValuesFrom))
	if req.staysUnchanged(latest, asked) {
		plan.Record = latest
	} else if err := r.revise(ctx, req, plan, latest); err != nil {
		return Result{}, err
	}
	if plan.Record == latest {
		plan.History = plan.History[:len(plan.History)-1]
	}
	plan.Record.Notes.Asked = asked
	return req.result(plan)
}

func (r request) newPlan() *Plan {
	options := r.Options
	return &Plan{
		Cluster: r.Cluster, SkipHooks: options.SkipHooks, Wait: options.Wait || options.Atomic, Atomic: options.Atomic, CleanupOnFail: options.CleanupOnFail,
		Timeout: r.timeout, MaxHistory: cmp.Or(max(options.MaxHistory, 0), defaultMaxHistory), CRDPolicy: r.crds,
	}
}

// result returns the objects of a plan that has its record.
func (r request) result(plan *Plan) (Result, error) {
	notes := &plan.Record.Notes
	notes.PublishVersion, notes.SkipHooks, notes.Timeout = r.PublishVersion, r.Options.SkipHooks, r.timeout
	if notes.Timeout == defaultTimeout {
		notes.Timeout = 0
	}
	notes.RestoresNamespace = notes.RestoresNamespace && r.createsNamespace()
	notes.Uninstall = nil // it is wanted again

	objects, err := forTemplates(plan.Record, r.Options.RecreatePods)
	if err == nil {
		_, _, err = plan.Record.Hooks()
	}
	if err != nil {
		return Result{}, fmt.Errorf("the chart's output: %w", err)
	}
	record, err := plan.object()
	return Result{Resources: append(objects, record), Notes: plan.Record.Info.Notes, Sensitive: notes.Sensitive}, err
}

// staysUnchanged reports whether a Helm release stays as it is, even if the chart or the sources of its values have changed.
func (r request) staysUnchanged(latest *Record, asked string) bool {
	if latest == nil || latest.Notes.Asked != asked {
		return false
	}
	isInUse := latest.IsDeployed() || latest.IsPending()
	isPublished := r.PublishVersion != "" && r.PublishVersion == latest.Notes.PublishVersion
	return isInUse && (r.Settled || isPublished)
}

// revise gives the plan the latest record if that has the same chart and values, and otherwise a new one.
func (r *Renderer) revise(ctx context.Context, req request, plan *Plan, latest *Record) error {
	j, d, err := req.gather(ctx, r.Cluster.Fetch, r.Limits)
	if err != nil {
		return err
	}
	chart, err := r.downloads.get(ctx, d)
	if err != nil {
		return err
	}
	j.Archive = chart.data
	input := fmt.Sprintf("%x", digestOf(sha256.Sum256(j.Archive), j.Values))
	hasSameInput := latest != nil && latest.Notes.Input == input
	if hasSameInput && (latest.IsDeployed() || latest.IsPending() || latest.isFailed()) {
		plan.Record, latest.Notes.Sensitive = latest, latest.Notes.Sensitive || j.Sensitive
		err = r.recheckCRDs(ctx, req, plan, j)
	} else {
		err = r.renderRevision(ctx, req, plan, j, latest)
	}
	if err != nil {
		return err
	}
	if req.Rollback && plan.Record != latest && plan.Record.Notes.Upgrade {
		// Helm would copy that revision's manifest. No tracker has its digest any more, so it has been rendered again.
		plan.Record.Notes.RollbackTo = lastServedWith(input, plan.History)
		plan.Record.Waiting("starting")
	}
	plan.Record.Notes.Input, plan.Record.Notes.StaleDigest = input, chart.staleDigest
	return nil
}

// recheckCRDs puts crds/ into the plan of a revision that stays, if there may be something to do about them.
func (r *Renderer) recheckCRDs(ctx context.Context, req request, plan *Plan, j job) error {
	if req.Settled || !plan.Record.Notes.CRDs.needsCheck(req.crds) {
		return nil
	}
	j.OnlyCRDs, plan.RechecksCRDs = true, true
	out, err := evaluate(ctx, r.Evaluators, &j, r.finderIn(req.Cluster))
	plan.setCRDs(out.CRDs)
	return err
}

// renderRevision gives the plan a new record, or the latest if that is another writer's of the same chart and values.
func (r *Renderer) renderRevision(ctx context.Context, req request, plan *Plan, j job, latest *Record) error {
	j.Release = req.next(plan.History)
	if err := r.describeCluster(req.Cluster, &j); err != nil {
		return fmt.Errorf("rendering the chart: %w", err)
	}
	out, err := evaluate(ctx, r.Evaluators, &j, r.finderIn(req.Cluster))
	if err != nil {
		return err
	}
	isAdoptable := latest != nil && latest.Notes.Input == "" && latest.IsDeployed()
	if isAdoptable && latest.identity() == identityOf(out.Chart, j.Values) {
		plan.Record, latest.Notes = latest, Notes{Sensitive: j.Sensitive, Upgrade: latest.Version > 1}
		if !req.Settled && out.CRDs != "" {
			plan.RechecksCRDs = true
			plan.setCRDs(out.CRDs)
		}
		return nil
	}
	req.startRevision(plan, j, out)
	if latest != nil && j.Release.IsUpgrade {
		plan.Record.Info.FirstDeployed = latest.Info.FirstDeployed
	}
	return nil
}

// next describes the revision that follows a history, as templates see it in .Release.
func (r request) next(history []Revision) common.ReleaseOptions {
	upgrade := isInstalled(history)
	next := common.ReleaseOptions{Name: r.release.Name, Namespace: r.release.Namespace, Revision: 1, IsUpgrade: upgrade, IsInstall: !upgrade}
	if len(history) > 0 {
		next.Revision += history[len(history)-1].Version
	}
	return next
}

// startRevision gives the plan the record and the prerequisites of a chart that has been rendered.
func (r request) startRevision(plan *Plan, j job, out outcome) {
	now := time.Now()
	plan.Record = &Record{stored: stored{Chart: out.Chart, Config: j.Values, Release: releasev1.Release{
		Name: r.release.Name, Namespace: r.release.Namespace, Version: j.Release.Revision, Manifest: out.Manifest, Hooks: out.Hooks,
		Info: &releasev1.Info{FirstDeployed: now, LastDeployed: now, Notes: out.Notes}, ApplyMethod: string(releasev1.ApplyMethodServerSideApply),
	}}}
	plan.Record.Notes = Notes{Sensitive: j.Sensitive, Upgrade: j.Release.IsUpgrade}
	plan.Record.Waiting("starting")
	plan.setCRDs(out.CRDs)
	if r.createsNamespace() {
		plan.AddNamespace()
	}
}

func (r request) createsNamespace() bool {
	return isOn(r.Options.CreateNamespace) && (r.Cluster != "" || r.release.Namespace != r.App.Namespace)
}

// gather reads the values and the credentials. The job lacks the archive that the download gets.
func (r request) gather(ctx context.Context, read Reader, limits Limits) (j job, d download, err error) {
	d = download{limits: limits, cache: r.Options.Cache, namespace: r.App.Namespace}
	d.location, err = r.Chart.locate()
	if err != nil {
		return j, d, err
	}
	j.Values, j.Sensitive, err = r.values(ctx, read)
	if err != nil {
		return j, d, err
	}
	d.credentials, err = r.credentials(ctx, read, d.url)
	if err != nil {
		return j, d, fmt.Errorf("chart.auth: %w", err)
	}
	j.IncludeCRDs, j.Sensitive = r.crds != CRDsSkip, j.Sensitive || r.Sensitive
	return j, d, nil
}
