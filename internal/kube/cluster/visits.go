package cluster

import (
	"context"
	"slices"
	"sync"

	"mizzen.dev/mizzen/api/oam"
)

// AnyMember is recorded in Visits by work that depends on the list of members.
const AnyMember = "*"

// Visits collects the member clusters that one reconcile uses. It is passed in the context, since nothing else reaches a
// transport.
type Visits struct {
	mu    sync.Mutex
	names []string
	// seen has the same names. Each object of a fleet is visited several times, so a search of names would cost its square.
	seen map[string]bool
}

type visitsKey struct{}

// WithVisits returns a context that notes its visits in v.
func WithVisits(ctx context.Context, v *Visits) context.Context {
	return context.WithValue(ctx, visitsKey{}, v)
}

// Visit records the use of a member, if ctx has a Visits. The hub cluster is not recorded.
func Visit(ctx context.Context, name string) {
	if name == "" || name == oam.LocalCluster {
		return
	}
	if v, asked := ctx.Value(visitsKey{}).(*Visits); asked {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.seen == nil {
			v.seen = map[string]bool{}
		}
		if !v.seen[name] {
			v.names, v.seen[name] = append(v.names, name), true
		}
	}
}

// Names returns the members that have been visited so far.
func (v *Visits) Names() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clip(v.names)
}
