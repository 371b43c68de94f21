package evalpool

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// unlimitedFrom is below the huge number that cgroup v1 shows in place of "max".
const unlimitedFrom = 1 << 60

// ContainerMemory returns the lowest memory limit of this process's cgroup and those above it, or 0 if there is none.
// root is the root of the file system.
func ContainerMemory(root fs.FS) int64 {
	memberships, err := fs.ReadFile(root, "proc/self/cgroup")
	if err != nil {
		return 0
	}
	var limits []int64
	for line := range strings.Lines(string(memberships)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch controllers, group, _ := strings.Cut(rest, ":"); {
		case controllers == "":
			limits = append(limits, limitsAbove(root, "sys/fs/cgroup", group, "memory.max")...)
		case slices.Contains(strings.Split(controllers, ","), "memory"):
			limits = append(limits, limitsAbove(root, "sys/fs/cgroup/memory", group, "memory.limit_in_bytes")...)
		}
	}
	if len(limits) == 0 {
		return 0
	}
	return slices.Min(limits)
}

// limitsAbove skips missing folders: a container may know its group by the host's path, and have it mounted as the top.
func limitsAbove(root fs.FS, mount, group, file string) (limits []int64) {
	for group = path.Join("/", group); ; group = path.Dir(group) {
		if text, err := fs.ReadFile(root, path.Join(mount, group, file)); err == nil {
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit > 0 && limit < unlimitedFrom {
				limits = append(limits, limit)
			}
		}
		if group == "/" {
			return limits
		}
	}
}
