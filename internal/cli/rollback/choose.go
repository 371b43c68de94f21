// Package rollback returns an Application to one of its stored revisions, by a new run of that revision.
package rollback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
)

// Plan is a rollback that has been chosen for one version of an Application.
type Plan struct {
	To *revision.Revision
	// IsInPlace is true if the Application has that revision already.
	IsInPlace bool
	Warnings  []string

	app  *v1beta1.Application
	spec *v1beta1.ApplicationSpec
}

// Choose finds the revision of a number or, for 0, the last good one.
func Choose(ctx context.Context, inspector *inspect.Inspector, app *v1beta1.Application, number int64) (*Plan, error) {
	releases, err := historyOf(ctx, inspector, app)
	if err != nil {
		return nil, err
	}
	chosen, err := pick(app, releases, number)
	if err != nil {
		return nil, err
	}
	p := &Plan{To: chosen.Revision, app: app, IsInPlace: isInForce(app, chosen) && hasSpecOf(app, chosen)}
	if p.IsInPlace {
		return p, nil
	}
	if err := support.AsError(support.Gates{Expressions: true}.InSnapshot(&p.To.Snapshot.Application, p.To.Snapshot)); err != nil {
		return nil, fmt.Errorf("revision %d cannot be run: %w", chosen.Number, err)
	}
	p.spec = &p.To.Snapshot.Application.Spec
	if hasSpecOf(app, chosen) {
		p.spec = &app.Spec
	} else if !p.To.WasMadeFrom(p.spec) {
		return nil, fmt.Errorf("revision %d holds its spec only as policies rewrote it, and they would rewrite it again; apply its manifest instead", chosen.Number)
	}
	if chosen.Result != v1beta1.WorkflowSucceeded {
		p.warnf("the last run of revision %d did not succeed", chosen.Number)
	}
	if !slices.ContainsFunc(releases, func(r inspect.Release) bool { return hasSpecOf(app, r) }) {
		p.warnf("the spec had edits that are in no revision, and they are replaced")
	}
	if version := app.Annotations[oam.AnnotationPublishVersion]; version != "" && chosen.PublishVersion == "" {
		p.warnf("publishVersion %q is removed, since revision %d has none; edits now roll out at once", version, chosen.Number)
	}
	if chosen.PublishVersion != "" {
		return p, nil
	}
	unpinned := app.DeepCopy()
	delete(unpinned.Annotations, oam.AnnotationPublishVersion)
	moved, err := inspector.Behind(ctx, unpinned, p.To)
	switch first, followed := inspect.Followed(moved, unpinned); {
	case err != nil:
		p.warnf("%v", err)
	case followed && hasSpecOf(app, chosen):
		return nil, fmt.Errorf("revision %d differs only in %s, and the Application follows today's; put that back instead", chosen.Number, first)
	case followed:
		p.warnf("only the spec goes back: %s has changed since, and the Application follows it", first)
	}
	return p, nil
}

// historyOf fails for an Application that the controller would not roll back.
func historyOf(ctx context.Context, inspector *inspect.Inspector, app *v1beta1.Application) ([]inspect.Release, error) {
	if !app.DeletionTimestamp.IsZero() {
		return nil, errors.New("it is being deleted")
	}
	if hold := inspect.Hold(app); hold != "" {
		return nil, fmt.Errorf("%s; remove that first", hold)
	}
	return inspector.History(ctx, app)
}

func (p *Plan) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func pick(app *v1beta1.Application, releases []inspect.Release, number int64) (none inspect.Release, _ error) {
	if number == 0 {
		return lastGood(app, releases)
	}
	var numbers []string
	for _, r := range releases {
		numbers = append(numbers, strconv.FormatInt(r.Number, 10))
		if r.Number != number {
			continue
		}
		if r.Revision == nil {
			return none, errors.New(r.Message)
		}
		return r, nil
	}
	return none, fmt.Errorf("there is no revision %d; stored are: %s", number, cmp.Or(strings.Join(numbers, ", "), "none"))
}

// lastGood goes by when a run ended, not by number, since an old revision is used again when its content returns.
func lastGood(app *v1beta1.Application, releases []inspect.Release) (none inspect.Release, _ error) {
	good := slices.DeleteFunc(slices.Clone(releases), func(r inspect.Release) bool {
		return r.Revision == nil || r.Result != v1beta1.WorkflowSucceeded || isInForce(app, r)
	})
	if len(good) == 0 {
		return none, errors.New("no other stored revision has succeeded; see 'mizzen history', and choose with --to-revision")
	}
	ended := func(r inspect.Release) int64 {
		if r.Current {
			return app.Status.Workflow.EndTime.Unix()
		}
		return r.Revision.Object.Status.Workflow.EndTime.Unix()
	}
	return slices.MaxFunc(good, func(a, b inspect.Release) int {
		return cmp.Or(cmp.Compare(ended(a), ended(b)), cmp.Compare(a.Number, b.Number))
	}), nil
}

// isInForce reports whether the Application asks for this revision. After an edit that gave no revision, it asks for none.
func isInForce(app *v1beta1.Application, r inspect.Release) bool {
	return r.Current && r.PublishVersion == app.Annotations[oam.AnnotationPublishVersion] && (r.PublishVersion != "" || hasSpecOf(app, r))
}

func hasSpecOf(app *v1beta1.Application, r inspect.Release) bool {
	return r.Revision != nil && r.Revision.WasMadeFrom(&app.Spec)
}
