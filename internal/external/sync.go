package external

import (
	"context"
	"errors"
	"sync"
	"time"
)

// syncTimeout is how long a reconcile waits for a cache's first list before it reports that it cannot go on.
const syncTimeout = 5 * time.Second

var errNotSynced = errors.New("their cache has not synced yet")

// SyncState says whether a cache has synced, so that nobody takes a cache that is still empty for a cluster without such objects.
type SyncState struct {
	synced     context.Context
	markSynced context.CancelFunc

	mu        sync.Mutex
	err       error
	listeners []func()
}

// NewSyncState returns the state of a cache that has not synced.
func NewSyncState() *SyncState {
	s := &SyncState{}
	s.synced, s.markSynced = context.WithCancel(context.Background())
	return s
}

// MarkSynced records that the cache has synced. This cannot be undone.
func (s *SyncState) MarkSynced() {
	s.markSynced()
	s.NotifyChange()
}

// SetSyncError records why the cache cannot sync yet. Until it does, WaitForSync returns that error without waiting.
func (s *SyncState) SetSyncError(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
}

// WaitForSync returns nil once the cache has synced, or else why it has not.
func (s *SyncState) WaitForSync(ctx context.Context) error {
	if s.synced.Err() != nil {
		return nil
	}
	s.mu.Lock()
	err := s.err
	s.mu.Unlock()
	if err != nil {
		return err
	}
	select {
	case <-s.synced.Done():
		return nil
	case <-ctx.Done():
	case <-time.After(syncTimeout):
		s.SetSyncError(errNotSynced) // so that later reconciles do not each hold a worker for as long
	}
	return errNotSynced
}

// OnChange registers a function that is called whenever the cache changes. It must not block.
func (s *SyncState) OnChange(listener func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, listener)
}

// NotifyChange calls the functions that OnChange has registered.
func (s *SyncState) NotifyChange() {
	s.mu.Lock()
	listeners := s.listeners
	s.mu.Unlock()
	for _, listener := range listeners {
		listener()
	}
}
