package tracker

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Saw takes a tracker that was read from the server, so that Load has it before the cache does.
func (s *Store) Saw(tracker *v1beta1.ResourceTracker) { s.records.Wrote(tracker) }

// HasAny reports whether Load would find a tracker.
func (s *Store) HasAny(ctx context.Context, app types.NamespacedName) (bool, error) {
	stored, err := s.records.Of(ctx, app)
	return len(stored) > 0, err
}
