//go:build !linux

package evalpool

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"
)

const (
	// Each poll runs ps.
	pollInterval     = 100 * time.Millisecond
	descriptorFolder = "/dev/fd"
	// Only Linux can limit another process.
	hasHardLimit = false
)

func executable() (string, error) { return os.Executable() }

func usageOf(pid int) (usage, error) {
	out, err := exec.Command("/bin/ps", "-o", "time=", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return usage{}, err
	}
	var minutes, seconds float64
	var kibibytes int64
	if _, err := fmt.Sscanf(string(out), "%f:%f %d", &minutes, &seconds, &kibibytes); err != nil {
		return usage{}, fmt.Errorf("reading %q from ps: %w", out, err)
	}
	return usage{cpu: time.Duration((60*minutes + seconds) * float64(time.Second)), memory: kibibytes << 10}, nil
}

func limitAddressSpace(int, int64) error { return errors.ErrUnsupported }

// labelProcess has nothing to do: the child has its binary's name, and there is no out-of-memory score.
func labelProcess() {}
