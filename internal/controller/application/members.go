package application

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// memberUsers wakes an Application when a member that it uses changes.
type memberUsers struct {
	reconciler reconcile.Reconciler
	wakeUp     func(types.NamespacedName)

	mu sync.Mutex
	// visited holds the members that an Application's last reconcile had to do with, and visiting those of the one under way.
	visited  map[types.NamespacedName][]string
	visiting map[types.NamespacedName]*cluster.Visits
	// changes counts the fleet's changes, so that a reconcile can tell whether it has missed any.
	changes int
}

func newMemberUsers(reconciler reconcile.Reconciler, wakeUp func(types.NamespacedName)) *memberUsers {
	return &memberUsers{
		reconciler: reconciler, wakeUp: wakeUp,
		visited: map[types.NamespacedName][]string{}, visiting: map[types.NamespacedName]*cluster.Visits{},
	}
}

func (u *memberUsers) wakeUsersOf(member string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.changes++
	for app, members := range u.visited {
		if slices.Contains(members, member) || slices.Contains(members, cluster.AnyMember) {
			u.wakeUp(app)
		}
	}
}

// Reconcile implements reconcile.Reconciler.
func (u *memberUsers) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app, visits := request.NamespacedName, new(cluster.Visits)
	u.mu.Lock()
	u.visiting[app] = visits
	changes := u.changes
	u.mu.Unlock()
	defer u.noteVisits(app, changes)
	return u.reconciler.Reconcile(cluster.WithVisits(ctx, visits), request)
}

func (u *memberUsers) noteVisits(app types.NamespacedName, changesAtStart int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	members := u.visiting[app].Names()
	delete(u.visiting, app)
	if len(members) == 0 {
		delete(u.visited, app)
		return
	}
	if u.changes != changesAtStart && !slices.Equal(u.visited[app], members) {
		u.wakeUp(app)
	}
	u.visited[app] = members
}

// countVisiting says how many of those reconciles have used a member.
func (u *memberUsers) countVisiting(reconciles []reconcile.Request) (count int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, request := range reconciles {
		if visits := u.visiting[request.NamespacedName]; visits != nil && len(visits.Names()) > 0 {
			count++
		}
	}
	return count
}
