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

// decide goes by the marks and the shards alone, so a move that was cut short is simply decided again.
func decide(app metav1.Object, view *shard.View, manual bool) decision {
	marks := shard.MarksOf(app)
	key := types.NamespacedName{Namespace: app.GetNamespace(), Name: app.GetName()}
	stay, current := decision{to: marks.Shard}, view.Shards[marks.Shard]
	if marks.Owner != "" && marks.Owner != marks.Shard && cannotLetGo(marks.Owner, view) {
		stay.reason = shard.MoveByHand
	}
	moveTo := func(to, reason string) decision {
		switch {
		case manual:
			stay.stranded = "the gate DisableWebhookAutoSchedule leaves its label to you"
		case marks.Pinned:
			stay.stranded = "it is pinned"
		case to == "":
			stay.stranded = "no schedulable shard is live"
		default:
			return decision{to: to, reason: reason}
		}
		return stay
	}
	switch {
	case marks.Shard == "":
		return moveTo(view.Place(key), shard.MoveUnassigned)
	case current.State == shard.Dead, current.State == shard.Missing && view.Aged && (marks.Placed || marks.Owner == marks.Shard):
		return moveTo(view.Pick(key), shard.MoveDead)
	case current.State == shard.Missing && view.Aged:
		stay.stranded = "it was placed by hand, and the shard has no Lease to show whether it runs"
	case current.State == shard.Live && current.Native && marks.Placed && !marks.Pinned && !manual && app.GetDeletionTimestamp() == nil:
		if best := view.Pick(key); best != marks.Shard && view.Shards[best].Steady {
			return decision{to: best, reason: shard.MoveRebalance}
		}
	}
	return stay
}

// cannotLetGo reports whether no process is left that would answer for a shard.
func cannotLetGo(id string, view *shard.View) bool {
	status := view.Shards[id]
	return status.State == shard.Dead || status.State == shard.Missing && view.Aged || status.State == shard.Live && !status.Native
}
