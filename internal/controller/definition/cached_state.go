package definition

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cachedState is what earlier reconciles found out about a definition. Losing it only costs work.
type cachedState struct {
	uid        types.UID
	generation int64
	// revision names the revision that was seen to hold this generation.
	revision string
	// overLimit has the errors of templates that exceeded an evaluation limit, by the hash of their spec.
	overLimit map[string]error
	// holders are the Applications that keep a revision from being pruned. The reconciler's lock guards them.
	holders []types.NamespacedName
}

func (r *reconciler) cachedStateOf(req request, definition metav1.Object) *cachedState {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.cachedStates[req]
	if m == nil || m.uid != definition.GetUID() {
		m = &cachedState{uid: definition.GetUID(), overLimit: map[string]error{}}
		r.cachedStates[req] = m
	}
	if m.generation != definition.GetGeneration() {
		m.generation, m.revision = definition.GetGeneration(), ""
	}
	return m
}

func (r *reconciler) forget(req request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.cachedStates, req)
	delete(r.replaced, req)
}

func (s *scope) setHolders(holders []types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cachedState.holders = holders
}

// heldBy lists the definitions that have a revision which is kept because app pins it.
func (r *reconciler) heldBy(_ context.Context, app client.Object) []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	var requests []request
	for req, m := range r.cachedStates {
		if slices.Contains(m.holders, client.ObjectKeyFromObject(app)) {
			requests = append(requests, req)
		}
	}
	return requests
}
