package apply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/csaupgrade"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

// CreateOnly is a resource version that no object has. An apply that carries it creates, but never updates.
const CreateOnly = "1"

// send makes one attempt at a change. A conflict means that the object is not the one that was assessed.
func (a *Applier) send(ctx context.Context, change *Change, dryRun bool) error {
	ref := change.Manifest.Ref
	resource, err := a.cluster.Resource(ref)
	if err != nil {
		return err
	}
	if err := checkScope(a.cluster, ref); err != nil {
		return err
	}
	if change.byValue != nil {
		return a.sendByValue(ctx, resource, change, dryRun)
	}
	if change.current != nil && change.claim == nil {
		if err := checkKeptFields(ctx, change); err != nil {
			return err
		}
		if err := a.merger.migrateManagers(ctx, resource, change); err != nil {
			return err
		}
	}
	if change.RecreateFor != "" && change.current != nil {
		if err := a.makeWay(ctx, resource, change, dryRun); err != nil || dryRun {
			return err
		}
	}
	if err := checkCRDStays(ctx, resource, change); err != nil {
		return err
	}
	answer, err := a.request(ctx, resource, change, dryRun)
	if err != nil || dryRun {
		return err
	}
	change.written = answer
	// Writing the manifest again could give nothing else. Without replicas, though, it holds only while the autoscaler does,
	// and the server may not have taken up the CRD yet.
	isFinal := !change.autoscaled && change.claim == nil && change.Manifest.CRD == nil
	if isFinal {
		answer.Matches.Store(change.Manifest.digest())
	}
	a.cluster.Wrote(ref, answer)
	return nil
}

// checkCRDStays fails if a custom object is missing because its CRD is being deleted. Older servers then refuse a create, but let
// an apply through, and the object would hold up that deletion or be stranded in etcd.
func checkCRDStays(ctx context.Context, resource dynamic.ResourceInterface, change *Change) error {
	if change.current != nil || !change.Manifest.Repairing || scheme.Scheme.IsGroupRegistered(change.Manifest.Ref.Group) {
		return nil
	}
	_, err := resource.Create(ctx, change.body, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: oam.FieldManager})
	if err != nil && strings.Contains(err.Error(), "custom resource definition is terminating") {
		return err
	}
	return nil
}

// request writes in the way that the change calls for, and returns the server's answer.
func (a *Applier) request(ctx context.Context, resource dynamic.ResourceInterface, change *Change, dryRun bool) (*live.Object, error) {
	switch ref := change.Manifest.Ref; {
	case change.claim != nil:
		answer, err := compacted(setHolders(ctx, resource, change.current, *change.claim, dryRun))
		return answer, conflictIfGone(err, ref)
	case change.current != nil && (a.options.replaces(change.Manifest) || displacesAuthor(ctx, change)):
		whole, err := replacement(change)
		if err != nil {
			return nil, err
		}
		answer, err := compacted(writeWhole(ctx, resource, change, whole, dryRun))
		return answer, conflictIfGone(err, ref)
	case change.Refusal == "" && !change.merges:
		answer, err := a.merger.serverSide(ctx, resource, change, dryRun)
		change.Refusal = refusalIn(err, change.Manifest)
		if apierrors.IsInvalid(err) {
			// The merge may be at fault, not the manifest: it keeps nulls, stale defaults and list elements whose key was edited.
			change.Refusal = describeRefusal(change.Manifest, err.Error())
		}
		if change.current == nil && IsCreateRefused(err, ref) {
			change.Refusal = "its API creates no object by an apply"
		}
		if change.Refusal == "" {
			return answer, err
		}
	}
	return compacted(a.merger.clientSide(ctx, resource, change, dryRun))
}

func compacted(answer *unstructured.Unstructured, err error) (*live.Object, error) {
	if err != nil {
		return nil, err
	}
	return live.Compact(answer)
}

// conflictIfGone has the change assessed anew if its object has gone meanwhile.
func conflictIfGone(err error, ref live.Ref) error {
	if apierrors.IsNotFound(err) {
		return apierrors.NewConflict(schema.GroupResource{Group: ref.Group, Resource: ref.Kind}, ref.Name, err)
	}
	return err
}

func (m merger) serverSide(ctx context.Context, resource dynamic.ResourceInterface, change *Change, dryRun bool) (*live.Object, error) {
	version := CreateOnly
	if change.current != nil {
		if err := m.inheritFields(ctx, resource, change); err != nil {
			return nil, err
		}
		// Also before a dry run, which would otherwise be validated with the fields that the change drops still in place.
		if err := m.upgradeManagers(ctx, resource, change); err != nil {
			return nil, err
		}
		version = change.current.ResourceVersion
	}
	change.body.SetResourceVersion(version)
	defer change.body.SetResourceVersion("")
	return m.cluster.Apply(ctx, change.Manifest.Ref, change.body,
		metav1.ApplyOptions{FieldManager: oam.FieldManager, Force: true, DryRun: dryRunOption(dryRun)})
}

// upgradeManagers hands the fields of client-side writes, vela-core's and ours, to our apply manager,
// so that the next apply removes those that the manifest no longer has.
func (m merger) upgradeManagers(ctx context.Context, resource dynamic.ResourceInterface, change *Change) error {
	if !change.current.ClientSide {
		return nil
	}
	full, err := readAssessed(ctx, resource, change)
	if err != nil {
		return err
	}
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(full, sets.New(live.KubeVelaManager, oam.FieldManager), oam.FieldManager)
	if err != nil || patch == nil {
		return err
	}
	// A manifest that cannot be applied would undo the upgrade at each write, so find that out first.
	if _, err := m.cluster.Apply(ctx, change.Manifest.Ref, change.body,
		metav1.ApplyOptions{FieldManager: oam.FieldManager, Force: true, DryRun: dryRunOption(true)}); refusalIn(err, change.Manifest) != "" {
		return err
	}
	return m.patchManagers(ctx, resource, change, patch)
}

func (m merger) patchManagers(ctx context.Context, resource dynamic.ResourceInterface, change *Change, patch []byte) error {
	answer, err := compacted(resource.Patch(ctx, change.Manifest.Ref.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: oam.FieldManager}))
	if err == nil {
		m.cluster.Wrote(change.Manifest.Ref, answer)
		change.current = answer
	}
	return err
}

// refusalIn returns the reason if err is server-side apply refusing a manifest that a plain write may accept.
// The server gives no code for this, only the text.
func refusalIn(err error, manifest Manifest) string {
	// An older server says the last two of a live object that repeats a key in a list.
	refusals := []string{"failed to create typed patch object", "failed to create typed live object", "failed to create manager for existing fields"}
	if err == nil || !slices.ContainsFunc(refusals, func(text string) bool { return strings.Contains(err.Error(), text) }) {
		return ""
	}
	_, reason, _ := strings.Cut(err.Error(), "): ")
	return describeRefusal(manifest, cmp.Or(reason, err.Error()))
}

func describeRefusal(manifest Manifest, reason string) string {
	if manifest.Ref.IsSecret() || manifest.Sensitive {
		return "it does not fit the schema" // the server's text can quote values
	}
	return strings.Join(strings.Fields(reason), " ")
}

func dryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}
