package evalpool

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"sync"

	"k8s.io/klog/v2"
)

// Polling cannot stop one large allocation, and on cgroup v2 the kernel ends the whole container if that reaches its limit. So the
// kernel is also told how far a child's address space may grow. A limit on data would not do: Go reserves its heap first and maps
// it later, and Linux lets such a mapping through whatever its size.

const (
	// arena is the step in which Go reserves its heap. A child starts with up to one that it has not used.
	arena = 64 << 20
	// runtimeSpace is for what the runtime maps beside the heap. It is too small for another arena.
	runtimeSpace = arena / 2
)

// memoryLimits are those of one child.
type memoryLimits struct {
	// resident is what an evaluation may hold.
	resident int64
	// growth is what the child may add to its address space. A heap needs more than it holds, since it has gaps.
	growth int64
}

func wholeArenas(bytes int64) int64 { return bytes &^ (arena - 1) }

func arenasFor(bytes int64) int64 { return wholeArenas(bytes + arena - 1) }

// poolLimits returns the limits of a child outside the slow lane.
func (p Plan) poolLimits() memoryLimits {
	if p.container == 0 {
		return p.laneLimits(0)
	}
	return memoryLimits{resident: p.Memory, growth: max(wholeArenas(p.Share), arena)}
}

// laneLimits returns those in the slow lane, given what the controller holds. The lane gives way to a controller that has outgrown its part.
func (p Plan) laneLimits(controller int64) memoryLimits {
	if p.container == 0 {
		return memoryLimits{resident: p.Memory, growth: arenasFor(2 * p.Memory)}
	}
	children, resident := int64(p.Children), p.Memory
	if left := p.container/10*9 - controller - children*p.Share; left < resident {
		resident = max(wholeArenas(left), p.Share)
	}
	// This much is left even if all the other children are at their hard limits.
	room := p.container - controller - children*(p.poolLimits().growth+arena) - arena
	return memoryLimits{resident: resident, growth: max(arenasFor(resident), wholeArenas(min(2*resident, p.container/2, room)))}
}

var warnOfNoHardLimit sync.Once

// limit takes effect at once. If the kernel refuses, polling is all that is left.
func (c *child) limit(limits memoryLimits) {
	c.limits = limits
	if !hasHardLimit || c.hasExited() {
		return
	}
	if err := limitAddressSpace(c.cmd.Process.Pid, c.spaceAtStart+limits.growth+runtimeSpace); err != nil {
		warnOfNoHardLimit.Do(func() { klog.ErrorS(err, "Could not set a hard limit on the memory of an evaluator") })
	}
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// raiseMemoryLimit gives the child the memory of the slow lane. If the child is gone, ask finds out.
func (c *child) raiseMemoryLimit() {
	controller, _ := usageOf(os.Getpid()) // without it, the lane has its whole part
	c.inLane, c.adopted = true, c.current != nil
	c.limit(c.plan.laneLimits(controller.memory / memoryOverhead))
	_, _ = c.lifeline.Write(binary.BigEndian.AppendUint64(nil, uint64(c.limits.resident)))
}

// isOutOfMemory reports whether a fatal error of Go's says that the kernel has refused it memory. Only the text tells.
func isOutOfMemory(cause []byte) bool {
	return bytes.Contains(cause, []byte("out of memory")) || bytes.Contains(cause, []byte("cannot allocate memory"))
}

// explainOutOfMemory returns the error of a child that has ended at its hard limit.
func (c *child) explainOutOfMemory() error {
	switch {
	case c.plan.container == 0, c.inLane && !c.adopted:
		return c.plan.memoryError(c.limits.resident)
	case c.inLane:
		return fmt.Errorf("%w: it may have run out of memory before it was given more", errLost)
	default:
		return errSlow // the lane finds the child gone, and starts another
	}
}
