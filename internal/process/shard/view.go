package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// State is what a shard's Lease says of it.
type State int

// The states of a shard.
const (
	// Missing has no Lease. It may never have run, or be a vela-core without leader election.
	Missing State = iota
	// Silent has not been seen to renew, or has just stopped. It gets no Applications, and loses none.
	Silent
	Live
	Dead
)

// Status is what is known of one shard.
type Status struct {
	State State
	// Native is set if the holder of the Lease is Mizzen. Other holders, such as vela-core, do not hand Applications over.
	Native bool
	// Steady is set once it has been live for long enough to take Applications from others.
	Steady bool
}

// View is the shards at one moment. It is shared, and never changed.
type View struct {
	Shards map[string]Status
	// Schedulable, unless it is empty, names the only shards that get Applications.
	Schedulable []string
	// Complete is set once every live shard has had time to renew its Lease.
	Complete bool
	// Aged is set once the Leases have been watched for one Lease duration. A Mizzen shard that still has no Lease is not
	// running.
	Aged bool
}

func (v *View) equal(other *View) bool {
	return v.Complete == other.Complete && v.Aged == other.Aged && maps.Equal(v.Shards, other.Shards)
}

// Pick returns the live shard that an Application belongs in, or "" if there is none.
func (v *View) Pick(app types.NamespacedName) string {
	var live []string
	for id, status := range v.Shards {
		// Without a list of schedulable shards, only Mizzen's own count: any program could have a Lease with a matching name.
		isSchedulable := slices.Contains(v.Schedulable, id) || len(v.Schedulable) == 0 && status.Native
		if isSchedulable && status.State == Live {
			live = append(live, id)
		}
	}
	return Choose(app, live)
}

// Place is Pick for an Application that has no shard. Where none is live, it falls back on the schedulable ones that have no Lease.
func (v *View) Place(app types.NamespacedName) string {
	if id := v.Pick(app); id != "" {
		return id
	}
	return Choose(app, slices.DeleteFunc(slices.Clone(v.Schedulable), func(id string) bool { return v.Shards[id].State != Missing }))
}

// Choose is rendezvous hashing: adding or removing a shard changes the answer only for that shard's own share. Masters of
// different versions must agree, so the hash must never change.
func Choose(app types.NamespacedName, shards []string) (chosen string) {
	var best uint64
	for _, id := range shards {
		sum := sha256.Sum256([]byte(id + "/" + app.String()))
		if weight := binary.BigEndian.Uint64(sum[:]); chosen == "" || weight > best {
			chosen, best = id, weight
		}
	}
	return chosen
}
