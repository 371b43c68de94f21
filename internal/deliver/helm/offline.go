package helm

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Offline answers #Render with no cluster. It downloads and renders a chart as Renderer would for a first install.
type Offline struct {
	Evaluators cueeval.Transport
	Limits     Limits
	// Read finds the sources of values and the credentials.
	Read Reader
	// APIVersions are served beside Kubernetes' own stable ones, each as group/version or group/version/Kind.
	APIVersions []string

	downloads downloader
}

// Assumptions is what a chart has asked for that only a cluster can tell.
type Assumptions struct {
	// MissingValues and MissingOptionalValues name the sources of valuesFrom that were not at hand, and were left out.
	MissingValues, MissingOptionalValues []string
	// MissingCredentials names the Secret of chart.auth, if the download was tried without it.
	MissingCredentials string
	// Lookups names what lookup was asked for, and did not find.
	Lookups []string
	// ReadsAPIVersions says that the chart's templates mention .Capabilities.APIVersions.
	ReadsAPIVersions bool
}

// OfflineError is a failure of Offline.Render.
type OfflineError struct {
	Err error
	// Uncertain says that the controller may not fail so, since this machine could not reach the chart, or something was missing.
	Uncertain bool
	Assumptions
}

func (e *OfflineError) Error() string { return e.Err.Error() }
func (e *OfflineError) Unwrap() error { return e.Err }

// Render takes the version of Kubernetes from the Caller. What it has assumed is in the plan, or else in an *OfflineError.
func (o *Offline) Render(ctx context.Context, params Params) (Result, error) {
	attempt := &OfflineError{}
	result, err := o.render(ctx, params, attempt)
	if err != nil {
		attempt.Err = err
		return result, attempt
	}
	return result, nil
}

func (o *Offline) render(ctx context.Context, params Params, attempt *OfflineError) (Result, error) {
	req, err := newRequest(ctx, params)
	if err != nil {
		return Result{}, err
	}
	if err := o.leaveOutMissing(ctx, &req, &attempt.Assumptions); err != nil {
		return Result{}, err
	}
	j, d, err := req.gather(ctx, o.Read, o.Limits)
	if err != nil {
		return Result{}, err
	}
	chart, err := o.downloads.get(ctx, d)
	if err != nil {
		_, noAnswer := errors.AsType[noAnswerError](err)
		attempt.Uncertain = noAnswer || attempt.MissingCredentials != ""
		return Result{}, err
	}
	j.Archive, j.Release = chart.data, req.next(nil)
	j.KubeVersion, j.APIVersions = req.KubeVersion, slices.Concat(stableAPIVersions(), o.APIVersions)
	out, err := evaluate(ctx, o.Evaluators, &j, func(_ context.Context, q query, _ int) (json.RawMessage, error) {
		attempt.Lookups = append(attempt.Lookups, q.describe(j.Sensitive))
		return nil, nil
	})
	attempt.Lookups, attempt.ReadsAPIVersions = slices.Compact(attempt.Lookups), out.ReadsAPIVersions
	if err != nil {
		attempt.Uncertain = len(attempt.MissingValues)+len(attempt.MissingOptionalValues)+len(attempt.Lookups) > 0
		return Result{}, err
	}
	plan := req.newPlan()
	req.startRevision(plan, j, out)
	plan.Record.Notes.StaleDigest, plan.Assumed = chart.staleDigest, attempt.Assumptions
	return req.result(plan)
}

// leaveOutMissing takes out of a request the Secrets and ConfigMaps that are not at hand. A reference that is faulty stays, and fails.
func (o *Offline) leaveOutMissing(ctx context.Context, req *request, assumed *Assumptions) (err error) {
	missing := func(kind, namespace, name string) string {
		ref, fault := req.scope().ref(kind, namespace, name)
		if fault != nil || err != nil {
			return ""
		}
		var found *live.Object
		found, err = o.Read(ctx, ref)
		if found != nil {
			return ""
		}
		return ref.String()
	}
	for i, source := range req.ValuesFrom {
		switch name := missing(source.Kind, source.Namespace, source.Name); {
		case name == "":
		case source.Optional:
			assumed.MissingOptionalValues = append(assumed.MissingOptionalValues, name)
		default:
			assumed.MissingValues, req.ValuesFrom[i].Optional = append(assumed.MissingValues, name), true
		}
	}
	if named := req.Chart.Auth.SecretRef; named != nil {
		assumed.MissingCredentials = missing(kindSecret, named.Namespace, named.Name)
	}
	if assumed.MissingCredentials != "" {
		req.Chart.Auth.SecretRef = nil
	}
	return err
}

var stableVersion = regexp.MustCompile(`^v\d+$`)

// stableAPIVersions lists what a cluster serves by default, in the form in which describeCluster gives it.
func stableAPIVersions() []string {
	kinds := []schema.GroupVersionKind{
		apiextensionsv1.SchemeGroupVersion.WithKind(kindCRD), {Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"},
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		kinds = append(kinds, kind)
	}
	served := sets.New[string]()
	for _, kind := range kinds {
		if stableVersion.MatchString(kind.Version) {
			served.Insert(kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	return sets.List(served)
}
