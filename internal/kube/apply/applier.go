// Package apply writes and deletes the objects of Applications.
//
// Every write is conditional on the version whose ownership was checked, or on the object's absence, so a stale
// view can cost a retry but never touch what is not ours. Every deletion goes through Remove.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// conflictRetries is how often a write is tried again on a freshly read object.
const conflictRetries = 5

// Options are the rules under which objects are written.
type Options struct {
	// DryRun makes Plan try each write on the server, unless it only marks an object with another release.
	DryRun bool
	// AdoptUnowned takes over existing objects that no Application owns.
	AdoptUnowned bool
	// ReplaceByDefault writes objects whole, Services apart, where no policy says otherwise.
	ReplaceByDefault bool
	// AllowCrossNamespace lets an Application write outside its own namespace.
	AllowCrossNamespace bool
	Kinds               KindFilter
	// AutoscalerRecheck is how long an autoscaler that no watch covers is believed to exist.
	AutoscalerRecheck time.Duration
}

// Applier writes to one cluster.
type Applier struct {
	cluster     *objcache.Cluster
	options     Options
	merger      merger
	autoscalers *autoscalers
	// crdsSeen has the time at which isRecent was first asked about each version of a CRD.
	crdsSeen *lru.Cache
}

// merger merges a manifest into its object, on the server or on the client, and keeps the managed fields fit for that.
type merger struct{ cluster *objcache.Cluster }

// New returns an Applier for a cluster.
func New(cluster *objcache.Cluster, options Options) *Applier {
	return &Applier{cluster: cluster, options: options, merger: merger{cluster}, autoscalers: newAutoscalers(cluster, options.AutoscalerRecheck), crdsSeen: lru.New(rememberedCRDs)}
}

// Change is a write that has been found necessary.
type Change struct {
	Manifest Manifest
	// Drift lists the fields that differ. It is empty when the object is missing.
	Drift []string
	// Refusal says why server-side apply refused the manifest, once it has.
	Refusal string
	// RecreateFor, if set, is the field for whose sake the object is deleted and created again.
	RecreateFor string

	owner types.NamespacedName
	// current is nil when the object is thought not to exist.
	current *live.Object
	// written is the server's answer to the write.
	written *live.Object
	body    *unstructured.Unstructured
	// previous holds the earlier manifests, without what is now another's to write.
	previous []map[string]any
	// possibleDrift is the part of Drift that may be the server's own doing.
	possibleDrift []string
	// filled are the placeholders that have been taken out of body.
	filled []fields.Filled
	// learned stands in for the managed fields of an object that has none.
	learned [][]byte
	// merges is true when the write is merged on the client, because server-side apply would leave a dropped field.
	merges bool
	// lostVersions are API versions in the managed fields that the server no longer serves.
	lostVersions []string
	// autoscaled is true when body leaves spec.replicas to an autoscaler.
	autoscaled bool
	// claim, if set, is all that is written: the content is another sharer's, or kept by apply-once.
	claim *holders
	// byValue is set for an unwatchable kind.
	byValue *valueChange
}

// Adopts reports whether the change takes over an object that no Application owns.
func (c *Change) Adopts() bool {
	if c.current != nil && c.current.Unversioned && c.byValue != nil {
		return !c.byValue.Written
	}
	return c.current != nil && c.current.Owner.Name == ""
}

// Creates reports whether the change makes a new object.
func (c *Change) Creates() bool { return c.current == nil || c.RecreateFor != "" }

// Result returns the object as Apply has left it.
func (c *Change) Result() *live.Object { return cmp.Or(c.written, c.current) }

// OtherManager names the other field manager that last wrote to the object, if there is one.
func (c *Change) OtherManager() string {
	if c.current == nil {
		return ""
	}
	return c.current.LastOtherManager
}

// Prepare turns a rendered object into a manifest, if owner may write it. It takes over its argument.
func (a *Applier) Prepare(owner types.NamespacedName, object *unstructured.Unstructured) (Manifest, error) {
	ref, err := a.Permit(owner, live.DestinationOf(object))
	if err != nil {
		return Manifest{}, err
	}
	object.SetNamespace(ref.Namespace)
	return NewManifest(object)
}

// Permit fails unless the restrictions let owner touch the object. It clears the namespace of a kind that has none.
func (a *Applier) Permit(owner types.NamespacedName, ref live.Ref) (live.Ref, error) {
	if !a.options.Kinds.Allows(ref.GVK()) {
		return ref, fmt.Errorf("%s: forbidden resource: --allow-resource-types does not allow this kind", ref)
	}
	namespaced, err := a.cluster.IsNamespaced(ref)
	switch {
	case err != nil:
		return ref, fmt.Errorf("%s: %w", ref, err)
	case !namespaced:
		ref.Namespace = ""
	}
	if !a.options.AllowCrossNamespace && ref.Namespace != owner.Namespace {
		a.cluster.InvalidateKind(ref) // its CRD may be made again with namespaces
		return ref, fmt.Errorf("%s: forbidden resource: it is outside namespace %s, and --allow-cross-namespace-resource is false", ref, owner.Namespace)
	}
	return ref, nil
}

// Plan checks ownership and, if so configured, tries the write on the server. It returns nil if the object is as wanted.
func (a *Applier) Plan(ctx context.Context, owner types.NamespacedName, manifest Manifest) (*Change, error) {
	current, watched := a.cluster.Peek(ctx, manifest.Ref)
	// A dry run of a create-only write shows an unlabelled object too, so it stands in for the read.
	if current == nil && (!watched || !a.options.DryRun || manifest.Treatment.ReadOnly) {
		var err error
		current, err = a.cluster.Fetch(ctx, manifest.Ref)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", manifest.Ref, err)
		}
	}
	change := &Change{Manifest: manifest, owner: owner}
	needed, err := a.assess(ctx, change, current)
	if err == nil && change.hasSpareConfirmation() {
		needed, err = a.withdrawConfirmation(ctx, change)
	}
	if err == nil && needed && a.options.DryRun && !a.options.isSureToPass(ctx, a.cluster, change) {
		needed, err = a.write(ctx, change, true)
		if err != nil && !isOwnershipError(err) && !prune.IsUnconfirmed(err) && !IsWaiting(err) {
			err = fmt.Errorf("pre-dispatch dryrun failed: %w", err)
		}
	}
	if err != nil || !needed {
		return nil, err
	}
	return change, nil
}

// Apply makes a change. It reports false if the object had come to be as wanted meanwhile.
func (a *Applier) Apply(ctx context.Context, change *Change) (bool, error) {
	return a.write(ctx, change, false)
}

// Ensure makes an object as wanted, with no dry run.
func (a *Applier) Ensure(ctx context.Context, owner types.NamespacedName, manifest Manifest) error {
	current, _ := a.cluster.Peek(ctx, manifest.Ref)
	change := &Change{Manifest: manifest, owner: owner}
	needed, err := a.assess(ctx, change, current)
	if err == nil && needed {
		_, err = a.Apply(ctx, change)
	}
	return err
}

// write sends the change, and assesses it anew whenever the object turns out to have moved on.
func (a *Applier) write(ctx context.Context, change *Change, dryRun bool) (needed bool, err error) {
	ref := change.Manifest.Ref
	for attempt := 0; ; attempt++ {
		err := a.send(ctx, change, dryRun)
		if replace, refusal := a.onImmutableField(ctx, change, err); replace {
			err = a.send(ctx, change, dryRun)
		} else if refusal != nil {
			return false, refusal
		}
		if err == nil {
			return true, nil
		}
		if attempt == conflictRetries || !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return false, fmt.Errorf("applying %s: %w", ref, change.Manifest.Redact(err))
		}
		current, err := a.cluster.Fetch(ctx, ref)
		if err != nil {
			return false, fmt.Errorf("reading %s: %w", ref, err)
		}
		if needed, err := a.assess(ctx, change, current); err != nil || !needed {
			return false, err
		}
	}
}

// OwnershipError reports an object that is not this Application's to write.
type OwnershipError struct {
	Ref live.Ref
	// Owner is empty when no Application owns the object.
	Owner types.NamespacedName
	// Unshared is true when this Application would share the object, and its owner does not.
	Unshared bool
}

func (e *OwnershipError) Error() string {
	if e.Owner.Name == "" {
		return fmt.Sprintf("%s exists but not managed by any application now", e.Ref)
	}
	if e.Unshared {
		return fmt.Sprintf("%s is managed by other application %s and is not sharable: the owner needs a shared-resource policy too", e.Ref, e.Owner)
	}
	return fmt.Sprintf("%s is managed by other application %s", e.Ref, e.Owner)
}

func isOwnershipError(err error) bool {
	_, is := errors.AsType[*OwnershipError](err)
	return is
}
