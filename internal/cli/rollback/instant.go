package rollback

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// ChooseInstant finds the revision whose manifests are to be put back at once: that of a number or, for 0, the last good one.
// clusters is empty for all.
func ChooseInstant(ctx context.Context, inspector *inspect.Inspector, app *v1beta1.Application, number int64, clusters []string) (*revision.Revision, error) {
	releases, err := historyOf(ctx, inspector, app)
	if err != nil {
		return nil, err
	}
	if request, found := repair.InstantIn(&app.Status); found && number == 0 {
		number = revision.Number(request.Revision) // the command is repeated for another cluster
	}
	chosen, err := pick(app, releases, number)
	switch {
	case err != nil:
		return nil, err
	case chosen.Current && chosen.Result == v1beta1.WorkflowSucceeded:
		return nil, fmt.Errorf("revision %d is what runs now; choose another with --to-revision", chosen.Number)
	case !chosen.Revision.HasSucceeded():
		return nil, fmt.Errorf("revision %d has not succeeded, so it has no good manifests; leave out --now to run it", chosen.Number)
	}
	known := sets.New(inspect.ClustersOf(app)...)
	for _, service := range app.Status.Services {
		known.Insert(cmp.Or(service.Cluster, oam.LocalCluster))
	}
	for _, name := range clusters {
		if !known.Has(name) {
			return nil, fmt.Errorf("it has nothing on cluster %q; its clusters are: %s", name, cmp.Or(strings.Join(sets.List(known), ", "), "none"))
		}
	}
	return chosen.Revision, nil
}
