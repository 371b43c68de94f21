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

// pausedSessionTTL is how long results are kept for the retry of their request, once the slow evaluation has ended.
const pausedSessionTTL = time.Minute

// pausedSessions keeps the call results of evaluations that have turned out slow. If the retry made the calls again, it would
// repeat their effects. And any change in a reply, if only in its date, would start another slow evaluation, for ever.
type pausedSessions struct {
	sessions sync.Map // of *session, by sessionKey
	// waiting counts the sessions, so that no request is hashed while there are none.
	waiting atomic.Int64
}

// sessionKey includes the identity, since what one user may read another may not.
func sessionKey(ctx context.Context, req cueeval.ComponentRequest) [sha256.Size]byte {
	identity, _ := request.UserFrom(ctx)
	encoded, _ := json.Marshal(struct { // a request that has been sent encodes
		User    user.Info
		Request cueeval.ComponentRequest
	}{identity, req})
	return sha256.Sum256(encoded)
}

func (p *pausedSessions) put(ctx context.Context, req cueeval.ComponentRequest, s *session, done <-chan struct{}) {
	key, paused := sessionKey(ctx, req), new(*s)
	p.waiting.Add(1)
	p.sessions.Store(key, paused)
	go func() {
		<-done
		time.AfterFunc(pausedSessionTTL, func() {
			p.sessions.CompareAndDelete(key, paused)
			p.waiting.Add(-1)
		})
	}()
}

// take returns the session that was left for the request, or a new one.
func (p *pausedSessions) take(ctx context.Context, req cueeval.ComponentRequest) *session {
	if p.waiting.Load() > 0 {
		if s, ok := p.sessions.LoadAndDelete(sessionKey(ctx, req)); ok {
			return s.(*session)
		}
	}
	return &session{}
}
