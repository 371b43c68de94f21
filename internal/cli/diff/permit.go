package diff

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/store/catalog"
)

func (f *Differ) supportGates() support.Gates {
	return *cmp.Or(f.Gates.Support, &support.Gates{Expressions: true})
}

// checkSupport fails for a revision that only vela-core can run.
func (j *job) checkSupport(r *revision.Revision) error {
	return support.AsError(j.supportGates().InSnapshot(j.app, r.Snapshot))
}

// Violations returns the uses of restricted definitions that an Application's namespace may not make.
func (f *Differ) Violations(ctx context.Context, app *v1beta1.Application) ([]catalog.Violation, error) {
	if f.Gates.NoRestrictions {
		return nil, nil
	}
	return f.Catalog.ViolationsBy(ctx, app, catalog.Namespace(ctx, f.Inspector.Reader, app.Namespace))
}

// permitEdit returns why the controller would make no revision of an edit.
func (j *job) permitEdit(ctx context.Context, snapshot *v1beta1.Snapshot) error {
	violations, err := j.Violations(ctx, j.app)
	if apierrors.IsForbidden(err) {
		j.unknownf("it is unknown whether its namespace may use its definitions: %v", err)
	} else if err != nil {
		return err
	}
	uses, err := j.Catalog.WrittenUses(ctx, j.app)
	violations = append(violations, catalog.AbstractUses(&snapshot.Definitions, uses)...)
	if len(violations) > 0 {
		return errors.New(catalog.Describe(violations))
	}
	return err
}
