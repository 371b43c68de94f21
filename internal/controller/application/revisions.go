package application

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/internal/store/codec"
)

// chooseRevision finds or makes the revision that stands for the Application, and starts a run if it needs one.
// When it is blocked, the delivery is left on the run that status describes.
func (p *pass) chooseRevision(ctx context.Context) *blockage {
	p.delivery.Run = runInStatus(p.app)
	stored, err := p.revisions.Of(ctx, client.ObjectKeyFromObject(p.app))
	if err != nil {
		return blockedAt(stageRevision, err)
	}
	chosen, err := p.openLatest(stored)
	if err != nil {
		return blockedAt(stageRevision, err)
	}
	p.delivery.Revision = chosen
	wish, err := p.wishOf(ctx, chosen)
	if err != nil {
		return blockedAt(stageStart, err)
	}
	if !wish.granted {
		snapshot, err := p.takeSnapshot(ctx, wish)
		if err != nil {
			return blockedAt(stageParse, p.withCure(err))
		}
		if chosen, err = p.revisionFor(ctx, snapshot, chosen, stored); err != nil {
			return blockedAt(stageRevision, err)
		}
	}
	if err := p.vouchFor(ctx, chosen); err != nil {
		return blockedAt(stageRevision, err)
	}
	if err := p.describeRevision(ctx, chosen); err != nil {
		return blockedAt(stageRevision, err)
	}
	return blockedAt(stageRun, p.follow(ctx, chosen))
}

// openLatest returns nil if the latest revision is gone or corrupt, so that another is made.
func (p *pass) openLatest(stored []*v1beta1.ApplicationRevision) (*revision.Revision, error) {
	latest := p.app.Status.LatestRevision
	for _, object := range stored {
		if latest != nil && object.Name == latest.Name {
			opened, err := revision.Open(object, p.options.Limits.DecompressedBytes)
			if _, tooLarge := errors.AsType[*codec.TooLargeError](err); tooLarge && p.app.Status.ObservedGeneration == p.app.Generation {
				return nil, err
			}
			return opened, nil
		}
	}
	return nil, nil
}

func (p *pass) takeSnapshot(ctx context.Context, w wish) (*v1beta1.Snapshot, error) {
	snapshot, err := p.catalog.Snapshot(ctx, p.withSpec(w.spec))
	if err != nil {
		return nil, err
	}
	if len(w.policies) > 0 {
		w.origin.Record(snapshot, w.policies)
	}
	if _, fault := policy.RulesOf(w.spec.Policies, nil); fault != nil {
		return nil, &invalidError{fault.Error()}
	}
	return snapshot, p.addCopies(ctx, snapshot)
}

// revisionFor returns the revision that has the snapshot's content, once the Secrets that it copies are stored.
func (p *pass) revisionFor(ctx context.Context, snapshot *v1beta1.Snapshot, latest *revision.Revision, stored []*v1beta1.ApplicationRevision) (*revision.Revision, error) {
	split, err := catalog.SplitSecrets(ctx, p.options.Key, snapshot)
	if err != nil {
		return nil, err
	}
	chosen, err := p.findOrCreateRevision(ctx, split, latest, stored)
	if err != nil || lacksAuthor(ctx) { // only a run needs the copies
		return chosen, err
	}
	return chosen, p.delivery.SaveSources(ctx, chosen, split.Secrets)
}

// findOrCreateRevision returns the latest revision if it has that content, else an older one that has, else a new one.
// An older one with a Secret's values inside is not used again, so that it gets pruned.
func (p *pass) findOrCreateRevision(ctx context.Context, split revision.Split, latest *revision.Revision, stored []*v1beta1.ApplicationRevision) (*revision.Revision, error) {
	if latest != nil && split.Matches(latest) {
		return latest, nil
	}
	for _, object := range stored {
		if latest != nil && object.Name == latest.Ref.Name {
			continue
		}
		if older, err := revision.Open(object, p.options.Limits.DecompressedBytes); err == nil && older.Equals(split.Snapshot) {
			return older, nil
		}
	}
	ref, err := p.nameRevision(split, stored)
	if err != nil {
		return nil, err
	}
	made := &revision.Revision{Ref: ref, Snapshot: split.Snapshot}
	if p.options.DisableRevisions {
		return made, nil
	}
	return made, p.createRevision(ctx, made)
}

// nameRevision gives a snapshot the next name. But a latest revision that was deleted, or never stored, keeps its name and so its run.
func (p *pass) nameRevision(split revision.Split, stored []*v1beta1.ApplicationRevision) (v1beta1.RevisionReference, error) {
	usual, other := revision.StoredHash, revision.Hash
	if p.options.DisableRevisions { // the hash is then all that tells of a change, so it has to cover everything
		usual, other = other, usual
	}
	hash, err := usual(split.Snapshot)
	latest := p.app.Status.LatestRevision
	if err != nil || latest == nil || slices.ContainsFunc(stored, func(object *v1beta1.ApplicationRevision) bool { return object.Name == latest.Name }) {
		return revision.Next(p.app, stored, hash), err
	}
	if latest.RevisionHash == hash {
		return *latest, nil
	}
	otherHash, err := other(split.Snapshot)
	known := []string{otherHash}
	if len(split.Secrets) > 0 { // earlier releases hashed the Secrets themselves
		usualOfWhole, usualErr := usual(split.Whole)
		otherOfWhole, otherErr := other(split.Whole)
		known, err = append(known, usualOfWhole, otherOfWhole), errors.Join(err, usualErr, otherErr)
	}
	if slices.Contains(known, latest.RevisionHash) {
		return *latest, err
	}
	return revision.Next(p.app, stored, hash), err
}

func (p *pass) createRevision(ctx context.Context, made *revision.Revision) error {
	if err := p.requireAuthor(ctx); err != nil {
		return err
	}
	object, err := made.Encode(p.app, p.options.RevisionCodec, p.options.Limits.DecompressedBytes)
	if err != nil {
		return err
	}
	if err := p.client.Create(ctx, object); err != nil {
		if holder := new(v1beta1.ApplicationRevision); apierrors.IsAlreadyExists(err) && p.uncached.Get(ctx, client.ObjectKeyFromObject(object), holder) == nil {
			if holder.Labels[oam.LabelAppName] != p.app.Name {
				return fmt.Errorf("revision %s exists without the label %s=%s; label it or delete it", holder.Name, oam.LabelAppName, p.app.Name)
			}
			p.revisions.Wrote(holder)
		}
		return fmt.Errorf("creating revision %s: %w", object.Name, err)
	}
	p.revisions.Wrote(object)
	made.Object = object
	p.deliverer.Events.Eventf(p.app, corev1.EventTypeNormal, "Revisioned", "Recorded revision %s", object.Name)
	return nil
}

// describeRevision keeps the revision's metadata in step with the Application's, and takes over one that an earlier
// Application of the same name left behind.
func (p *pass) describeRevision(ctx context.Context, r *revision.Revision) error {
	if r.Object == nil {
		return nil
	}
	base := &v1beta1.ApplicationRevision{ObjectMeta: r.Object.ObjectMeta}
	wanted := base.DeepCopy()
	if !r.Freezes(p.app) {
		r.Describe(&wanted.ObjectMeta, p.app)
	}
	if metav1.IsControlledBy(base, p.app) && maps.Equal(base.Labels, wanted.Labels) && maps.Equal(base.Annotations, wanted.Annotations) {
		return nil
	}
	if len(base.OwnerReferences) == 0 {
		// The cache may not show yet that the Application is being deleted with --cascade=orphan, of which this is the trace.
		if err := p.confirm(ctx); err != nil {
			return err
		}
	}
	revision.Own(&wanted.ObjectMeta, p.app)
	if err := p.client.Patch(ctx, wanted, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("updating revision %s: %w", r.Ref.Name, staleIfGone(err))
	}
	p.revisions.Wrote(wanted)
	r.Object = wanted
	return nil
}

// recordRun copies how a run ended into its revision, where rollback looks for it.
func (p *pass) recordRun(ctx context.Context, r *revision.Revision, run *v1beta1.WorkflowStatus) error {
	if r == nil || r.Object == nil {
		return nil
	}
	if held := r.Object.Status; held.Workflow != nil && held.Workflow.Finished && held.Workflow.StartTime.Equal(&run.StartTime) && held.Succeeded == workflow.Succeeded(run) {
		return nil
	}
	variables, err := p.runOf(run).Data(ctx)
	if err != nil {
		return fmt.Errorf("reading the run's context: %w", err)
	}
	type operation struct {
		Op    string                            `json:"op"`
		Path  string                            `json:"path"`
		Value v1beta1.ApplicationRevisionStatus `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"add", "/status", v1beta1.ApplicationRevisionStatus{Succeeded: workflow.Succeeded(run), Workflow: run, WorkflowContext: variables}}})
	if err != nil {
		return err
	}
	patched := &v1beta1.ApplicationRevision{ObjectMeta: metav1.ObjectMeta{Namespace: r.Object.Namespace, Name: r.Object.Name}}
	if err := p.client.Status().Patch(ctx, patched, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return fmt.Errorf("recording the run in revision %s: %w", r.Ref.Name, staleIfGone(err))
	}
	p.revisions.Wrote(patched)
	r.Object = patched
	return nil
}

// recordOutcome does the bookkeeping of a finished run.
func (p *pass) recordOutcome(ctx context.Context) error {
	run := p.app.Status.Workflow
	if !run.Finished || p.rolledBack {
		return nil
	}
	if err := p.recordRun(ctx, p.delivery.Revision, run); err != nil || !workflow.Succeeded(run) {
		return err
	}
	stored, err := p.revisions.Of(ctx, client.ObjectKeyFromObject(p.app))
	if err != nil {
		return err
	}
	return p.deleteRevisions(ctx, revision.Surplus(stored, p.delivery.Revision.Ref.Name, p.revisionLimit()))
}

func (p *pass) deleteRevisions(ctx context.Context, revisions []*v1beta1.ApplicationRevision) error {
	for _, object := range revisions {
		if err := p.removeSources(ctx, object.Name); err != nil {
			return err
		}
		if err := p.client.Delete(ctx, object, client.Preconditions{UID: &object.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting revision %s: %w", object.Name, err)
		}
		p.revisions.Removed(object)
	}
	return nil
}
