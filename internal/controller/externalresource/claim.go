package externalresource

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// claim works out which resource the spec names. It is repeated at each reconcile, since the provider's scopes may change.
func (rc *reconciliation) claim(ctx context.Context) (claim external.Claim, err error) {
	status := &rc.object.Status
	rc.request.ParentID, err = rc.parentID(ctx)
	if err != nil {
		return claim, err
	}
	claim, err = rc.provider.Claim(rc.request)
	if err != nil {
		return claim, err
	}
	if status.Claim == "" {
		status.ID = claim.ID
	} else if status.Claim != claim.Key {
		return claim, external.Invalid(extensions.ReasonImmutable,
			"this object stands for %s, but its spec now names %s; put that back, or make a new object", status.Claim, claim.Key)
	}
	rc.request.ID = status.ID
	return claim, nil
}

// parentID returns the ID of the resource that ownerRef names. The parent must be ready only while the child is yet to be created.
func (rc *reconciliation) parentID(ctx context.Context) (string, error) {
	name := ownerOf(rc.object)
	if name == "" {
		return "", nil
	}
	parent := &extensions.ExternalResource{}
	switch err := rc.server.Get(ctx, client.ObjectKey{Namespace: rc.object.Namespace, Name: name}, parent); {
	case name == rc.object.Name:
		return "", external.Invalid(extensions.ReasonInvalidParameters, "ownerRef names the object itself")
	case apierrors.IsNotFound(err):
		return "", external.Missing(extensions.ReasonWaitingForOwner, "its owner, ExternalResource %s, does not exist", name)
	case err != nil:
		return "", fmt.Errorf("reading its owner %s: %w", name, err)
	case !rc.request.Ours && parent.DeletionTimestamp != nil:
		return "", external.Missing(extensions.ReasonWaitingForOwner, "its owner, ExternalResource %s, is being deleted", name)
	case parent.Status.ID == "", !rc.request.Ours && !parent.IsReady():
		return "", external.Missing(extensions.ReasonWaitingForOwner, "its owner, ExternalResource %s, is not ready", name)
	}
	return parent.Status.ID, nil
}

// recordClaim makes the resource this object's, unless another object has claimed it. If two objects managed one resource,
// deleting either would take it away from the other.
func (rc *reconciliation) recordClaim(ctx context.Context, claim external.Claim) error {
	status := &rc.object.Status
	if status.Claim == "" && status.ID != "" {
		id := strings.ToLower(status.ID)
		var holders extensions.ExternalResourceList
		if err := rc.cache.List(ctx, &holders, client.MatchingFields{byClaimedID: id}); err != nil {
			return err
		}
		for _, holder := range holders.Items {
			if holder.UID != rc.object.UID {
				return rc.heldBy(client.ObjectKeyFromObject(&holder))
			}
		}
		// The cache may not show a claim that was just made, so claims are also reserved in this process.
		holder, taken := rc.states.reserve(rc.state, id)
		if taken {
			return rc.heldBy(holder)
		}
	}
	status.Claim = claim.Key
	return nil
}

func (rc *reconciliation) heldBy(holder client.ObjectKey) error {
	who := "an ExternalResource in another namespace"
	if holder.Namespace == rc.object.Namespace {
		who = "ExternalResource " + holder.Name
	}
	return &external.Error{Reason: extensions.ReasonAlreadyExists, Message: fmt.Sprintf("%s is managed by %s", rc.object.Status.ID, who)}
}

func (rc *reconciliation) releaseClaim() {
	rc.object.Status.Claim = ""
	rc.states.reserve(rc.state, "")
}
