package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// hookHost is the installation or the removal of a release, as its hooks need it.
type hookHost interface {
	// createHook tracks a hook's object, and then creates it.
	createHook(ctx context.Context, hook helm.Hook, object *unstructured.Unstructured) error
	// trackHook tracks a hook's object that exists already.
	trackHook(ctx context.Context, ref live.Ref) error
	saveProgress(ctx context.Context) error
}

// hookRunner runs the hooks of one release. It waits for none: progress says where the next reconcile goes on.
type hookRunner struct {
	// cleansUp is set after a failure. What is deleted then waits for no window.
	cleansUp bool
	d        *Delivery
	host     hookHost
	cluster  string
	progress *helm.Progress
	// failedEvent holds the hooks that have run in the event that has failed, of which the last is at fault.
	failedEvent []helm.Hook
}

// run runs the hooks of one event, one at a time. first is the number of the release's steps that come before them.
func (r *hookRunner) run(ctx context.Context, hooks []helm.Hook, first int) (awaited string, err error) {
	for r.progress.Done < first+len(hooks) {
		position := r.progress.Done - first
		awaited, err := r.runOne(ctx, hooks[position])
		if _, failed := errors.AsType[failure](err); failed {
			r.failedEvent = hooks[:position+1]
		}
		if awaited != "" || err != nil {
			return awaited, err
		}
		r.progress.Next()
	}
	if !slices.ContainsFunc(hooks, func(hook helm.Hook) bool { return hook.DeleteOnSuccess || hook.TTL != nil }) {
		return "", nil
	}
	// Their success is stored first, or a crash would have them run again.
	if err := r.host.saveProgress(ctx); err != nil {
		return "", err
	}
	for _, hook := range slices.Backward(hooks) {
		if err := r.cleanUp(ctx, hook, hook.DeleteOnSuccess); err != nil {
			return "", err
		}
	}
	return "", nil
}

func (r *hookRunner) runOne(ctx context.Context, hook helm.Hook) (awaited string, err error) {
	ref, object, err := r.find(ctx, hook)
	if err != nil {
		return "", err
	}
	if !r.progress.Started && !hook.Made(object) {
		// Helm would delete whatever has the name.
		if object != nil && hook.Replaces(object) && (object.Helm.Hook || object.Owner == r.d.Target.Owner()) {
			if gone, err := r.delete(ctx, ref, object); err != nil || !gone {
				return fmt.Sprintf("%s to be deleted, so that the hook can be made anew", ref), err
			}
			object, err = r.d.Client.Fetch(ctx, ref)
			if err != nil {
				return "", err
			}
		}
		if object != nil && helm.Runs(ref.GroupKind) {
			return "", failure(fmt.Sprintf("%s cannot run, because its name is taken", hook))
		}
		created := hook.Object.DeepCopy()
		live.SendTo(created, r.cluster)
		if err := r.host.createHook(ctx, hook, created); err != nil {
			return "", err
		}
		object, err = r.d.Client.read(ctx, ref)
		if err != nil {
			return "", err
		}
	}
	r.progress.Started = true
	if !hook.Made(object) {
		object = nil
	}
	switch ended, why := hook.Outcome(object); {
	case why != "":
		return "", failure(fmt.Sprintf("%s failed: %s", hook, why))
	case !ended:
		return hook.String(), r.host.trackHook(ctx, ref) // an earlier run may have made it
	default:
		return "", nil
	}
}

func (r *hookRunner) find(ctx context.Context, hook helm.Hook) (ref live.Ref, object *live.Object, err error) {
	ref = live.RefOf(hook.Object)
	ref.Cluster = r.cluster
	ref, err = r.d.Client.permit(ref)
	if err == nil {
		object, err = r.d.Client.read(ctx, ref)
	}
	return ref, object, err
}

// delete does not let a garbage-collect rule keep a Job or a Pod. It holds nothing, and its hook could never run again.
func (r *hookRunner) delete(ctx context.Context, ref live.Ref, object *live.Object) (gone bool, err error) {
	mayDelete := r.d.CheckCluster
	if r.cleansUp {
		mayDelete = atAnyTime
	}
	if !helm.Runs(ref.GroupKind) || r.d.Target.Rules().For(policy.SubjectOf(policy.PartialObject(object.JSON))).ReadOnly {
		return r.d.deleteObject(ctx, ref, mayDelete)
	}
	if err := mayDelete(ctx, ref.Cluster); err != nil {
		return false, err
	}
	if err := r.d.trackers.MarkDeleted(ctx, ref.Key, false); err != nil {
		return false, err
	}
	return r.d.Client.remove(ctx, prune.Removal{Ref: ref, Named: true})
}

// cleanUpAfterFailure follows the delete policies of the event that has failed. The failure must be stored already.
func (r *hookRunner) cleanUpAfterFailure(ctx context.Context) error {
	r.cleansUp = true
	for i, hook := range slices.Backward(r.failedEvent) {
		remove := hook.DeleteOnSuccess
		if i == len(r.failedEvent)-1 {
			remove = hook.DeleteOnFailure
		}
		if err := r.cleanUp(ctx, hook, remove); err != nil {
			return err
		}
	}
	return nil
}

// cleanUp deletes the object of a hook whose outcome is stored, or else gives a Job the time to live that the chart asks for.
// It does not wait for the object to be gone, which stays in the tracker.
func (r *hookRunner) cleanUp(ctx context.Context, hook helm.Hook, remove bool) error {
	if !remove && hook.TTL == nil {
		return nil
	}
	ref, object, err := r.find(ctx, hook)
	switch {
	case err != nil || !hook.Made(object):
	case remove:
		_, err = r.delete(ctx, ref, object)
	case object.Owner == r.d.Target.Owner() && hook.HasExtendedTTL(object):
		_, err = r.d.Client.amend(ctx, ref, object, apply.Amendment{TTLSecondsAfterFinished: hook.TTL})
	}
	return err
}

func (in *installation) createHook(ctx context.Context, _ helm.Hook, object *unstructured.Unstructured) error {
	return in.apply(ctx, in.unmanaged(object))
}

func (in *installation) trackHook(ctx context.Context, ref live.Ref) error {
	return in.record(ctx, in.unrecorded(in.unmanagedEntry(ref, false)))
}

func (in *installation) saveProgress(ctx context.Context) error { return in.save(ctx) }
