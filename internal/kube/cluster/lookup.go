package cluster

import "mizzen.dev/mizzen/api/oam"

// Expect starts the first probe of a member that is about to be asked for, and does not wait for it. Asked for one after another,
// members that do not answer would each take a whole probe timeout.
func (f *Fleet) Expect(name string) {
	if m := f.member(name); m != nil {
		m.startProbes()
	}
}

// Member returns what the Secret of one member says.
func (f *Fleet) Member(name string) (r Registration, found bool) {
	if m := f.member(name); m != nil {
		return m.registered(), true
	}
	return r, false
}

// member returns nil for a cluster that is none.
func (f *Fleet) member(name string) *member {
	if f == nil || name == "" || name == oam.LocalCluster {
		return nil
	}
	<-f.tried
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.members[name]
}
