package externalresource

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// tearDown takes the resource one step towards being gone, or detaches it if it is to stay.
func (rc *reconciliation) tearDown(ctx context.Context) (time.Duration, error) {
	status := &rc.object.Status
	switch {
	case !controllerutil.ContainsFinalizer(rc.object, extensions.Finalizer):
		return 0, nil
	case rc.state.deleted:
		return 0, rc.finalize(ctx, false)
	case rc.policy != extensions.PolicyManage:
		return 0, rc.finalize(ctx, true)
	case status.Claim == "" || status.ID == "":
		return 0, rc.removeFinalizer(ctx)
	}
	if children, err := rc.children(ctx); err != nil {
		return 0, err
	} else if len(children) > 0 {
		return rc.waitFor(extensions.ReasonDeleting, "Waiting until its children are deleted: "+strings.Join(children, ", "), 0), nil
	}
	// A child that has just gone may have left its record since this object was read.
	latest := &extensions.ExternalResource{}
	if err := rc.server.Get(ctx, client.ObjectKeyFromObject(rc.object), latest); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if latest.ResourceVersion != rc.object.ResourceVersion {
		return external.Immediately, nil
	}
	underWay := status.Operation != nil && status.Operation.Kind == extensions.OperationDelete
	if detached := detachedIn(rc.object); len(detached) > 0 && !underWay {
		rc.Events.Event(rc.object, corev1.EventTypeWarning, "NotDeleted", external.Truncate(
			fmt.Sprintf("%s is left in place, because it contains what was detached: %s", status.ID, strings.Join(detached, ", ")), maxMessageBytes))
		return 0, rc.finalize(ctx, true)
	}
	return rc.deleteResource(ctx)
}

func (rc *reconciliation) deleteResource(ctx context.Context) (time.Duration, error) {
	done, err := rc.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer done()
	rc.request.ID = rc.object.Status.ID
	if rc.object.Status.Operation != nil {
		return rc.poll(ctx)
	}
	rc.request.DeleteContents = rc.object.Annotations[extensions.AnnotationDeleteContents] == "true"
	progress, err := rc.provider.Delete(ctx, rc.request)
	rc.countCall("delete", err)
	if err != nil {
		return 0, err
	}
	return rc.advance(extensions.Operation{Kind: extensions.OperationDelete, Generation: rc.object.Generation}, progress)
}

// children names the objects that give this one as their owner, and those whose resources lie in its own.
func (rc *reconciliation) children(ctx context.Context) (names []string, err error) {
	var near, all extensions.ExternalResourceList
	if err := rc.server.List(ctx, &near, client.InNamespace(rc.object.Namespace)); err != nil {
		return nil, fmt.Errorf("looking for its children: %w", err)
	}
	for i := range near.Items {
		if other := &near.Items[i]; ownerOf(other) == rc.object.Name || rc.contains(other) {
			names = append(names, other.Name)
		}
	}
	if err := rc.cache.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("looking for its children: %w", err)
	}
	elsewhere := slices.ContainsFunc(all.Items, func(other extensions.ExternalResource) bool {
		return other.Namespace != rc.object.Namespace && rc.contains(&other)
	})
	if elsewhere {
		names = append(names, "an ExternalResource in another namespace")
	}
	return names, nil
}

func (rc *reconciliation) contains(other *extensions.ExternalResource) bool {
	return contains(rc.object.Status.ID, other.Status.ID)
}

// finalize lets the object be deleted. stays says whether its resource is left in place.
func (rc *reconciliation) finalize(ctx context.Context, stays bool) error {
	if err := rc.recordOnAncestors(ctx, stays); err != nil {
		return err
	}
	return rc.removeFinalizer(ctx)
}

func (rc *reconciliation) removeFinalizer(ctx context.Context) error {
	rc.warnOfOrphan()
	controllerutil.RemoveFinalizer(rc.object, extensions.Finalizer)
	return rc.saveMetadata(ctx)
}
