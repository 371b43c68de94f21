// Package query answers the calls of vela/query, which look into what an Application has delivered.
package query

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// systemNamespace is where KubeVela's add-ons put what concerns the whole cluster.
const systemNamespace = "vela-system"

// Functions returns vela/query and its flat spellings. No log may be longer than replyBytes.
func Functions(access kube.Access, replyBytes int64) call.Table {
	table := call.Table{}
	for name, f := range map[string]call.Function{
		"listResourcesInApp":      aboutApp(access, (*survey).liveObjects),
		"listAppliedResources":    aboutApp(access, (*survey).appliedResources),
		"collectResources":        aboutApp(access, (*survey).collect),
		"collectServiceEndpoints": aboutApp(access, (*survey).endpoints),
		"searchEvents":            call.Of(events{access}.search),
		"collectLogsInPod":        call.Typed(logs{access, replyBytes}.collect),
	} {
		table[call.Name{Provider: "query", Function: name}] = f
		table[call.Name{Provider: call.ProviderQL, Function: name}] = f
	}
	return table
}

type appParams struct {
	App struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		Filter    filter `json:"filter"`
		WithTree  bool   `json:"withTree"`
	} `json:"app"`
}

type filter struct {
	Cluster    kube.Cluster `json:"cluster"`
	Namespace  string       `json:"clusterNamespace"`
	Components []string     `json:"components"`
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Newest     bool         `json:"queryNewest"`
}

func (f filter) admits(r deliver.Record) bool {
	return (f.Cluster == "" || string(f.Cluster) == cmp.Or(r.Cluster, oam.LocalCluster)) &&
		(f.Namespace == "" || f.Namespace == r.Namespace) &&
		(len(f.Components) == 0 || slices.Contains(f.Components, r.Component)) &&
		(!f.Newest || !r.Earlier)
}

func (f filter) wants(ref live.Ref) bool {
	return (f.Kind == "" || f.Kind == ref.Kind) && (f.APIVersion == "" || f.APIVersion == ref.GVK().GroupVersion().String())
}

type listResult[T any] struct {
	List []T    `json:"list"`
	Err  string `json:"err,omitempty"`
}

// survey is one call's look at an Application.
type survey struct {
	*kube.Reader
	call     *call.Call
	filter   filter
	withTree bool
	// records has the newest record of each object that the filter admits, whatever its kind.
	records []deliver.Record
}

func aboutApp[T any](access kube.Access, list func(*survey, context.Context) ([]T, error)) call.Function {
	return call.Of(func(ctx context.Context, c *call.Call, p appParams) (call.Reply, error) {
		s := &survey{Reader: access.Reader(c), call: c, filter: p.App.Filter, withTree: p.App.WithTree}
		result := listResult[T]{List: []T{}}
		switch err := s.open(ctx, p.App.Namespace, p.App.Name); {
		case kube.IsAbsent(err):
			result.Err = err.Error()
			return call.Answer(result, false)
		case err != nil:
			return call.Reply{}, err
		}
		items, err := list(s, ctx)
		if err != nil {
			return call.Reply{}, err
		}
		result.List = append(result.List, items...)
		return call.Answer(result, s.Sensitive)
	})
}

// open shows another Application's records only to an identity that may read that Application.
func (s *survey) open(ctx context.Context, namespace, name string) (err error) {
	if namespace == "" || name == "" {
		return redact.Safe("app needs a name and a namespace")
	}
	app := s.call.App
	if app.Namespace != namespace || app.Name != name {
		app, err = kube.GetAs[v1beta1.Application](ctx, s.Reader, kube.Ref("core.oam.dev/v1beta1", "Application", namespace, name))
		if err != nil {
			return err
		}
	}
	records, err := s.call.Delivery.RecordsOf(ctx, app)
	seen := sets.New[live.Key]()
	for _, r := range records {
		if key := inventory.KeyOf(r.ManagedResource); s.filter.admits(r) && !seen.Has(key) {
			seen.Insert(key)
			s.records = append(s.records, r)
		}
	}
	return err
}

func refOf(r deliver.Record) live.Ref { return live.RefFrom(r.ClusterObjectReference) }
