package definition

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// noteReplaced remembers each named version that an edit replaces. A reconcile sees only the latest, so one of two that are
// applied in a row would otherwise get no revision, and could never be pinned.
func (r *reconciler) noteReplaced(typ v1beta1.DefinitionType) handler.TypedEventHandler[client.Object, request] {
	return handler.TypedFuncs[client.Object, request]{
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[request]) {
			old := catalog.View(e.ObjectOld)
			name, latest := old.NamedRevision(), old.Status.LatestRevision
			isRecorded := latest != nil && latest.Name == name
			if name == "" || isRecorded || name == catalog.View(e.ObjectNew).NamedRevision() || old.CheckVersion() != nil || r.ignores(e.ObjectOld) {
				return
			}
			req := request{typ, client.ObjectKeyFromObject(e.ObjectOld)}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.replaced[req] = append(r.replaced[req], e.ObjectOld)
			queue.Add(req)
		},
	}
}

// recordReplaced gives those versions their revisions, oldest first.
func (s *scope) recordReplaced(ctx context.Context) error {
	for {
		s.mu.Lock()
		waiting := s.replaced[s.request]
		s.mu.Unlock()
		if len(waiting) == 0 {
			return nil
		}
		// What is wrong with a version that has been replaced is no fault of the definition's.
		earlier := &scope{reconciler: s.reconciler, request: s.request, cachedState: &cachedState{}, stored: s.stored,
			definition: catalog.View(waiting[0].DeepCopyObject().(client.Object))}
		if _, err := earlier.namedRevision(ctx, earlier.definition.NamedRevision()); err != nil {
			return err
		}
		s.stored = earlier.stored
		s.mu.Lock()
		s.replaced[s.request] = s.replaced[s.request][1:]
		if len(s.replaced[s.request]) == 0 {
			delete(s.replaced, s.request)
		}
		s.mu.Unlock()
	}
}
