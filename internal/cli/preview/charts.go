package preview

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/manifests"
	"mizzen.dev/mizzen/internal/plan/render"
)

// withCharts renders, and waits for the download of any chart. That wait does not count as the time of an evaluation.
func (r *run) withCharts(ctx context.Context, in render.Input, do func(context.Context, render.Input) (*render.Result, error)) (*render.Result, error) {
	ctx = helm.WithCaller(ctx, helm.Caller{
		App: client.ObjectKeyFromObject(r.app), Cluster: live.ClusterName(in.Placement.Cluster), KubeVersion: in.ClusterVersion.GitVersion,
	})
	return cueeval.Await(ctx, func() (*render.Result, error) { return do(ctx, in) })
}

// unpackReleases replaces the record of each Helm release with the other objects that a first install makes: the prerequisites and
// the pre-install hooks ahead of all, and the post-install hooks at the end.
func (r *run) unpackReleases(path, subject string, objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	for {
		i := slices.IndexFunc(objects, helm.HasPlan)
		if i < 0 {
			return objects
		}
		record := objects[i]
		plan, err := helm.TakePlan(record)
		var first, last []*unstructured.Unstructured
		if err == nil {
			first, last, err = unmanagedObjects(plan)
		}
		if err != nil {
			r.Report.Addf(report.Error, r.app.doc.At(path), "%s: %v", subject, err)
			return nil
		}
		objects = slices.Delete(objects, i, i+1)
		for _, object := range objects {
			if helm.Reclaim(object, plan.Record.Key()) {
				live.SendTo(object, plan.Cluster)
			}
		}
		for _, object := range slices.Concat(first, last) {
			deliver.LabelUnmanaged(object, record)
			live.SendTo(object, plan.Cluster)
		}
		objects = slices.Concat(first, objects, last)
		for _, object := range objects {
			if live.RefOf(object).IsPrerequisite() {
				object.SetNamespace("")
			}
		}
		r.reportAssumptions(path, subject, plan.Assumed)
		if plan.Record.Notes.StaleDigest {
			r.Report.Addf(report.Warning, r.app.doc.At(path+".properties.chart"), "%s: %s", subject, helm.DescribeStaleDigest(plan.Record.Key()))
		}
	}
}

func unmanagedObjects(plan *helm.Plan) (first, last []*unstructured.Unstructured, err error) {
	first, err = plan.PrerequisiteObjects()
	if err != nil || plan.SkipHooks {
		return first, nil, err
	}
	before, after, err := plan.Record.Hooks()
	for _, hook := range before {
		first = append(first, hook.AsWritten())
	}
	for _, hook := range after {
		last = append(last, hook.AsWritten())
	}
	return first, last, err
}

// leftOutForChart reports a chart that could not be fetched or rendered, and whether err is of that kind.
func (r *run) leftOutForChart(path, subject string, err error) bool {
	failure, failed := errors.AsType[*helm.OfflineError](err)
	if !failed {
		return false
	}
	r.reportAssumptions(path, subject, failure.Assumptions)
	if failure.Uncertain {
		r.Report.Addf(report.Warning, r.app.doc.At(path), "%s is left out, since its chart fails here, though it may not on a cluster: %v", subject, failure)
	} else {
		r.Report.Addf(report.Error, r.app.doc.At(path), "%s: %v", subject, failure)
	}
	return true
}

func (r *run) reportAssumptions(path, subject string, assumed helm.Assumptions) {
	at := func(property string) manifests.Position { return r.app.doc.At(path + ".properties." + property) }
	for _, name := range assumed.MissingValues {
		r.Report.Addf(report.Warning, at("valuesFrom"), "%s is rendered without the values of %s; give it with -f", subject, name)
	}
	for _, name := range assumed.MissingOptionalValues {
		r.Report.Addf(report.Note, at("valuesFrom"), "%s is rendered without the optional values of %s; give it with -f", subject, name)
	}
	if name := assumed.MissingCredentials; name != "" {
		r.Report.Addf(report.Note, at("chart.auth"), "%s: the chart is asked for without the credentials of %s; give it with -f", subject, name)
	}
	if len(assumed.Lookups) > 0 {
		r.Report.Addf(report.Note, at("chart"), "%s: lookup finds nothing here, and the chart looks up %s", subject, strings.Join(assumed.Lookups, ", "))
	}
	if assumed.ReadsAPIVersions {
		r.Report.Addf(report.Note, at("chart"), "%s: the chart may ask which APIs the cluster has; here those are Kubernetes' stable ones and --api-versions", subject)
	}
}
