package revision

import (
	"errors"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/codec"
)

// History is the stored revisions of one Application.
type History struct {
	// Latest is the one that status names. It is nil if that is gone or corrupt.
	Latest *Revision
	Stored []*v1beta1.ApplicationRevision
	// MaxBytes bounds one revision when it is decompressed.
	MaxBytes int64
}

// OpenHistory decodes the latest revision. It fails only if that is over the limit and no edit has come to replace it.
func OpenHistory(app *v1beta1.Application, stored []*v1beta1.ApplicationRevision, maxBytes int64) (History, error) {
	h := History{Stored: stored, MaxBytes: maxBytes}
	if app.Status.LatestRevision == nil {
		return h, nil
	}
	var err error
	h.Latest, err = h.Open(app.Status.LatestRevision.Name)
	if _, tooLarge := errors.AsType[*codec.TooLargeError](err); tooLarge && app.Status.ObservedGeneration == app.Generation {
		return h, err
	}
	return h, nil
}

// Find returns the stored revision of a name, or nil.
func (h History) Find(name string) *v1beta1.ApplicationRevision {
	if i := slices.IndexFunc(h.Stored, func(object *v1beta1.ApplicationRevision) bool { return object.Name == name }); i >= 0 {
		return h.Stored[i]
	}
	return nil
}

// Open decodes the stored revision of a name. It returns nil if there is none.
func (h History) Open(name string) (*Revision, error) {
	object := h.Find(name)
	if object == nil {
		return nil, nil
	}
	return Open(object, h.MaxBytes)
}

// Choice is the revision that stands for a snapshot.
type Choice struct {
	*Revision
	// IsNew says that it is yet to be stored.
	IsNew bool
}

// Choose keeps the latest revision if it has the snapshot's content, else reuses an older one that has, else names a new one.
// An older one with a Secret's values inside is not reused, so that it gets pruned. unstored says that revisions are turned off.
func (h History) Choose(app *v1beta1.Application, split Split, unstored bool) (Choice, error) {
	if h.Latest != nil && split.Matches(h.Latest) {
		return Choice{Revision: h.Latest}, nil
	}
	for _, object := range h.Stored {
		if h.Latest != nil && object.Name == h.Latest.Ref.Name {
			continue
		}
		if older, err := Open(object, h.MaxBytes); err == nil && older.Equals(split.Snapshot) {
			return Choice{Revision: older}, nil
		}
	}
	ref, err := h.name(app, split, unstored)
	return Choice{Revision: &Revision{Ref: ref, Snapshot: split.Snapshot}, IsNew: true}, err
}

// name gives a snapshot the next name. But a latest revision that was deleted, or never stored, keeps its name and so its run.
func (h History) name(app *v1beta1.Application, split Split, unstored bool) (v1beta1.RevisionReference, error) {
	usual, other := StoredHash, Hash
	if unstored { // the hash is then all that tells of a change, so it has to cover everything
		usual, other = other, usual
	}
	hash, err := usual(split.Snapshot)
	latest, next := app.Status.LatestRevision, Next(app, h.Stored, hash)
	if err != nil || latest == nil || h.Find(latest.Name) != nil {
		return next, err
	}
	if latest.RevisionHash == hash {
		return *latest, nil
	}
	otherHash, err := other(split.Snapshot)
	known := []string{otherHash}
	if len(split.Secrets) > 0 { // Mizzen 0.1 hashed the Secrets themselves
		usualOfWhole, usualErr := usual(split.Whole)
		otherOfWhole, otherErr := other(split.Whole)
		known, err = append(known, usualOfWhole, otherOfWhole), errors.Join(err, usualErr, otherErr)
	}
	if slices.Contains(known, latest.RevisionHash) {
		return *latest, err
	}
	return next, err
}
