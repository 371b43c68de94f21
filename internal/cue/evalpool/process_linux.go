package evalpool

import (
	"errors"
	"os"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	pollInterval     = 10 * time.Millisecond
	descriptorFolder = "/proc/self/fd"
	// The race detector maps several times the heap, and reports a refusal as it would a race.
	hasHardLimit = memoryOverhead == 1
)

// executable names the running binary, also once its file has been replaced or removed.
func executable() (string, error) { return "/proc/self/exe", nil }

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, err := process.Stat()
	if err != nil {
		return usage{}, err
	}
	pages, err := process.Statm()
	return usage{
		cpu:          time.Duration(stat.CPUTime() * float64(time.Second)),
		memory:       (int64(pages.Resident) - int64(pages.Shared)) * int64(os.Getpagesize()),
		addressSpace: int64(stat.VirtualMemory()),
	}, err
}

// limitAddressSpace sets only the soft limit, so that it can be raised again. A lower one that this process has stays in force.
func limitAddressSpace(pid int, bytes int64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &limit); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, uint64(bytes))
	if err := unix.Prlimit(pid, unix.RLIMIT_AS, &limit, nil); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

// labelProcess gives the child a name other than "exe", and offers it as the first victim of the kernel's out-of-memory killer.
// The child works without either.
func labelProcess() {
	_ = os.WriteFile("/proc/self/comm", []byte("mizzen-eval"), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
