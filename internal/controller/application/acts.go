package application

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// recordActs brings the record of who did what up to date, and makes an event of each new act. followsSpec says that the run's
// revision has the present spec, unless a publishVersion holds that back.
func (r *route) recordActs(ctx context.Context, run *activeRun, followsSpec bool) {
	log := audit.Entry.In(&r.app.Status)
	var annotated []audit.Act
	for _, act := range audit.Annotated(r.app.Annotations, log) {
		// An annotation that came with a manifest or a backup tells of another Application of this name.
		isEarlier := act.Time.Before(r.app.CreationTimestamp.Add(-clockSkew)) || act.Generation > r.app.Generation
		if verified, _ := r.options.Key.Verify(ctx, act.Signature, act.SignedText(r.app)); verified && !isEarlier {
			annotated = append(annotated, act)
		}
	}
	log = log.With(annotated...)
	if observed := r.stored.ObservedGeneration; observed > 0 && observed < r.app.Generation && !log.HasEdit(r.app.Generation) {
		log = log.With(audit.Act{Claim: audit.Claim{Verb: audit.Edited, Generation: r.app.Generation}.Stamp("", time.Now())})
	}
	if len(log.Acts) == 0 {
		return
	}
	var number int64
	if latest := r.app.Status.LatestRevision; latest != nil {
		number = latest.Revision
	}
	hasEdits := followsSpec && !repair.HoldsRuns(r.app) && status.HoldingVersion(r.app, run.target().Revision) == ""
	for i := range log.Acts {
		act := &log.Acts[i]
		// Whoever may write status can set the flag, so it is checked each time. Without the key, nothing is verified.
		act.Verified, _ = r.options.Key.Verify(ctx, act.Signature, act.SignedText(r.app))
		if act.Revision == 0 && (hasEdits || !act.IsEdit()) {
			act.Revision = number
		}
		if !act.Announced {
			act.Announced = true
			r.announce(*act)
		}
	}
	audit.Entry.Set(&r.app.Status, log)
}

// clockSkew is how far admission's clock may be behind the API server's.
const clockSkew = time.Minute

func (s *scope) announce(act audit.Act) {
	// Nobody has to be told that an Application exists, and an event would add a write to each one.
	if act.Verb == audit.Created || !act.Verb.IsKnown() {
		return
	}
	eventType := corev1.EventTypeNormal
	if act.Verb == audit.Overrode || act.Verb == audit.RolledBack {
		eventType = corev1.EventTypeWarning
	}
	s.event(eventType, string(act.Verb), status.Shorten(act.Who()+" "+act.What()))
	s.onSaved = append(s.onSaved, metrics.Acts.WithLabelValues(string(act.Verb)).Inc)
}
