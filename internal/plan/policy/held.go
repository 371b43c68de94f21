package policy

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/statusentry"
)

// HoldReason says why a deletion waits for confirmation.
type HoldReason string

// The reasons for a hold.
const (
	HoldProtected       HoldReason = "DeletionProtection"
	HoldData            HoldReason = "HoldsData"
	HoldDependents      HoldReason = "DeletesOthers"
	HoldCloudResource   HoldReason = "CloudResource"
	HoldClaims          HoldReason = "OwnsClaims"
	HoldClaimsUnknown   HoldReason = "MayOwnClaims"
	HoldOnAppDelete     HoldReason = "OnAppDelete"
	HoldEmptyRun        HoldReason = "EmptyRun"
	HoldClusterRejoined HoldReason = "ClusterRejoined"
)

var holdDescriptions = map[HoldReason]string{
	HoldProtected:       "deletionProtection covers it",
	HoldData:            "it holds data",
	HoldDependents:      "other objects would go with it",
	HoldCloudResource:   "a resource outside the cluster would go with it",
	HoldClaims:          "its PersistentVolumeClaims would go with it",
	HoldClaimsUnknown:   "PersistentVolumeClaims cannot be listed to see whether it owns any",
	HoldOnAppDelete:     "a garbage-collect rule keeps it until the Application is deleted",
	HoldEmptyRun:        "the run delivered nothing",
	HoldClusterRejoined: "its cluster was not a member for the whole run",
}

// Describe returns the reason as a clause that can follow "because".
func (r HoldReason) Describe() string { return cmp.Or(holdDescriptions[r], string(r)) }

// HeldDeletion is an object whose deletion waits for confirmation.
type HeldDeletion struct {
	Cluster    string     `json:"cluster,omitempty"`
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Namespace  string     `json:"namespace,omitempty"`
	Name       string     `json:"name"`
	UID        types.UID  `json:"uid"`
	Reason     HoldReason `json:"reason"`
}

// HeldDeletions is the list that status shows. Omitted counts the objects that it has no room for.
type HeldDeletions struct {
	Objects []HeldDeletion `json:"objects"`
	Omitted int            `json:"omitted,omitempty"`
}

const (
	heldEntry statusentry.Entry[HeldDeletions] = oam.MizzenDomain + "/held-deletions"
	// maxHeldListed keeps status within what etcd stores.
	maxHeldListed = 1000
)

// HeldIn returns the deletions that status lists. A list that cannot be read is empty, and so confirms nothing.
func HeldIn(status *v1beta1.ApplicationStatus) HeldDeletions { return heldEntry.In(status) }

// SetHeld lists deletions in status.
func SetHeld(status *v1beta1.ApplicationStatus, objects []HeldDeletion) {
	if len(objects) == 0 {
		heldEntry.Remove(status)
		return
	}
	listed := min(len(objects), maxHeldListed)
	heldEntry.Set(status, HeldDeletions{Objects: objects[:listed], Omitted: len(objects) - listed})
}
