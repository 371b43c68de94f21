package steps

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// parkingTime is how long results wait for their request to come again, once the slow evaluation has ended.
const parkingTime = time.Minute

// parking keeps the results of evaluations that have turned out slow. Made anew, the calls would repeat their
// effects, and any change in a reply, if only its date, would start another slow evaluation, for ever.
type parking struct {
	sessions sync.Map // of *session, by parkingKey
	// waiting spares requests the hash while nothing is parked.
	waiting atomic.Int64
}

// parkingKey includes the identity, since what one user may read another may not.
func parkingKey(ctx context.Context, req cueeval.ComponentRequest) [sha256.Size]byte {
	identity, _ := request.UserFrom(ctx)
	encoded, _ := json.Marshal(struct { // a request that has been sent encodes
		User    user.Info
		Request cueeval.ComponentRequest
	}{identity, req})
	return sha256.Sum256(encoded)
}

func (p *parking) leave(ctx context.Context, req cueeval.ComponentRequest, s *session, done <-chan struct{}) {
	key, parked := parkingKey(ctx, req), new(*s)
	p.waiting.Add(1)
	p.sessions.Store(key, parked)
	go func() {
		<-done
		time.AfterFunc(parkingTime, func() {
			p.sessions.CompareAndDelete(key, parked)
			p.waiting.Add(-1)
		})
	}()
}

// take returns the session that was left for the request, or a new one.
func (p *parking) take(ctx context.Context, req cueeval.ComponentRequest) *session {
	if p.waiting.Load() > 0 {
		if s, ok := p.sessions.LoadAndDelete(parkingKey(ctx, req)); ok {
			return s.(*session)
		}
	}
	return &session{}
}
