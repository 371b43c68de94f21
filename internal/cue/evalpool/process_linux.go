package evalpool

import (
	"os"
	"time"

	"github.com/prometheus/procfs"
)

const (
	pollInterval     = 10 * time.Millisecond
	descriptorFolder = "/proc/self/fd"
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
		cpu:    time.Duration(stat.CPUTime() * float64(time.Second)),
		memory: (int64(pages.Resident) - int64(pages.Shared)) * int64(os.Getpagesize()),
	}, err
}

// labelProcess gives the child a name other than "exe", and offers it as the first victim of the kernel's out-of-memory killer.
// The child works without either.
func labelProcess() {
	_ = os.WriteFile("/proc/self/comm", []byte("mizzen-eval"), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
