package application

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/steps/components"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// deliver is the route of an Application that is not being deleted.
func (p *pass) deliver(ctx context.Context) error {
	if err := timed(ctx, "claim", p.claim); err != nil {
		return p.conclude(findings{blocked: blockedAt(stageStart, err)})
	}
	var found findings
	if found.blocked = timed(ctx, "revision", p.chooseRevision); isRace(found.blocked.cause()) {
		return found.blocked.err
	}
	p.overtaken = found.blocked != nil && p.delivery.Ledger.IsOvertaken(p.delivery.Run)
	p.allowDiagnosis()
	// What was delivered is looked after even when the newest spec cannot be followed.
	found.records = timed(ctx, "restore", p.restoreRecords)
	p.encryptOldCopies(p.asMaintainer(ctx))
	if found.blocked == nil {
		if found.blocked = timed(ctx, "workflow", p.advance); isRace(found.blocked.cause()) {
			return found.blocked.err
		}
	}
	if p.hasRevision() && !p.overtaken {
		if err := p.rollBack(ctx); err != nil {
			return p.conclude(findings{blocked: blockedAt(stageRun, fmt.Errorf("rolling back: %w", err))})
		}
	}
	found.repair = errors.Join(timed(ctx, "refresh", p.refresh), p.withCure(timed(p.asMaintainer(ctx), "repair", p.repair)))
	if found.records == nil {
		found.records = timed(ctx, "records", p.alignRecords)
	}
	p.judge(p.asMaintainer(ctx))
	if found.blocked == nil && found.records == nil {
		found.records = p.recordOutcome(ctx)
		found.deleting, found.sweep = p.sweep(p.asMaintainer(ctx), found.repair)
	}
	p.awaitEvaluation(p.delivery.Slow)
	p.deliverer.Cluster.Follow(p.asMaintainer(ctx), client.ObjectKeyFromObject(p.app), p.delivery.Awaited)
	err := p.conclude(found)
	p.reportOperators()
	return errors.Join(err, p.afterHealthy(ctx))
}

func timed[T any](ctx context.Context, stage string, work func(context.Context) T) T {
	defer metrics.Since(metrics.Stages.WithLabelValues(stage), time.Now())
	return work(ctx)
}

// claim puts our finalizer on the Application and opens its trackers.
func (p *pass) claim(ctx context.Context) error {
	if !fitsLabel(p.app.Name) {
		return &invalidError{fmt.Sprintf("the name is longer than %d characters, so it cannot label the Application's objects", validation.LabelValueMaxLength)}
	}
	if !controllerutil.ContainsFinalizer(p.app, oam.FinalizerApplication) {
		if err := p.requireIdentity(ctx); err != nil {
			return err
		}
		err := p.patchMetadata(ctx, func(app *v1beta1.Application) {
			controllerutil.AddFinalizer(app, oam.FinalizerApplication)
			p.stampVersion(app)
			p.stampShard(app)
		})
		if err != nil {
			return fmt.Errorf("adding the finalizer: %w", err)
		}
	}
	var err error
	if p.delivery, err = p.deliverer.Open(ctx, p.app, p); err != nil {
		return err
	}
	if err := p.checkTrackers(ctx, p.delivery.Ledger); err != nil {
		return err
	}
	p.fleet = components.FleetOf(ctx, p.deliverer.Cluster.Fleet(), p.options.DeprecatedPolicySpec)
	p.fleet.TrustNames = true // a step that names a cluster which has left has still delivered to the others
	if err := p.adoptStrays(ctx); err != nil {
		return err
	}
	return p.forgetAbandoned(ctx)
}

func (p *pass) stampVersion(app *v1beta1.Application) {
	if !metav1.HasAnnotation(app.ObjectMeta, oam.AnnotationKubeVelaVersion) {
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationKubeVelaVersion, p.options.Version)
	}
}

func fitsLabel(name string) bool { return len(name) <= validation.LabelValueMaxLength }

// adoptStrays takes over the trackers that outlived an earlier Application of the same name.
func (p *pass) adoptStrays(ctx context.Context) error {
	strays := p.delivery.Ledger.Strays()
	if len(strays) == 0 {
		return nil
	}
	if err := p.confirm(ctx); err != nil {
		return err
	}
	var names []string
	var errs []error
	for _, stray := range strays {
		err := p.delivery.Ledger.Adopt(ctx, stray)
		if errs = append(errs, err); err == nil {
			names = append(names, stray.Name())
		}
	}
	if len(names) > 0 {
		p.deliverer.Events.Eventf(p.app, corev1.EventTypeNormal, "Adopted",
			"Adopted tracker %s, left by an earlier Application of this name", strings.Join(names, ", "))
	}
	return errors.Join(errs...)
}

// patchMetadata never sends the spec, which a round trip through Go could change and so give a new generation.
func (p *pass) patchMetadata(ctx context.Context, change func(*v1beta1.Application)) error {
	base := &v1beta1.Application{ObjectMeta: p.app.ObjectMeta}
	patched := base.DeepCopy()
	change(patched)
	err := p.memories.write(patched, func() error {
		return p.client.Patch(ctx, patched, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{}))
	})
	if err != nil {
		return staleIfGone(err)
	}
	patched.ManagedFields = nil
	p.applications.Wrote(patched)
	patched.ObjectMeta.DeepCopyInto(&p.app.ObjectMeta)
	return nil
}

func staleIfGone(err error) error {
	if err != nil && client.IgnoreNotFound(err) == nil {
		return errStale
	}
	return err
}
