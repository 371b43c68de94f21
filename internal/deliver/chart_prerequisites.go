package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/repair"
)

// applyPrerequisites creates the namespace and the CRDs that are missing, and upgrades CRDs if options.crds says so. Those that the
// release has already are recorded as kept, also if only Helm has owned them: an earlier revision may have had them in its manifest,
// and would otherwise take them along.
func (in *installation) applyPrerequisites(ctx context.Context) error {
	objects, err := in.PrerequisiteObjects()
	if err != nil {
		return err
	}
	var written []*rendered
	var present []inventory.Entry
	var gaps []string
	for i, object := range slices.Concat(objects, in.SkippedObjects()) {
		ref, skipped := in.refOf(object), i >= len(objects)
		if skipped && ref.GroupKind != live.CRDKind {
			continue
		}
		if ref.IsPrerequisite() {
			ref.Namespace = ""
		}
		found, err := in.d.Client.Fetch(ctx, ref)
		mustUpgrade := in.CRDPolicy == helm.CRDsCreateReplace && ref.GroupKind == live.CRDKind
		if apierrors.IsForbidden(err) && !mustUpgrade {
			continue // whoever may not see it could not make it
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", ref, err)
		}
		if ref.GroupKind == live.NamespaceKind && ref.Name == in.release.Namespace {
			in.Record.Notes.RestoresNamespace = found == nil || found.Owner.Name == "" || in.owns(found)
		}
		var action helm.PrerequisiteAction
		if !skipped {
			action = in.ActionFor(object, found, in.d.Target.Owner())
		}
		if action.Write {
			o := in.unmanaged(object)
			o.takesOver = found != nil
			written = append(written, o)
			continue
		}
		if action.Gap != "" {
			gaps = append(gaps, action.Gap)
		}
		if found != nil && in.owns(found) {
			present = append(present, in.unmanagedEntry(ref, true))
		}
	}
	if err := errors.Join(in.record(ctx, present), in.apply(ctx, written...)); err != nil {
		return err
	}
	in.NoteCRDs(in.head.step.ID, gaps)
	users := slices.Clone(in.objects)
	for _, hook := range in.before {
		users = append(users, &rendered{object: hook.Object})
	}
	in.batch.awaitKinds(ctx, written, users)
	return nil
}

// owns reports whether an object is marked as the release's, and no other Application has it.
func (in *installation) owns(object *live.Object) bool {
	return (object.Owner == in.d.Target.Owner() || object.Owner.Name == "") && object.Helm.Release == in.release
}

// restoreNamespace creates a release's namespace again, if that is why its record could not be repaired and its options say so.
// It reports whether it has.
func (d *Delivery) restoreNamespace(ctx context.Context, record repair.Object, cause error) (bool, error) {
	key := inventory.KeyOf(record.Entry)
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](cause)
	isMissing := isRefusal && apierrors.IsNotFound(refusal) && refusal.ErrStatus.Details != nil && refusal.ErrStatus.Details.Kind == "namespaces"
	if !isMissing || !key.IsHelmRecord() || tenancy.IsMaintenance(ctx) {
		return false, nil
	}
	namespace := live.Key{Cluster: key.Cluster, GroupKind: live.NamespaceKind, NamespacedName: types.NamespacedName{Name: key.Namespace}}
	if slices.ContainsFunc(d.Inventory().All.EntriesFor(namespace), inventory.HasManifest) {
		return false, nil // a component has taken it over since, and it is repaired as that has it
	}
	manifest, err := d.companions.Manifest(ctx, record.Tracker, record.Entry)
	if err != nil {
		return false, err
	}
	stored, err := helm.ReadRecord(manifest.JSON)
	if err != nil || !stored.Notes.RestoresNamespace {
		return false, err
	}
	m := inventory.MetadataOf(record.Entry)
	head := &rendered{
		object: &unstructured.Unstructured{}, entry: inventory.Entry{Component: record.Entry.Component, Trait: record.Entry.Trait},
		metadata: inventory.Metadata{Cluster: m.Cluster, Namespace: m.Namespace, ReplicaKey: m.ReplicaKey, HelmRelease: m.HelmRelease},
	}
	head.entry.Creator = record.Entry.Creator
	if err := head.object.UnmarshalJSON(manifest.JSON); err != nil {
		return false, err
	}
	in := &installation{d: d, batch: d.newBatch(1), head: head, Plan: &helm.Plan{Cluster: key.Cluster, Record: stored}}
	in.AddNamespace()
	objects, err := in.PrerequisiteObjects()
	if err == nil {
		err = in.apply(ctx, in.unmanaged(objects[0]))
	}
	if err != nil {
		return false, err
	}
	d.eventf(corev1.EventTypeNormal, "Repaired", "Recreated %s, which was missing", live.RefOf(objects[0]))
	return true, nil
}
