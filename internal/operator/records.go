package operator

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/store/encryption"
)

const (
	secretType = "mizzen.dev/state"
	secretKey  = "state.json.gz"
)

// Records reads and writes the controller's own objects. Reader has no cache.
type Records struct {
	Reader client.Reader
	Writer client.Client
	Key    *encryption.Key
}

// State is an Application's ApplicationState, which need not exist.
type State struct {
	extensions.ApplicationStateStatus
	records Records
	stored  *extensions.ApplicationState
}

// StateOf reads it from the server. What an earlier Application of the name has left counts as nothing.
func (r Records) StateOf(ctx context.Context, app *v1beta1.Application) (*State, error) {
	stored := &extensions.ApplicationState{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
	if err := r.Reader.Get(ctx, client.ObjectKeyFromObject(app), stored); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the ApplicationState: %w", err)
	}
	if !metav1.IsControlledBy(stored, app) {
		stored.Status = extensions.ApplicationStateStatus{}
		stored.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: v1beta1.GroupVersion.String(), Kind: "Application", Name: app.Name, UID: app.UID, Controller: new(true),
		}}
	}
	return &State{ApplicationStateStatus: *stored.Status.DeepCopy(), records: r, stored: stored}, nil
}

// Change stores an edit that does not depend on the rest of the state.
func (r Records) Change(ctx context.Context, app *v1beta1.Application, edit func(*State)) error {
	return retry.OnError(retry.DefaultRetry, external.IsWriteConflict, func() error {
		state, err := r.StateOf(ctx, app)
		if err != nil {
			return err
		}
		edit(state)
		return state.Commit(ctx)
	})
}

// Commit stores what has changed, unless someone else has written since the state was read. Then it deletes the Secrets that
// no entry names any more. A Secret is never changed, so an entry and its payload cannot disagree.
func (s *State) Commit(ctx context.Context) (err error) {
	if equality.Semantic.DeepEqual(&s.stored.Status, &s.ApplicationStateStatus) {
		return nil
	}
	next := s.stored.DeepCopy()
	s.DeepCopyInto(&next.Status)
	if next.ResourceVersion != "" {
		err = s.records.Writer.Update(ctx, next)
	} else {
		err = s.records.Writer.Create(ctx, next)
		if apierrors.IsAlreadyExists(err) {
			err = apierrors.NewConflict(extensions.GroupVersion.WithResource("applicationstates").GroupResource(), next.Name, err)
		}
	}
	switch {
	case err == nil:
		s.dropSecrets(ctx, s.stored.Status.Entries, s.Entries)
		s.stored = next
		return nil
	case apierrors.IsConflict(err):
		s.dropSecrets(ctx, s.Entries, s.stored.Status.Entries)
	}
	return external.MarkConflict(fmt.Errorf("writing the ApplicationState: %w", err))
}

func (s *State) dropSecrets(ctx context.Context, of, but []extensions.StateEntry) {
	for _, entry := range of {
		if !slices.ContainsFunc(but, func(kept extensions.StateEntry) bool { return kept.SecretRef == entry.SecretRef }) {
			// One that is left goes with its Application.
			_ = s.records.Writer.Delete(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.stored.Namespace, Name: entry.SecretRef}})
		}
	}
}

// Entry returns nil if there is none.
func (s *State) Entry(cluster string, object extensions.StateObject) *extensions.StateEntry {
	if i := slices.IndexFunc(s.Entries, func(e extensions.StateEntry) bool { return e.Cluster == cluster && e.StateObject == object }); i >= 0 {
		return &s.Entries[i]
	}
	return nil
}

// Drop removes an entry.
func (s *State) Drop(cluster string, object extensions.StateObject) {
	s.Entries = slices.DeleteFunc(s.Entries, func(e extensions.StateEntry) bool { return e.Cluster == cluster && e.StateObject == object })
}

// Move returns an object's, or nil.
func (s *State) Move(object extensions.StateObject) *extensions.StateMove {
	if i := slices.IndexFunc(s.Moves, func(m extensions.StateMove) bool { return m.StateObject == object }); i >= 0 {
		return &s.Moves[i]
	}
	return nil
}

// IsInTransit reports whether an object is the source of a move, or a target that has not been restored yet.
func (s *State) IsInTransit(cluster string, object extensions.StateObject) bool {
	move := s.Move(object)
	if move != nil && move.To == cluster {
		return move.Phase != extensions.MoveDone
	}
	return move != nil && move.From == cluster
}

// Load returns what is saved of an object, which may be nothing.
func (s *State) Load(ctx context.Context, cluster string, object extensions.StateObject) (Payload, error) {
	entry := s.Entry(cluster, object)
	if entry == nil {
		return Payload{}, nil
	}
	secret, err := s.secretOf(ctx, entry)
	if err != nil {
		return Payload{}, err
	}
	payload, err := s.payloadIn(ctx, secret, object)
	if err != nil {
		return Payload{}, fmt.Errorf("reading the saved state of %s: %w", object, err)
	}
	return payload, nil
}

func (s *State) secretOf(ctx context.Context, entry *extensions.StateEntry) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := s.records.Reader.Get(ctx, client.ObjectKey{Namespace: s.stored.Namespace, Name: entry.SecretRef}, secret); err != nil {
		return nil, fmt.Errorf("reading the saved state of %s: %w", entry.StateObject, err)
	}
	isOwned := len(secret.OwnerReferences) > 0 && secret.OwnerReferences[0].UID == s.stored.OwnerReferences[0].UID
	if !isOwned || digestOf(secret) != entry.Digest || secret.Type != secretType {
		return nil, fmt.Errorf("the Secret %s is not this Application's saved state", secret.Name)
	}
	return secret, nil
}

// Differs reports whether a payload differs from what is saved. It is true if the saved one cannot be read.
func (s *State) Differs(ctx context.Context, cluster string, object extensions.StateObject, payload Payload) bool {
	saved, err := s.Load(ctx, cluster, object)
	return err != nil || !bytes.Equal(saved.text(), payload.text())
}

// Save gives an object's entry a new Secret, or for an empty payload removes it. The change takes effect with Commit.
func (s *State) Save(ctx context.Context, cluster string, object extensions.StateObject, payload Payload) error {
	if payload.IsEmpty() {
		s.Drop(cluster, object)
		return nil
	}
	packed := payload.pack()
	if len(packed) > corev1.MaxSecretSize {
		return external.Invalid(extensions.ReasonStateTooLarge, "the state of %s is over 1 MiB when compressed, so any earlier copy is kept", object)
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.stored.Namespace, GenerateName: s.stored.Name + "-state-", OwnerReferences: s.stored.OwnerReferences},
		Type:       secretType, Immutable: new(true), Data: map[string][]byte{secretKey: packed},
	}
	if s.isElsewhere(cluster, object) {
		if err := s.records.Key.Encrypt(ctx, secret, packed, s.subject(object)...); err != nil {
			return fmt.Errorf("encrypting the state of %s: %w", object, err)
		}
	}
	if err := s.records.Writer.Create(ctx, secret); err != nil {
		return fmt.Errorf("saving the state of %s: %w", object, err)
	}
	s.Drop(cluster, object)
	s.Entries = append(s.Entries, extensions.StateEntry{
		Cluster: cluster, StateObject: object, SecretRef: secret.Name, SavedAt: metav1.NowMicro(), Digest: digestOf(secret),
	})
	return nil
}

// digestOf is salted, so that whoever reads an entry cannot test guesses against it. Of an encrypted Secret it covers only
// the UID, since decrypting checks the content.
func digestOf(secret *corev1.Secret) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(append([]byte(secret.UID), secret.Data[secretKey]...)))
}
