// Package helm turns a Helm chart into objects and the record of a Helm release. It writes nothing to a cluster.
//
// Render answers vela/helm's #Render. Among the objects that it returns is the release's record, which carries a Plan; package
// deliver finds it there and installs the release as it delivers anything else. The Helm SDK is used only here.
package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	defaultName       = "release"
	defaultTimeout    = 5 * time.Minute
	defaultMaxHistory = 10
)

// Params are the inputs of #Render.
type Params struct {
	Chart   Source `json:"chart"`
	Release struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"release"`
	Values     json.RawMessage `json:"values"`
	ValuesFrom []ValuesSource  `json:"valuesFrom"`
	Context    struct {
		AppNamespace string `json:"appNamespace"`
	} `json:"context"`
	Options Options `json:"options"`
}

// Source says where a chart is.
type Source struct {
	Source  string `json:"source"`
	RepoURL string `json:"repoURL"`
	Version string `json:"version"`
	Auth    struct {
		SecretRef *struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"secretRef"`
	} `json:"auth"`
}

// Options say how a Helm release is installed.
type Options struct {
	IncludeCRDs     *bool        `json:"includeCRDs"`
	CRDs            CRDPolicy    `json:"crds"`
	CreateNamespace *bool        `json:"createNamespace"`
	SkipHooks       bool         `json:"skipHooks"`
	Timeout         string       `json:"timeout"`
	MaxHistory      int          `json:"maxHistory"`
	Atomic          bool         `json:"atomic"`
	Wait            bool         `json:"wait"`
	RecreatePods    bool         `json:"recreatePods"`
	CleanupOnFail   bool         `json:"cleanupOnFail"`
	Cache           CacheOptions `json:"cache"`
}

// Caller is the Application that a chart is rendered for. Like its identity it is passed in the context, since a template could
// lie about it.
type Caller struct {
	App            types.NamespacedName
	PublishVersion string
	// Cluster is where the Helm release is, and is empty for the hub cluster. Values and credentials come from the hub cluster
	// either way.
	Cluster string
	// KubeVersion is that cluster's. Only Offline needs it.
	KubeVersion string
	// Settled says that the Application's run has ended, so the Helm release must stay as it is.
	Settled bool
	// Rollback says that the run returns to a revision of the Application that has served before.
	Rollback bool
	// Sensitive says that the inputs of the call may hold a value from a Secret.
	Sensitive bool
	// Trusts, if set, reports whether a stored record may be delivered again. That needs checking, since people other than the
	// author can write records.
	Trusts func(context.Context, *Record) (bool, error)
}

type callerKey struct{}

// WithCaller returns a context whose calls of #Render are made for c.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// request is one call of #Render, with its defaults filled in.
type request struct {
	Params
	Caller
	release types.NamespacedName
	timeout time.Duration
	crds    CRDPolicy
}

func newRequest(ctx context.Context, params Params) (r request, err error) {
	r.Params = params
	r.Caller, _ = ctx.Value(callerKey{}).(Caller)
	r.release = types.NamespacedName{
		Name:      cmp.Or(params.Release.Name, defaultName),
		Namespace: cmp.Or(params.Release.Namespace, params.Context.AppNamespace, r.App.Namespace),
	}
	if err := chartutil.ValidateReleaseName(r.release.Name); err != nil {
		return r, fmt.Errorf("release.name %q: %w", r.release.Name, err)
	}
	if problems := validation.IsDNS1123Label(r.release.Namespace); len(problems) > 0 {
		return r, fmt.Errorf("release.namespace %q: %s", r.release.Namespace, strings.Join(problems, "; "))
	}
	r.crds, err = params.Options.crdPolicy()
	if err != nil {
		return r, err
	}
	r.timeout, err = duration("options.timeout", params.Options.Timeout, defaultTimeout)
	r.timeout = cmp.Or(r.timeout, defaultTimeout)
	return r, err
}

func (r request) scope() scope { return scope{release: r.release.Namespace, app: r.App.Namespace} }

func duration(field, text string, otherwise time.Duration) (time.Duration, error) {
	if text == "" {
		return otherwise, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s: %q is not a duration such as 5m", field, text)
	}
	return d, nil
}

func isOn(option *bool) bool { return option == nil || *option }
