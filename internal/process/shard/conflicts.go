package shard

import (
	"context"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// UnshardedSuffix ends the identity under which a process without sharding holds the master's Lease.
const UnshardedSuffix = "_unsharded"

// ConflictingLeases are held by processes that may reconcile the same Applications as this one. A process without sharding
// takes every Application, so it conflicts with every shard. The master is kept apart from it by using the same Lease.
type ConflictingLeases struct {
	leases      coordinationclient.LeaseInterface
	masterLease string
	// self is this process's shard, or empty without sharding.
	self string
	seen map[string]*observedLease
}

// NewConflictingLeases takes the id of this process's shard, which is empty without sharding.
func NewConflictingLeases(leases coordinationclient.LeaseInterface, masterLease, self string) *ConflictingLeases {
	return &ConflictingLeases{leases: leases, masterLease: masterLease, self: self, seen: map[string]*observedLease{}}
}

// conflicts goes by the holder's identity, since other programs have Leases whose names begin like the master's.
func (r *ConflictingLeases) conflicts(lease *coordinationv1.Lease) bool {
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	if r.self != "" {
		return lease.Name == r.masterLease && strings.HasSuffix(holder, UnshardedSuffix)
	}
	id, hasPrefix := strings.CutPrefix(lease.Name, r.masterLease+"-")
	return hasPrefix && strings.HasSuffix(holder, HolderSuffix(id))
}

// check fails while the holder of a conflicting Lease may still write. It frees a Lease that has expired, so that no later
// start waits for it again.
func (r *ConflictingLeases) check(ctx context.Context) error {
	if r == nil || r.self == Master { // the master's own Lease keeps it apart from a process without sharding
		return nil
	}
	list, err := r.leases.List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) && r.self == "" {
		// The master of a sharded installation lists Leases, so this account has not been running one.
		klog.V(1).InfoS("Not looking for shards", "cause", err.Error())
		return nil
	}
	if err != nil {
		return fmt.Errorf("listing Leases: %w", err)
	}
	var held []string
	for i := range list.Items {
		lease := &list.Items[i]
		if !r.conflicts(lease) {
			continue
		}
		if r.seen[lease.Name] == nil {
			r.seen[lease.Name] = &observedLease{}
		}
		r.seen[lease.Name].observe(lease, time.Now(), 0)
		if time.Now().Before(r.seen[lease.Name].freeAt) {
			held = append(held, lease.Name)
			continue
		}
		lease.Spec.HolderIdentity = new("")
		if _, err := r.leases.Update(ctx, lease, metav1.UpdateOptions{}); err != nil {
			return fmt.Errorf("freeing Lease %s, which has run out: %w", lease.Name, err)
		}
	}
	if len(held) > 0 {
		return fmt.Errorf("waiting for the holders of these Leases to stop, since shards and a process without --enable-sharding would share Applications: %s",
			strings.Join(held, ", "))
	}
	return nil
}
