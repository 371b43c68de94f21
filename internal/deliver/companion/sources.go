package companion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/prune"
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
func (s *Store) SaveSources(ctx context.Context, r *revision.Revision, secrets revision.Secrets) error {
	if r.Object == nil {
		r.AddSecrets(secrets) // where revisions are not stored, each reconcile takes the snapshot
		return nil
	}
	for _, hash := range revision.WithheldSecrets(r.Snapshot) {
		stored, err := s.storedSource(ctx, r, hash)
		if err == nil && stored == nil && secrets[hash] != nil {
			owner := metav1.OwnerReference{APIVersion: v1beta1.GroupVersion.String(), Kind: "ApplicationRevision", Name: r.Object.Name, UID: r.Object.UID}
			err = s.writeEncrypted(ctx, sourceRef(s.App.Namespace, r.Ref.Name, hash), sourceType, []metav1.OwnerReference{owner}, secrets[hash])
		}
		if err != nil {
			return fmt.Errorf("keeping the Secrets that revision %s copies: %w", r.Ref.Name, err)
		}
	}
	return nil
}

// RemoveSources deletes what SaveSources has stored for a revision. What its identity may not delete is left to the
// garbage collector, which takes it with the revision.
func (s *Store) RemoveSources(ctx context.Context, r *revision.Revision) error {
	for _, hash := range revision.WithheldSecrets(r.Snapshot) {
		_, err := s.Applier.Remove(ctx, s.owner(), prune.Removal{Ref: sourceRef(s.App.Namespace, r.Ref.Name, hash)})
		if err != nil && !apierrors.IsForbidden(err) && !errors.Is(err, cluster.ErrNoIdentity) {
			return err
		}
	}
	return nil
}

// storedSource returns nil if the copy is gone.
func (s *Store) storedSource(ctx context.Context, r *revision.Revision, hash string) (json.RawMessage, error) {
	if known := r.Secret(hash); known != nil {
		return known, nil
	}
	secret, err := s.readOwnSecret(ctx, sourceRef(s.App.Namespace, r.Ref.Name, hash))
	if err != nil {
		return nil, err
	}
	manifest, err := s.decrypt(ctx, secret)
	if manifest != nil {
		r.AddSecrets(revision.Secrets{hash: manifest})
	}
	return manifest, err
}

// FillSecrets puts the copied Secrets in place of a component's placeholders. They are filled in for rendering alone, so
// that neither steps nor status snippets are handed them. copyAgain reads the sources of ref-objects, should a copy be lost.
func (s *Store) FillSecrets(
	ctx context.Context, r *revision.Revision, component v1beta1.Component, copyAgain func(*v1beta1.Application) (catalog.Copies, error),
) (v1beta1.Component, error) {
	return revision.FillSecrets(r.Snapshot, component, func(hash string) (json.RawMessage, error) {
		if manifest, err := s.storedSource(ctx, r, hash); manifest != nil || err != nil {
			return manifest, err
		}
		today := *r.Snapshot
		copies, err := copyAgain(&today.Application)
		if err != nil {
			return nil, fmt.Errorf("its copy is lost, and the sources cannot be read again: %w", err)
		}
		today.ReferredObjects = copies.Objects
		split, err := catalog.SplitSecrets(ctx, s.Key, &today)
		if err != nil {
			return nil, err
		}
		if split.Secrets[hash] == nil {
			return nil, fmt.Errorf("the copy that revision %s was made with is lost, and the source or the controller's key has changed since; make a new revision", r.Ref.Name)
		}
		return split.Secrets[hash], s.SaveSources(ctx, r, split.Secrets)
	})
}
