package shard

import (
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhichLeasesConflict(t *testing.T) {
	for name, tc := range map[string]struct {
		self, lease, holder string
		want                bool
	}{
		"a shard, to a process without sharding": {"", "kubevela-s1", "pod" + HolderSuffix("s1"), true},
		"not a shard that has stopped":           {"", "kubevela-s1", "", false},
		"not another program":                    {"", "kubevela-workflow", "pod_1234", false},
		"not the master of another release":      {"", "kubevela-v1-2-0", "pod" + HolderSuffix(Master), false},
		"a process without sharding, to a shard": {"s1", "kubevela", "pod" + UnshardedSuffix, true},
		"not the master, to a shard":             {"s1", "kubevela", "pod" + HolderSuffix(Master), false},
		"not vela-core's master":                 {"s1", "kubevela", "pod_1234", false},
		"not another shard":                      {"s1", "kubevela-s2", "pod" + HolderSuffix("s2"), false},
	} {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: tc.lease}, Spec: coordinationv1.LeaseSpec{HolderIdentity: &tc.holder}}
		if got := NewConflictingLeases(nil, "kubevela", tc.self).conflicts(lease); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
