package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// advance runs the delete hooks as far as it can, and sets the stage. While a hook runs, the error is an *apply.WaitingError.
func (u *uninstall) advance(ctx context.Context) error {
	notes := &u.record.Notes
	if u.request() == helm.DeleteHooksSkip || notes.Uninstall != nil && notes.Uninstall.Skipped {
		u.stage = removeEverything
		return nil
	}
	if proceed, err := u.checkRemovals(ctx); !proceed || err != nil {
		return err
	}
	if u.distrust != nil {
		return u.cannotRun(u.distrust)
	}
	if tenancy.IsMaintenance(ctx) {
		// Hooks create objects that no tracker lists, which the maintainer's rights are not for.
		return u.cannotRun(cluster.ErrNoIdentity)
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	state := notes.Uninstall
	if state.Failure != "" {
		return u.failed()
	}
	hooks := &hookRunner{d: u.d, host: u, cluster: u.latest.Ref.Cluster, progress: &state.Progress}
	awaited, err := u.runEvents(ctx, hooks)
	if err == nil && awaited != "" && time.Since(state.Since) > u.record.Timeout() {
		err = timedOut(u.record.Timeout(), awaited)
	}
	if final, isFinal := errors.AsType[failure](err); isFinal {
		state.Failure = final.Error()
		if err := u.saveProgress(ctx); err != nil {
			return err
		}
		return errors.Join(u.failed(), hooks.cleanUpAfterFailure(ctx))
	}
	if saveErr := u.saveProgress(ctx); saveErr != nil {
		return saveErr
	}
	switch {
	case err != nil:
		return u.cannotRun(err)
	case awaited != "":
		u.d.setup.Waits.RequeueAt(state.Since.Add(u.record.Timeout()))
		return &apply.WaitingError{Message: fmt.Sprintf("Helm release %s is waiting for %s", u.release.Name, awaited)}
	}
	// Only now, with all progress stored, may more be removed.
	u.stage = removeManifest
	if state.Done > len(u.before)+len(u.after) {
		u.stage = removeEverything
	}
	return nil
}

// runEvents returns what it waits for, unless that is the removal of the objects.
func (u *uninstall) runEvents(ctx context.Context, hooks *hookRunner) (awaited string, err error) {
	awaited, err = hooks.run(ctx, u.before, 0)
	if awaited != "" || err != nil {
		return awaited, err
	}
	if hooks.progress.Done == len(u.before) {
		// Helm does not wait for finalizers, and a post-delete hook may be what removes them.
		overdue := time.Since(hooks.progress.Since) > u.record.Timeout()
		if slices.ContainsFunc(u.manifest, func(it *item) bool { return !it.done && (!overdue || !it.tried || it.err != nil) }) {
			if !overdue {
				u.d.setup.Waits.RequeueAt(hooks.progress.Since.Add(u.record.Timeout()))
			}
			return "", nil
		}
		hooks.progress.Next()
	}
	return hooks.run(ctx, u.after, len(u.before)+1)
}

// stopOn has the latest record report an error of advance.
func (u *uninstall) stopOn(ctx context.Context, err error) {
	switch {
	case err == nil:
	case u.losesNamespace(ctx, err):
		u.warnSkipped("a namespace that they need is being deleted")
		u.stage = removeEverything
	default:
		u.stopped, u.latest.tried, u.latest.err = true, true, err
		u.holdsOthers = len(u.before) > 0 && u.isBeforeObjects()
	}
}

func (u *uninstall) isBeforeObjects() bool {
	state := u.record.Notes.Uninstall
	return state == nil || state.Done < len(u.before)
}

// losesNamespace reports whether err comes of a namespace's deletion, in which no hook can be created and an identity loses
// its rights. The namespace may be waiting for the Application in turn.
func (u *uninstall) losesNamespace(ctx context.Context, err error) bool {
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return true
	}
	if !apierrors.IsForbidden(err) && !errors.Is(err, cluster.ErrNoIdentity) {
		return false
	}
	ref := live.Ref{Version: "v1"}
	ref.Cluster, ref.GroupKind, ref.Name = u.latest.Ref.Cluster, live.NamespaceKind, u.release.Namespace
	namespace, _ := u.d.shared.Cluster.Fetch(cluster.AsController(ctx), ref) // if it cannot be read, err stands
	return namespace != nil && namespace.Deleting
}

// checkRemovals reports whether hooks may run. A hook can destroy whatever belongs to the release, so none runs if the Application
// keeps one of its objects, and no pre-delete hook runs while one waits for confirmation.
func (u *uninstall) checkRemovals(ctx context.Context) (proceed bool, err error) {
	if u.stage != removeNothing {
		return true, nil // this reconcile has checked already
	}
	for _, key := range u.manifestKeys() {
		if u.remover.plan.Staying.Has(key) && key.GroupKind != live.NamespaceKind {
			return false, u.skipFor(ctx, key)
		}
	}
	unconfirmed := map[*item]error{}
	for _, it := range append([]*item{u.latest}, u.manifest...) {
		switch outcome, err := u.d.Client.previewRemoval(ctx, it.Removal); {
		case err != nil:
			return false, err
		case outcome.Object == nil || outcome.Object.Deleting || outcome.Action == prune.Delete:
		case outcome.Object.Helm.Keep: // the chart's own wish, which its hooks allow for
		case outcome.Action == prune.Hold:
			unconfirmed[it] = outcome.Unconfirmed
		case it == u.latest:
			u.stage = removeEverything // the release stays installed, so its record is not written to
			return false, nil
		default:
			return false, u.skipFor(ctx, it.Ref.Key)
		}
	}
	if len(unconfirmed) == 0 || !u.isBeforeObjects() || len(u.before) == 0 {
		return true, nil
	}
	for it, err := range unconfirmed {
		it.tried, it.err = true, err
	}
	u.stopped = true
	return false, nil
}

// skipFor stores that an object is kept, since nothing will show that once it has been released.
func (u *uninstall) skipFor(ctx context.Context, kept live.Key) error {
	u.record.Notes.Uninstall = &helm.Uninstall{Began: time.Now(), Skipped: true}
	if err := u.saveProgress(ctx); err != nil {
		return err
	}
	u.warnSkipped(fmt.Sprintf("%s is kept", kept))
	u.stage = removeEverything
	return nil
}

func (u *uninstall) warnSkipped(reason string) {
	u.d.eventf(corev1.EventTypeWarning, "DeleteHooksSkipped", "The delete hooks of Helm release %s are not run, because %s", u.release, reason)
}

// begin stores the start, or a retry that a person has asked for, before any hook is created. Hooks are marked with both.
func (u *uninstall) begin(ctx context.Context) (err error) {
	now := time.Now()
	switch state := u.record.Notes.Uninstall; {
	case state == nil:
		u.record.Notes.Uninstall = &helm.Uninstall{Began: now, Progress: helm.Progress{Since: now}}
	case state.Failure != "" && u.request() == helm.DeleteHooksRetry:
		objectsAreGone := state.Done > len(u.before)
		state.StartOver()
		state.Failure, state.Since = "", now
		if objectsAreGone {
			state.Done = len(u.before) + 1
		}
	default:
		return nil
	}
	u.before, u.after, err = u.record.DeleteHooks()
	if err != nil {
		return err
	}
	return u.saveProgress(ctx)
}

// request returns what a person has asked for on the record.
func (u *uninstall) request() string {
	return policy.PartialObject(u.stored.JSON).GetAnnotations()[helm.AnnotationDeleteHooks]
}

func (u *uninstall) cannotRun(cause error) error {
	return fmt.Errorf("the delete hooks of Helm release %s cannot run (to go on without them, run: %s): %w", u.release.Name, u.command(helm.DeleteHooksSkip), cause)
}

func (u *uninstall) failed() error {
	return fmt.Errorf("the removal of Helm release %s has stopped: %s; to try again (or with %s, to go on without the hooks), run: %s",
		u.release.Name, u.record.Notes.Uninstall.Failure, helm.DeleteHooksSkip, u.command(helm.DeleteHooksRetry))
}

func (u *uninstall) command(request string) string {
	ref := u.latest.Ref
	command := fmt.Sprintf("kubectl annotate --overwrite secret %s -n %s %s=%s", ref.Name, ref.Namespace, helm.AnnotationDeleteHooks, request)
	if ref.Cluster != "" {
		return fmt.Sprintf("%s (in cluster %s)", command, ref.Cluster)
	}
	return command
}

// saveProgress also removes a request to retry, which is good for one attempt.
func (u *uninstall) saveProgress(ctx context.Context) error {
	key, notes, err := u.record.NotesAnnotation()
	if err != nil || policy.PartialObject(u.stored.JSON).GetAnnotations()[key] == notes {
		return err
	}
	annotations := map[string]*string{key: &notes, helm.AnnotationDeleteHooks: nil}
	stored, err := u.d.Client.amend(ctx, u.latest.Ref, u.stored, apply.Amendment{Annotations: annotations})
	if err == nil {
		u.stored = stored
	}
	return err
}

// createHook takes the object through the checks of any other, but records it in a tracker that is being removed.
func (u *uninstall) createHook(ctx context.Context, hook helm.Hook, object *unstructured.Unstructured) error {
	o := &rendered{object: object, metadata: inventory.Metadata{HelmRelease: u.release.String(), Unmanaged: true, Sensitive: u.record.Notes.Sensitive || u.record.Notes.Input == ""}}
	err := apply.Own(object, u.d.Target.Owner())
	if err == nil && len(u.latest.Components) > 0 {
		o.entry.Component = u.latest.Components[0]
		err = apply.SetLabel(object, oam.LabelComponent, o.entry.Component)
	}
	if err != nil {
		return err
	}
	b := u.d.newBatch(1)
	b.check(ctx, []*rendered{o})
	if b.errs[0] != nil {
		return b.errs[0]
	}
	if err := b.prepare(u.d.Inventory(), o, false); err != nil {
		return err
	}
	// A backup, say, which Helm would leave behind too.
	o.entry.SkipGC = o.entry.SkipGC || holdsData(o.manifest.Ref.Key) && !hook.DeleteOnSuccess
	change, err := u.d.Client.plan(ctx, o.manifest)
	if err != nil {
		return err
	}
	if err := u.track(ctx, o.entry); err != nil || change == nil {
		return err
	}
	u.record.Notes.Uninstall.Since = time.Now() // a wait for a person or an extension is not the hook's time
	_, err = u.d.Client.apply(ctx, change)
	return err
}

func holdsData(key live.Key) bool { return policy.RiskOf(key.GroupKind) != "" }

// trackHook has nothing to do: createHook has tracked the object, and no later run replaces that tracker.
func (*uninstall) trackHook(context.Context, live.Ref) error { return nil }

// track adds a hook's object to the remover, unless it is the Application's already.
func (u *uninstall) track(ctx context.Context, entry inventory.Entry) error {
	ref, entries := inventory.RefOf(entry), []inventory.Entry{entry}
	if u.remover.plan.Staying.Has(ref.Key) || slices.ContainsFunc(u.remover.items, func(it *item) bool { return it.Ref.Key == ref.Key && !it.tried }) {
		return nil
	}
	t := u.d.trackers.All().Named(u.remover.plan.Trackers[0].Name())
	if err := u.d.trackers.Rewrite(ctx, t, slices.Concat(t.Entries, entries)); err != nil {
		return err
	}
	it := &item{Object: prune.Object{Removal: prune.RemovalOf(u.d.Target, ref, entries), Components: u.latest.Components}}
	u.remover.items, u.rest = append(u.remover.items, it), append(u.rest, it)
	return nil
}
