package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// A revision has only a placeholder for each Secret that ref-objects copies. The copy is encrypted, in a Secret of this type
// that the revision owns.
const sourceType = oam.MizzenDomain + "/source"

func sourceRef(namespace, revisionName, hash string) live.Ref {
	return secretRef(namespace, revisionName+".source-"+hash[max(len(hash)-16, 0):])
}

// SaveSources stores those of a revision's Secrets that are not stored yet. secrets may have others too.
func (d *Delivery) SaveSources(ctx context.Context, r *revision.Revision, secrets revision.Secrets) error {
	if r.Object == nil {
		r.Secrets = secrets // where revisions are not stored, each reconcile takes the snapshot
		return nil
	}
	for _, hash := range revision.WithheldSecrets(r.Snapshot) {
		stored, err := d.storedSource(ctx, r, hash)
		if err == nil && stored == nil && secrets[hash] != nil {
			owner := metav1.OwnerReference{APIVersion: v1beta1.GroupVersion.String(), Kind: "ApplicationRevision", Name: r.Object.Name, UID: r.Object.UID}
			err = d.writeEncrypted(ctx, sourceRef(d.App.Namespace, r.Ref.Name, hash), sourceType, []metav1.OwnerReference{owner}, secrets[hash])
		}
		if err != nil {
			return fmt.Errorf("keeping the Secrets that revision %s copies: %w", r.Ref.Name, err)
		}
	}
	return nil
}

// RemoveSources deletes what SaveSources has stored for a revision of app. What its identity may not delete is left to the
// garbage collector, which takes it with the revision.
func (d *Deliverer) RemoveSources(ctx context.Context, app *v1beta1.Application, r *revision.Revision) error {
	for _, hash := range revision.WithheldSecrets(r.Snapshot) {
		_, err := d.Applier.Remove(ctx, client.ObjectKeyFromObject(app), apply.Removal{Ref: sourceRef(app.Namespace, r.Ref.Name, hash)})
		if err != nil && !apierrors.IsForbidden(err) && !errors.Is(err, cluster.ErrNoIdentity) {
			return err
		}
	}
	return nil
}

// storedSource returns nil if the copy is gone.
func (d *Delivery) storedSource(ctx context.Context, r *revision.Revision, hash string) (json.RawMessage, error) {
	if known := r.Secrets[hash]; known != nil {
		return known, nil
	}
	secret, err := d.readOwnSecret(ctx, sourceRef(d.App.Namespace, r.Ref.Name, hash))
	if err != nil {
		return nil, err
	}
	manifest, err := d.decrypt(ctx, secret)
	if manifest != nil {
		if r.Secrets == nil {
			r.Secrets = revision.Secrets{}
		}
		r.Secrets[hash] = manifest
	}
	return manifest, err
}

// withSecrets puts the copied Secrets in place of a component's placeholders. They are filled in for rendering alone, so
// that neither steps nor status snippets are handed them.
func (d *Delivery) withSecrets(ctx context.Context, component v1beta1.Component) (v1beta1.Component, error) {
	return revision.FillSecrets(d.Revision.Snapshot, component, func(hash string) (json.RawMessage, error) {
		if manifest, err := d.storedSource(ctx, d.Revision, hash); manifest != nil || err != nil {
			return manifest, err
		}
		return d.recoverSource(ctx, hash)
	})
}

// recoverSource reads a lost copy from its source again, which serves only if that has not changed.
func (d *Delivery) recoverSource(ctx context.Context, hash string) (json.RawMessage, error) {
	today := *d.Revision.Snapshot
	copies, err := d.shared.Copier.Copy(d.AsApplication(ctx), &today.Application)
	if err != nil {
		return nil, fmt.Errorf("its copy is lost, and the sources cannot be read again: %w", err)
	}
	today.ReferredObjects = copies.Objects
	split, err := catalog.SplitSecrets(ctx, d.shared.Key, &today)
	if err != nil {
		return nil, err
	}
	if split.Secrets[hash] == nil {
		return nil, fmt.Errorf("the copy that revision %s was made with is lost, and the source or the controller's key has changed since; make a new revision", d.Revision.Ref.Name)
	}
	return split.Secrets[hash], d.SaveSources(ctx, d.Revision, split.Secrets)
}
