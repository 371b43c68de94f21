package handover

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// usage says, by KIND/NAME, what a change of a definition in the system namespace would set off.
type usage struct {
	followers map[string][]string
	isFull    map[string]bool
}

func (p *planner) readUsage(ctx context.Context) (usage, error) {
	u := usage{followers: map[string][]string{}, isFull: map[string]bool{}}
	system, reader := p.before.controller.systemNamespace(), inspect.Remembering(p.client)
	for i := range p.Applications {
		app := &p.Applications[i]
		followed, err := followedBy(ctx, reader, system, app)
		if err != nil {
			return u, fmt.Errorf("finding the definitions of Application %s: %w", client.ObjectKeyFromObject(app), err)
		}
		for _, name := range followed {
			u.followers[name] = append(u.followers[name], client.ObjectKeyFromObject(app).String())
		}
	}

	var revisions v1beta1.DefinitionRevisionList
	if err := p.client.List(ctx, &revisions, client.InNamespace(system)); err != nil {
		return u, fmt.Errorf("listing DefinitionRevisions: %w", err)
	}
	// The limit counts the revisions before the latest, which all of today's would be.
	limit := min(p.before.controller.flags.Settings().Definitions.RevisionLimit, p.after.controller.flags.Settings().Definitions.RevisionLimit)
	counts := map[string]int{}
	for i := range revisions.Items {
		name := catalog.KindOf(revisions.Items[i].Spec.DefinitionType) + "/" + catalog.DefinitionName(&revisions.Items[i])
		counts[name]++
		u.isFull[name] = counts[name] > limit
	}
	return u, nil
}

// followedBy returns the system namespace's definitions at whose change an Application runs again.
func followedBy(ctx context.Context, reader client.Reader, system string, app *v1beta1.Application) (names []string, _ error) {
	if !revision.FollowsDefinitions(app) {
		return nil, nil
	}
	latest, err := (&inspect.Inspector{Reader: reader}).Latest(ctx, app)
	if err != nil {
		return nil, err
	}
	names, err = followedAsWritten(ctx, reader, system, app)
	if err != nil || latest == nil {
		return names, err
	}
	// Scoped policies may have added types.
	more, err := followedAsWritten(ctx, reader, system, &v1beta1.Application{ObjectMeta: app.ObjectMeta, Spec: latest.Snapshot.Application.Spec})
	return sets.List(sets.New(names...).Insert(more...)), err
}

func followedAsWritten(ctx context.Context, reader client.Reader, system string, app *v1beta1.Application) (names []string, _ error) {
	definitions := catalog.New(reader, system)
	uses, err := definitions.UsesOf(ctx, app)
	if err != nil {
		return nil, err
	}
	for _, use := range uses {
		name := catalog.KindOf(use.Kind) + "/" + use.Name()
		if use.Pinned() || slices.Contains(names, name) {
			continue
		}
		definition := catalog.Blank(use.Kind)
		definition.SetNamespace(system)
		definition.SetName(use.Name())
		follows, err := definitions.DependsOn(ctx, app, definition)
		if err != nil {
			return nil, err
		}
		if follows {
			names = append(names, name)
		}
	}
	return names, nil
}
