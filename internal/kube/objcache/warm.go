package objcache

import (
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/process/panics"
)

// WarmUp connects to the members that the objects are on, and starts the watches of their kinds there, all in the background.
// A reconcile reads its objects one after another, so after a restart it would otherwise pay each member's round trips in turn.
// It does this once for each connection.
func (c *Cluster) WarmUp(objects []v1beta1.ManagedResource) {
	cold := map[string][]live.Ref{}
	for _, object := range objects {
		name := live.ClusterName(object.Cluster)
		if name == "" {
			continue
		}
		if _, isWarm := c.members.warm.Load(name); !isWarm {
			cold[name] = append(cold[name], live.RefFrom(object.ClusterObjectReference))
		}
	}
	for name, refs := range cold {
		if _, taken := c.members.warm.LoadOrStore(name, true); !taken {
			go func() { _ = panics.Catch(func() { c.members.warmUp(name, refs) }) }() // The reconcile's own reads do the same work.
		}
	}
}

func (m *members) warmUp(name string, refs []live.Ref) {
	forget := func() { m.warm.Delete(name) }
	v, err := m.viewOf(name)
	if err != nil {
		forget()
		return
	}
	context.AfterFunc(v.connection.Lifetime(), forget)
	for _, ref := range refs {
		v.watchOf(ref)
	}
}
