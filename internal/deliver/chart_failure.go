package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/render"
)

// failure is a failed hook or a time-out. It ends the step, since a hook is not ours to repeat. It quotes nothing but names.
type failure string

func (f failure) Error() string { return string(f) }

func timedOut(limit time.Duration, awaited string) failure {
	return failure(fmt.Sprintf("waited longer than %s (options.timeout) for %s", limit, awaited))
}

func (in *installation) invalid(problem string) error {
	return &render.InvalidError{
		Component: cmp.Or(in.head.entry.Component, in.release.Name), TraitIndex: cueeval.NoTrait,
		Problem: fmt.Sprintf("Helm release %s: %s", in.release, problem),
	}
}

// fail marks the revision as failed, and returns the error for its step.
func (in *installation) fail(ctx context.Context, cause error) error {
	final, isFinal := errors.AsType[failure](cause)
	if !isFinal {
		if !apply.IsTransient(cause) {
			in.Record.Fail("an object could not be written")
		}
		_ = in.save(ctx) // the step is tried again, and cause says more
		return cause
	}
	applied := in.Record.Notes.Done >= len(in.before)
	if applied {
		if err := in.undo(ctx); err != nil {
			return fmt.Errorf("%w, and undoing the revision failed: %w", final, err)
		}
	}
	in.Record.Fail(final.Error())
	in.Record.Notes.StartOver()
	if err := in.save(ctx); err != nil {
		return err
	}
	if err := in.hooks.cleanUpAfterFailure(ctx); err != nil {
		return in.invalid(fmt.Sprintf("%v, and cleaning up after its hooks failed: %v", final, err))
	}
	return in.invalid(final.Error())
}

// undo does what options.atomic and options.cleanupOnFail ask for. The revision that was deployed stays so.
func (in *installation) undo(ctx context.Context) error {
	if !in.Atomic && (!in.CleanupOnFail || !in.Record.Notes.Upgrade) {
		return nil
	}
	var good []*unstructured.Unstructured
	record, err := in.lastGood(ctx)
	if err != nil {
		return err
	}
	if record != nil {
		good, err = record.Objects()
		if err != nil {
			return err
		}
	} else if in.Record.Notes.Upgrade {
		return nil // with no way to tell what is new, all stays
	}
	kept := in.keysOfObjects(good)
	if in.Atomic {
		// Like any rollback, this runs no Job again.
		good = slices.DeleteFunc(good, func(object *unstructured.Unstructured) bool { return live.RefOf(object).GroupKind == jobs.Kind })
		objects := make([]*rendered, len(good))
		for i, object := range good {
			objects[i] = in.withLabels(object, oam.LabelAppName, oam.LabelAppNamespace, oam.LabelComponent, oam.LabelCluster, oam.LabelResourceType, oam.LabelTraitType)
			objects[i].metadata.Sensitive = objects[i].metadata.Sensitive || record.Notes.Sensitive || record.Notes.Input == ""
		}
		undoing := *in
		undoing.batch = new(*in.batch)
		undoing.batch.undoes = true
		if err := undoing.apply(ctx, objects...); err != nil {
			return err
		}
	}
	for _, o := range slices.Backward(in.objects) {
		if kept.Has(o.manifest.Ref.Key) {
			continue
		}
		if err := in.deleteUnlessHeld(ctx, o.manifest.Ref); err != nil {
			return err
		}
	}
	return nil
}

// deleteUnlessHeld leaves an object whose pruning would need confirmation. It stays tracked, so a later run that drops it asks for that.
func (in *installation) deleteUnlessHeld(ctx context.Context, ref live.Ref) error {
	removal := prune.Removal{Ref: ref, Rules: in.d.Target.ProtectingRules(), Pruning: &prune.Pruning{Rules: in.d.Target.ConsentingRules()}}
	outcome, err := in.d.Client.previewRemoval(ctx, removal)
	if err == nil && outcome.Action != prune.Hold {
		_, err = in.d.deleteObject(ctx, ref, atAnyTime) // a rollback waits for no window
	}
	return err
}
