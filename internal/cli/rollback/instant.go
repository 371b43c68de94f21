package rollback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	if number == 0 {
		number = returnUnderWay(releases)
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
	if rolledBack := app.Status.Conditions.Get(v1beta1.ConditionRolledBack); len(clusters) > 0 && rolledBack.Reason == v1beta1.ReasonWorkflowFailed {
		return nil, errors.New("its failed run has been rolled back on every cluster already; leave out --cluster")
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

// returnUnderWay returns the number of the current revision, if its unfinished run is itself a return from a later release. That
// release has succeeded last, and is the very one to get away from.
func returnUnderWay(releases []inspect.Release) int64 {
	i := slices.IndexFunc(releases, func(r inspect.Release) bool { return r.Current })
	if i < 0 || !releases[i].Revision.HasSucceeded() || releases[i].Result == v1beta1.WorkflowSucceeded {
		return 0
	}
	succession := func(r inspect.Release) []int64 {
		return []int64{r.Revision.Object.Status.Workflow.EndTime.Unix(), r.Number}
	}
	if !slices.ContainsFunc(releases, func(r inspect.Release) bool {
		return r.Revision.HasSucceeded() && slices.Compare(succession(r), succession(releases[i])) > 0
	}) {
		return 0
	}
	return releases[i].Number
}
