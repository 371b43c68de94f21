package evalpool

import (
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPlan(t *testing.T) {
	const mi = 1 << 20
	for name, tc := range map[string]struct {
		cpus             int
		container, limit int64
		want             [3]int64 // children, share and memory
	}{
		"no limit: the CPUs decide":         {cpus: 4, limit: 512 * mi, want: [3]int64{4, 128 * mi, 512 * mi}},
		"one CPU still lets a caller past":  {cpus: 1, limit: 512 * mi, want: [3]int64{2, 128 * mi, 512 * mi}},
		"a large node is not filled":        {cpus: 96, limit: 512 * mi, want: [3]int64{8, 128 * mi, 512 * mi}},
		"2Gi has room for the whole limit":  {cpus: 4, container: 2048 * mi, limit: 512 * mi, want: [3]int64{4, 128 * mi, 512 * mi}},
		"1Gi lowers it":                     {cpus: 4, container: 1024 * mi, limit: 512 * mi, want: [3]int64{2, 64 * mi, 384 * mi}},
		"a tiny container can still render": {cpus: 4, container: 128 * mi, limit: 512 * mi, want: [3]int64{1, 64 * mi, 64 * mi}},
		"a share is never above the limit":  {cpus: 2, limit: 64 * mi, want: [3]int64{2, 64 * mi, 64 * mi}},
	} {
		plan := planFor(Options{CPUs: tc.cpus, ContainerMemory: tc.container, Memory: tc.limit})
		if got := [3]int64{int64(plan.Children), plan.Share, plan.Memory}; got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestFrom512MiThePlanStaysWithinHalfTheContainer(t *testing.T) {
	for container := int64(512 << 20); container < 8<<30; container += 37 << 20 {
		for _, limit := range []int64{64 << 20, 512 << 20, 4 << 30} {
			plan := planFor(Options{CPUs: 16, ContainerMemory: container, Memory: limit})
			if total := plan.Memory + int64(plan.Children)*plan.Share; total > container/2 {
				t.Fatalf("%+v takes %d of a container of %d", plan, total, container)
			}
		}
	}
}

func TestContainerMemory(t *testing.T) {
	const self, v2, v1 = "proc/self/cgroup", "sys/fs/cgroup/", "sys/fs/cgroup/memory/"
	for name, tc := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no cgroups":                {},
		"v2 in its own namespace":   {map[string]string{self: "0::/\n", v2 + "memory.max": "1024\n"}, 1024},
		"v2 without a limit":        {map[string]string{self: "0::/\n", v2 + "memory.max": "max\n"}, 0},
		"v2 with a lower one above": {map[string]string{self: "0::/pod/c\n", v2 + "pod/c/memory.max": "900\n", v2 + "pod/memory.max": "500\n"}, 500},
		"v1 under the host's path":  {map[string]string{self: "5:cpu:/x\n4:memory:/pod/c\n0::/\n", v1 + "memory.limit_in_bytes": "2048\n"}, 2048},
		"v1 without a limit":        {map[string]string{self: "4:memory:/\n", v1 + "memory.limit_in_bytes": "9223372036854771712\n"}, 0},
	} {
		root := fstest.MapFS{}
		for path, text := range tc.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := ContainerMemory(root); got != tc.want {
			t.Errorf("%s: got %d, want %d", name, got, tc.want)
		}
	}
}

func FuzzContainerMemory(f *testing.F) {
	f.Add("0::/a/b\n", "1073741824\n")
	f.Add("4:cpu,memory:/../..\n0::", "max")
	f.Add("::\n:", "-1")
	f.Fuzz(func(t *testing.T, memberships, limit string) {
		got := ContainerMemory(fstest.MapFS{"proc/self/cgroup": {Data: []byte(memberships)}, "sys/fs/cgroup/memory.max": {Data: []byte(limit)}})
		if got < 0 || got >= unlimitedFrom || got > 0 && !strings.Contains(limit, strconv.FormatInt(got, 10)) {
			t.Errorf("%q with the limit %q gives %d", memberships, limit, got)
		}
	})
}
