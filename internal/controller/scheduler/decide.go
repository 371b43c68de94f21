package scheduler

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/process/shard"
)

// decision is where an Application should be. Without a reason it stays as it is.
type decision struct {
	to, reason string
	// stranded says why no shard looks after an Application that stays.
	stranded string
}

// decide depends only on the Application's metadata and the shards, so a move that was interrupted is simply decided again.
func decide(app metav1.Object, view *shard.View, manual bool) decision {
	assignment := shard.AssignmentOf(app)
	key := types.NamespacedName{Namespace: app.GetNamespace(), Name: app.GetName()}
	stay, current := decision{to: assignment.Shard}, view.Shards[assignment.Shard]
	if assignment.Owner != "" && assignment.Owner != assignment.Shard && cannotHandOver(assignment.Owner, view) {
		stay.reason = shard.MoveByHand
	}
	moveTo := func(to, reason string) decision {
		switch {
		case manual:
			stay.stranded = "the feature gate DisableWebhookAutoSchedule leaves its label to you"
		case assignment.Pinned:
			stay.stranded = "it is pinned"
		case to == "":
			stay.stranded = "no schedulable shard is live"
		default:
			return decision{to: to, reason: reason}
		}
		return stay
	}
	// The shard has no Lease, and has had the time to take one.
	isAbsent := current.State == shard.Missing && view.Aged
	mayRebalance := assignment.Placed && !assignment.Pinned && !manual && app.GetDeletionTimestamp() == nil
	switch {
	case assignment.Shard == "":
		return moveTo(view.Place(key), shard.MoveUnassigned)
	case current.State == shard.Dead, isAbsent && (assignment.Placed || assignment.Owner == assignment.Shard):
		return moveTo(view.Pick(key), shard.MoveDead)
	case isAbsent:
		stay.stranded = "it was placed by hand, and the shard has no Lease to show whether it runs"
	case current.State == shard.Live && current.Native && mayRebalance:
		if best := view.Pick(key); best != assignment.Shard && view.Shards[best].Steady {
			return decision{to: best, reason: shard.MoveRebalance}
		}
	}
	return stay
}

// cannotHandOver reports whether a shard has no process left that would hand its Applications over.
func cannotHandOver(id string, view *shard.View) bool {
	status := view.Shards[id]
	isAbsent := status.State == shard.Missing && view.Aged
	isOtherProgram := status.State == shard.Live && !status.Native
	return status.State == shard.Dead || isAbsent || isOtherProgram
}
