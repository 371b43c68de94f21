package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

const concurrentRequests = 8

// rehearsal is one object's dry run.
type rehearsal struct {
	wanted
	manifest apply.Manifest
	preview  apply.Preview
	err      error
}

// rehearse tries each wanted object on the server, and returns the keys of them all.
func (j *job) rehearse(ctx context.Context) sets.Set[live.Key] {
	var all []*rehearsal
	last := map[live.Key]*rehearsal{}
	for _, w := range j.wanted {
		r := &rehearsal{wanted: w}
		if r.manifest, r.err = j.Applier.Prepare(j.Application, w.object); r.err != nil {
			r.manifest.Ref = live.DestinationOf(w.object)
		}
		if r.manifest.Treatment, r.manifest.Release = j.rules.For(policy.SubjectOf(w.object)), w.release; w.sensitive {
			j.sensitive.Insert(r.manifest.Ref.Key)
		}
		if j.accounted != nil {
			j.accounted.Insert(r.manifest.Ref.Key)
		}
		all, last[r.manifest.Ref.Key] = append(all, r), r
	}
	j.rehearsed = slices.Clone(all)
	all = slices.DeleteFunc(all, func(r *rehearsal) bool { return last[r.manifest.Ref.Key] != r })
	concurrently(all, func(r *rehearsal) {
		if r.err == nil {
			r.preview, r.err = j.Applier.Preview(ctx, j.Application, r.manifest)
		}
	})
	for _, r := range all {
		if err := j.conclude(r); err != nil {
			j.Errors = append(j.Errors, fmt.Errorf("%s: %w", r.source, err))
		}
	}
	return sets.KeySet(last)
}

func concurrently[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(concurrentRequests)
	for _, item := range items {
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait() // no call returns an error
}

func (j *job) conclude(r *rehearsal) (err error) {
	change := Change{Action: Update, Ref: r.manifest.Ref, Remark: r.source}
	unconfirmed, held := errors.AsType[*apply.UnconfirmedError](r.err)
	switch missing := j.missingFoundation(r); {
	case j.isOutOfSight(r.err):
		return nil
	case held:
		change.Action = Recreate
		change.hold(unconfirmed)
		if r.preview.After, err = live.Compact(r.object); err != nil {
			return err
		}
	case missing != "":
		change.Remark += fmt.Sprintf("; not tried on the server, which has no %s yet", missing)
		if r.preview.After, err = live.Compact(r.object); err != nil {
			return err
		}
	case r.err != nil:
		return j.withoutValues(change.Ref, r.err)
	}
	if r.preview.Before == nil {
		change.Action = Create
	} else if field := r.preview.RecreateFor; field != "" {
		change.Action, change.Remark = Recreate, fmt.Sprintf("%s; %s changes", r.source, field)
	}
	if err := j.describe(&change, r.preview.Before, r.preview.After); err != nil {
		return err
	}
	if change.Action != Update || !bytes.Equal(change.before, change.after) {
		j.Changes = append(j.Changes, change)
	}
	return nil
}

// missingFoundation names the namespace or kind for lack of which a dry run failed, if it may exist by the time of the real one.
func (j *job) missingFoundation(r *rehearsal) string {
	ref, mayCome := r.manifest.Ref, len(j.course.Opaque)+len(j.unsure) > 0
	brings := func(is func(*unstructured.Unstructured, live.Ref) bool) bool {
		return mayCome || slices.ContainsFunc(j.wanted, func(w wanted) bool {
			other := live.DestinationOf(w.object)
			return other.Cluster == ref.Cluster && is(w.object, other)
		})
	}
	status, _ := errors.AsType[*apierrors.StatusError](r.err)
	switch {
	case apierrors.IsNotFound(r.err) && status != nil && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces":
		if ref.Cluster == "" && ref.Namespace == j.app.Namespace || brings(func(_ *unstructured.Unstructured, other live.Ref) bool {
			return other.GroupKind == schema.GroupKind{Kind: "Namespace"} && other.Name == ref.Namespace
		}) {
			return "namespace " + ref.Namespace
		}
	case meta.IsNoMatchError(r.err):
		if brings(func(object *unstructured.Unstructured, other live.Ref) bool {
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			return other.Kind == "CustomResourceDefinition" && kind == ref.Kind && strings.HasSuffix(other.Name, "."+ref.Group)
		}) {
			return "kind " + ref.Kind
		}
	}
	return ""
}

// withheldError has the kind of its cause, and none of its text.
type withheldError struct {
	text  string
	cause error
}

func (e *withheldError) Error() string { return e.text }
func (e *withheldError) Unwrap() error { return e.cause }

// withoutValues keeps of the server's complaint about a Secret or a sensitive object only what cannot quote it.
func (j *job) withoutValues(ref live.Ref, err error) error {
	status, fromServer := errors.AsType[*apierrors.StatusError](err)
	if !ref.IsSecret() && !j.isSensitive(ref.Key) || !fromServer ||
		apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "is forbidden: User ") {
		return err
	}
	text := fmt.Sprintf("the server answered %d %s", status.ErrStatus.Code, status.ErrStatus.Reason)
	if details := status.ErrStatus.Details; details != nil {
		for _, cause := range details.Causes {
			text += fmt.Sprintf("; %s: %s", cause.Field, cause.Type)
		}
	}
	return &withheldError{fmt.Sprintf("the dry run of %s failed: %s (its message is withheld, since it may quote values)", ref, text), err}
}
