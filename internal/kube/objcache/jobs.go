package objcache

import (
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/internal/kube/live"
)

// rememberedJobs bounds the deleted Jobs that one cluster's watch remembers.
const rememberedJobs = 10000

// DeletedJob returns how a Job had ended when its watch saw it deleted, or nil. With a short time to live, a Job is gone
// before any reconcile can read it.
func (c *Cluster) DeletedJob(ref live.Ref) *live.Object {
	v, err := c.viewOf(ref.Cluster)
	if err != nil {
		return nil
	}
	w := v.runningWatch(ref)
	if w == nil {
		return nil
	}
	w.store.mu.RLock()
	defer w.store.mu.RUnlock()
	if w.store.endedJobs == nil {
		return nil
	}
	found, _ := w.store.endedJobs.Get(ref.NamespacedName)
	job, _ := found.(*live.Object)
	return job
}

// keepIfEnded is called with the store locked.
func (s *store) keepIfEnded(object *live.Object) {
	if !object.Job.HasEnded() {
		return
	}
	if s.endedJobs == nil {
		s.endedJobs = lru.New(rememberedJobs)
	}
	s.endedJobs.Add(object.NamespacedName, &live.Object{NamespacedName: object.NamespacedName, UID: object.UID, Job: object.Job})
}
