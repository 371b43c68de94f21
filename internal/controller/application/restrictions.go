package application

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/restrict"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// namespacePoll is how often a namespace's labels are read while they hold up an edit. No watch tells of them.
const namespacePoll = 30 * time.Second

// checkedRestrictions is the last check of an Application against the restrictions of its definitions.
type checkedRestrictions struct {
	// generation and changes are the Application's generation and shared.definitionChanges at that time.
	generation int64
	changes    uint64
	// readNamespaceAt is zero unless a selector had to decide.
	readNamespaceAt time.Time
	violations      string
}

// checkRestrictions looks at the spec as its author wrote it. What policies add is the platform's own choice.
func (s *scope) checkRestrictions(ctx context.Context) (checkedRestrictions, error) {
	checked := checkedRestrictions{generation: s.app.Generation, changes: s.definitionChanges.Load()}
	if !s.options.Restrictions {
		return checked, nil
	}
	namespace := catalog.Namespace(ctx, s.uncached, s.app.Namespace)
	violations, err := s.catalog.ViolationsBy(ctx, s.app, restrict.Namespace{Name: namespace.Name, Read: func() (*metav1.ObjectMeta, error) {
		checked.readNamespaceAt = time.Now()
		return namespace.Read()
	}})
	if err == nil {
		checked.violations = catalog.Describe(violations)
		s.memory.restrictions = checked
	}
	return checked, err
}

// violations returns what status is to say of restrictions, or nil if that is not known.
func (s *scope) violations(ctx context.Context) *string {
	last := s.memory.restrictions
	hasOldLabels := !last.readNamespaceAt.IsZero() && time.Since(last.readNamespaceAt) > s.resyncPeriod()/2
	if last.generation == s.app.Generation && last.changes == s.definitionChanges.Load() && !hasOldLabels {
		return &last.violations
	}
	checked, err := s.checkRestrictions(ctx)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not check the restrictions of the definitions")
		return nil
	}
	return &checked.violations
}

// permitEdit repeats admission's check of who may use the definitions, because the webhook may be off. Like admission it is
// for edits alone, so an Application that came before a restriction is still restarted, and still follows its definitions.
func (s *scope) permitEdit(ctx context.Context, snapshot *v1beta1.Snapshot) error {
	checked, err := s.checkRestrictions(ctx)
	if err != nil {
		return err
	}
	if checked.violations != "" {
		if !checked.readNamespaceAt.IsZero() {
			s.waits.RequeueAt(time.Now().Add(namespacePoll))
		}
		return &invalidError{checked.violations}
	}
	uses, err := s.catalog.WrittenUses(ctx, s.app)
	if abstract := catalog.AbstractUses(&snapshot.Definitions, uses); len(abstract) > 0 {
		return &invalidError{catalog.Describe(abstract)}
	}
	return err
}
