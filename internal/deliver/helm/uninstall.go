package helm

import (
	"cmp"
	"encoding/json"
	"time"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"mizzen.dev/mizzen/api/oam"
)

// AnnotationDeleteHooks is what a person puts on a Helm release's latest record to skip its delete hooks, or to try a failed
// one again.
const (
	AnnotationDeleteHooks = oam.MizzenDomain + "/delete-hooks"
	DeleteHooksSkip       = "skip"
	DeleteHooksRetry      = "retry"
)

// Uninstall is how far the removal of a Helm release with delete hooks has got.
type Uninstall struct {
	Began time.Time `json:"began"`
	// Progress counts the pre-delete hooks, the removal of the objects, and the post-delete hooks.
	Progress
	// Skipped says that no more hooks are run, since one of the Helm release's objects is kept.
	Skipped bool `json:"skipped,omitempty"`
	// Failure says which hook has failed, and why.
	Failure string `json:"failure,omitempty"`
}

// DeleteHooks returns the hooks that come before and after the removal of the Helm release's objects, each in their order.
// There are none under options.skipHooks, or if the release has a later revision.
func (r *Record) DeleteHooks() (before, after []Hook, err error) {
	if r.Notes.SkipHooks || !r.IsDeployed() && !r.IsPending() && !r.isFailed() {
		return nil, nil, nil
	}
	state := cmp.Or(r.Notes.Uninstall, &Uninstall{})
	before, err = r.hooksOf(releasev1.HookPreDelete, state.Attempt, state.Began)
	if err == nil {
		after, err = r.hooksOf(releasev1.HookPostDelete, state.Attempt, state.Began)
	}
	return before, after, err
}

// Timeout is how long one of the Helm release's delete hooks may take.
func (r *Record) Timeout() time.Duration { return cmp.Or(r.Notes.Timeout, defaultTimeout) }

// NotesAnnotation returns the annotation that stores the record's notes.
func (r *Record) NotesAnnotation() (key, value string, err error) {
	encoded, err := json.Marshal(r.Notes)
	return annotationNotes, string(encoded), err
}
