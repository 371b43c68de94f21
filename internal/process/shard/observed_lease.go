package shard

import (
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	// standbyGrace is how long a free Lease is left to a standby before the shard counts as dead.
	standbyGrace = 1500 * time.Millisecond
	// steadyAfter is how long a shard must have lived before it takes from others, so that one that crashes at start takes nothing.
	steadyAfter = 5 * time.Second
)

// HolderSuffix ends the identity under which a shard holds its Lease. A label on the Lease would not do: it would outlive its
// holder, and a vela-core that took the Lease would look like a Mizzen shard.
func HolderSuffix(id string) string { return "_shard=" + id }

// renewal tells one renewal of a Lease from the next. Its time is never compared with a clock.
type renewal struct {
	holder  string
	renewed int64
}

func renewalOf(record *resourcelock.LeaderElectionRecord) renewal {
	return renewal{record.HolderIdentity, record.RenewTime.UnixMicro()}
}

// observedLease is the latest that was seen of a Lease. Its times are those of this process's monotonic clock.
type observedLease struct {
	renewal
	duration time.Duration
	// freeAt is when its holder must have stopped writing, and overdueAt when a standby should have taken it.
	freeAt, overdueAt time.Time
	// liveSince is zero until it has been seen to be renewed.
	liveSince time.Time
	// dead is set once the server has confirmed that it is overdue.
	dead bool
}

// observe takes a Lease, or nil for one that was deleted. grace is for one that already existed when the watch began.
func (s *observedLease) observe(lease *coordinationv1.Lease, now time.Time, grace time.Duration) {
	var seen renewal
	if lease != nil {
		record := resourcelock.LeaseSpecToLeaderElectionRecord(&lease.Spec)
		seen = renewalOf(record)
		s.duration = time.Duration(record.LeaseDurationSeconds) * time.Second
		if seen.holder == "" {
			s.duration = 0
		}
	}
	if seen == s.renewal && !s.freeAt.IsZero() {
		return
	}
	s.renewal, s.dead = seen, s.dead && lease == nil
	s.freeAt, s.overdueAt = now.Add(s.duration), now.Add(max(s.duration, grace)+standbyGrace)
	if seen.holder != "" && grace == 0 && s.liveSince.IsZero() {
		s.liveSince = now
	}
}

// isGone reports whether the shard is dead and its Lease has been deleted. A new master would know nothing of it.
func (s *observedLease) isGone() bool { return s.dead && s.renewal == renewal{} }

func (s *observedLease) status(id string, now time.Time) Status {
	status := Status{State: Silent, Native: strings.HasSuffix(s.holder, HolderSuffix(id))}
	switch {
	case s.dead:
		status.State = Dead
	case s.holder != "" && !s.liveSince.IsZero() && now.Before(s.freeAt):
		status.State, status.Steady = Live, now.Sub(s.liveSince) >= steadyAfter
	}
	return status
}
