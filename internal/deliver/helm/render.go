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

	charts cache
}

// Limits bound a download.
type Limits struct {
	Download time.Duration
	// ArchiveBytes is --max-http-reply-bytes. DecompressedBytes is --max-decompressed-bytes, which an index must fit in.
	ArchiveBytes, DecompressedBytes int64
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
	options := params.Options
	plan := &Plan{
		Cluster: req.Cluster, SkipHooks: options.SkipHooks, Wait: options.Wait || options.Atomic, Atomic: options.Atomic, CleanupOnFail: options.CleanupOnFail,
		Timeout: req.timeout, MaxHistory: cmp.Or(max(options.MaxHistory, 0), defaultMaxHistory),
	}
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
	notes := &plan.Record.Notes
	notes.Asked, notes.PublishVersion, notes.SkipHooks, notes.Timeout = asked, req.PublishVersion, options.SkipHooks, req.timeout
	if notes.Timeout == defaultTimeout {
		notes.Timeout = 0
	}
	notes.Uninstall = nil // it is wanted again

	objects, err := forTemplates(plan.Record, options.RecreatePods)
	if err == nil {
		_, _, err = plan.Record.Hooks()
	}
	if err != nil {
		return Result{}, fmt.Errorf("the chart's output: %w", err)
	}
	record, err := plan.object()
	return Result{Resources: append(objects, record), Notes: plan.Record.Info.Notes, Sensitive: plan.Record.Notes.Sensitive}, err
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
	j, err := r.gather(ctx, req)
	if err != nil {
		return err
	}
	input := fmt.Sprintf("%x", digestOf(sha256.Sum256(j.Archive), j.Values))
	hasSameInput := latest != nil && latest.Notes.Input == input
	if hasSameInput && (latest.IsDeployed() || latest.IsPending() || latest.isFailed()) {
		plan.Record, latest.Notes.Sensitive = latest, latest.Notes.Sensitive || j.Sensitive
		return nil
	}
	upgrade := isInstalled(plan.History)
	j.Release = common.ReleaseOptions{Name: req.release.Name, Namespace: req.release.Namespace, Revision: 1, IsUpgrade: upgrade, IsInstall: !upgrade}
	if len(plan.History) > 0 {
		j.Release.Revision += plan.History[len(plan.History)-1].Version
	}
	out, err := r.evaluate(ctx, req.Cluster, &j)
	if err != nil {
		return fmt.Errorf("rendering the chart: %w", err)
	}
	now := time.Now()
	plan.Record = &Record{stored: stored{Chart: out.Chart, Config: j.Values, Release: releasev1.Release{
		Name: req.release.Name, Namespace: req.release.Namespace, Version: j.Release.Revision, Manifest: out.Manifest, Hooks: out.Hooks,
		Info: &releasev1.Info{FirstDeployed: now, LastDeployed: now, Notes: out.Notes}, ApplyMethod: string(releasev1.ApplyMethodServerSideApply),
	}}}
	if latest != nil && latest.Notes.Input == "" && latest.IsDeployed() && latest.identity() == plan.Record.identity() {
		plan.Record = latest
		latest.Notes = Notes{Input: input, Sensitive: j.Sensitive, Upgrade: latest.Version > 1}
		return nil
	}
	if latest != nil && upgrade {
		plan.Record.Info.FirstDeployed = latest.Info.FirstDeployed
	}
	plan.Record.Notes = Notes{Input: input, Sensitive: j.Sensitive, Upgrade: upgrade}
	plan.Record.Waiting("starting")
	if j.IncludeCRDs {
		plan.Prerequisites = out.CRDs
	} else {
		plan.SkippedCRDs = out.CRDs
	}
	if isOn(req.Options.CreateNamespace) && (req.Cluster != "" || req.release.Namespace != req.App.Namespace) {
		plan.Prerequisites += fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %q}}\n", req.release.Namespace)
	}
	return nil
}

// gather reads the values and fetches the chart.
func (r *Renderer) gather(ctx context.Context, req request) (j job, err error) {
	d := download{limits: r.Limits}
	d.location, err = req.Chart.locate()
	if err != nil {
		return j, err
	}
	j.Values, j.Sensitive, err = req.values(ctx, r.Cluster.Fetch)
	if err != nil {
		return j, err
	}
	d.credentials, err = req.credentials(ctx, r.Cluster.Fetch, d.url)
	if err != nil {
		return j, fmt.Errorf("chart.auth: %w", err)
	}
	j.IncludeCRDs, j.Sensitive = isOn(req.Options.IncludeCRDs), j.Sensitive || req.Sensitive
	j.Archive, err = r.charts.get(ctx, d, req.Options.Cache)
	return j, err
}
