package externalresource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// ancestorIDs returns the IDs, in lower case, that a resource lies below.
// IDs are paths whose case means nothing, and deleting a resource deletes all that lie below it.
func ancestorIDs(id string) (ancestors []string) {
	id = strings.ToLower(id)
	for end := strings.LastIndex(id, "/"); end > 0; end = strings.LastIndex(id[:end], "/") {
		ancestors = append(ancestors, id[:end])
	}
	return ancestors
}

// contains reports whether the resource of id lies below that of parent.
func contains(parent, id string) bool {
	prefix := parent + "/"
	return parent != "" && len(id) >= len(prefix) && strings.EqualFold(id[:len(prefix)], prefix)
}

// detachedIn returns the IDs of the resources that were left in an object's resource when their own objects went.
func detachedIn(object *extensions.ExternalResource) []string {
	return strings.FieldsFunc(object.Annotations[extensions.AnnotationDetachedChildren], func(r rune) bool { return r == '\n' })
}

// ancestors returns the objects, in any namespace, whose resources contain that of id.
func (r *reconciler) ancestors(ctx context.Context, id string) (keys []client.ObjectKey, err error) {
	for _, ancestor := range ancestorIDs(id) {
		var list extensions.ExternalResourceList
		if err := r.cache.List(ctx, &list, client.MatchingFields{byID: ancestor}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("looking for its parents: %w", err)
		}
		for i := range list.Items {
			keys = append(keys, client.ObjectKeyFromObject(&list.Items[i]))
		}
	}
	return keys, nil
}

// recordOnAncestors records, on each object whose resource contains this one, whether this one stays. It comes before the
// finalizer goes, so that a parent always finds either the child's object or the record of it.
func (rc *reconciliation) recordOnAncestors(ctx context.Context, stays bool) error {
	id := rc.object.Status.ID
	ancestors, err := rc.ancestors(ctx, id)
	if err != nil || len(ancestors) == 0 {
		return err
	}
	if stays {
		if exists, err := rc.mayExist(ctx); !exists {
			return err
		}
	}
	for _, key := range ancestors {
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			ancestor := &extensions.ExternalResource{}
			if err := rc.server.Get(ctx, key, ancestor); err != nil {
				return err
			}
			changed := setDetached(ancestor, id, stays)
			if !changed {
				return nil
			}
			return rc.Client.Update(ctx, ancestor)
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("recording on its parent what becomes of the resource: %w", err)
		}
	}
	return nil
}

// setDetached adds id to the object's record or removes it, and reports whether that changed anything.
func setDetached(object *extensions.ExternalResource, id string, detached bool) bool {
	ids, isID := detachedIn(object), func(other string) bool { return strings.EqualFold(other, id) }
	switch {
	case slices.ContainsFunc(ids, isID) == detached:
		return false
	case detached:
		ids = append(ids, id)
	default:
		ids = slices.DeleteFunc(ids, isID)
	}
	delete(object.Annotations, extensions.AnnotationDetachedChildren)
	if len(ids) > 0 {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, extensions.AnnotationDetachedChildren, strings.Join(ids, "\n"))
	}
	return true
}

// mayExist is false only if the provider says that the resource is absent, as after a creation that was refused.
// A provider that cannot tell does not hold up the object, since detaching is the way out of such failures.
func (rc *reconciliation) mayExist(ctx context.Context) (bool, error) {
	if rc.object.Status.Claim != "" {
		return true, nil
	}
	done, err := rc.connect(ctx)
	if _, wait := errors.AsType[requeueAfter](err); wait {
		return false, err
	}
	if err != nil {
		return true, nil
	}
	defer done()
	rc.request.ID = rc.object.Status.ID
	found, err := rc.observe(ctx)
	return err != nil || found.Exists, nil
}
