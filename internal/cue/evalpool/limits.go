package evalpool

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// The flags that errors name.
const (
	cpuFlag      = "--max-evaluation-cpu"
	memoryFlag   = "--max-evaluation-memory"
	renderedFlag = "--max-rendered-bytes"
)

const (
	// With at least two children, one caller can proceed while another's evaluation is turning out to be slow.
	fewestChildren, mostChildren = 2, 8
	smallestShare, largestShare  = 64 << 20, 128 << 20
	// answerOverhead is what an answer may hold beside its objects.
	answerOverhead = 1 << 20
	// An evaluation moves to the slow lane this many times sooner if its template is there already, or another flow finds no child.
	shortTurnDivisor = 10
)

// Plan divides the CPUs and half of the container's memory.
type Plan struct {
	// Children is the most that work at once, beside the slow lane. Each may hold Share bytes.
	Children int
	Share    int64
	// Memory is the limit of one evaluation, which only the slow lane can reach. A small container lowers it.
	Memory int64

	// container is its memory limit, or 0. wanted is the limit of one evaluation that was asked for.
	container, wanted int64
}

func planFor(o Options) Plan {
	plan := Plan{Children: min(max(o.CPUs, fewestChildren), mostChildren), Share: largestShare, Memory: o.Memory, container: o.ContainerMemory, wanted: o.Memory}
	if budget := o.ContainerMemory / 2; budget > 0 {
		plan.Memory = min(o.Memory, max(wholeMiB(budget*3/4), smallestShare))
		rest := budget - plan.Memory
		plan.Children = max(1, min(plan.Children, int(rest/smallestShare)))
		plan.Share = min(max(rest/int64(plan.Children), smallestShare), largestShare)
	}
	plan.Share = min(plan.Share, plan.Memory)
	return plan
}

func wholeMiB(bytes int64) int64 { return bytes &^ (1<<20 - 1) }

// usage is the CPU time of a process or of its evaluation, and the bytes of memory that the process alone holds.
type usage struct {
	cpu    time.Duration
	memory int64
	// addressSpace is known of a process, and memoryLimit of an evaluation.
	addressSpace, memoryLimit int64
}

// checkLimits returns an error if an evaluation has to be stopped.
func (p *Pool) checkLimits(used usage) error {
	switch {
	case p.life.Err() != nil:
		return errClosed
	case used.cpu > p.options.CPU:
		return &cueeval.LimitError{Limit: p.options.CPU.String() + " of CPU", Flag: cpuFlag}
	case used.memory > used.memoryLimit:
		return p.plan.memoryError(used.memoryLimit)
	}
	return nil
}

// memoryError blames the template only if it has had the whole limit. With less, it may pass once the controller has shrunk.
func (p Plan) memoryError(bytes int64) error {
	if bytes < p.Memory {
		return fmt.Errorf("the evaluation needs more than the %s of memory that the controller now leaves of its container's %s", quantity(bytes), quantity(p.container))
	}
	limit := quantity(bytes) + " of memory"
	if bytes < p.wanted {
		limit += ", which is all that a container of " + quantity(p.container) + " allows"
	}
	return &cueeval.LimitError{Limit: limit, Flag: memoryFlag}
}

// checkPoolLimits is checkLimits for an evaluation whose caller waits. It also returns errSlow once that belongs in the slow
// lane.
func (p *Pool) checkPoolLimits(j *job, used usage) error {
	if err := p.checkLimits(used); err != nil {
		return err
	}
	// A template is never sent to the lane untried, since it may be slow for one Application's properties alone.
	allowed := p.options.SlowAfter
	if short := allowed / shortTurnDivisor; p.lane.holdsTemplateOf(j) || p.slots.IsStarving(short) {
		allowed = short
	}
	if used.cpu > allowed || used.memory > p.plan.Share {
		return errSlow
	}
	return nil
}

func quantity(bytes int64) string { return resource.NewQuantity(bytes, resource.BinarySI).String() }
