package evalpool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// stallAfter is how long a child may take to start, or use no CPU while it owes an answer.
const stallAfter = 30 * time.Second

// errLost means that a child has exited for a reason that has nothing to do with its request.
var errLost = errors.New("lost the evaluator")

// child is an evaluator process. It belongs to one goroutine at a time.
type child struct {
	cmd                         *exec.Cmd
	requests, replies, lifeline *os.File
	stderr                      head
	exited                      chan struct{}
	renderedBytes               int64

	plan   Plan
	limits memoryLimits
	// spaceAtStart is the size of its address space before its first request.
	spaceAtStart int64
	// adopted says that it came into the slow lane in the middle of an evaluation.
	inLane, adopted bool

	answered  int
	grown     bool
	idleSince time.Time
	current   *exchange
}

// exchange is how far a request has come, so that the slow lane can go on where a caller left off.
type exchange struct {
	unsent, header, body []byte // the last two fill up to their capacity

	cpuAtStart, cpu time.Duration
	advanced        time.Time // when cpu last changed
}

func startChild(ctx context.Context, plan Plan, renderedBytes int64) (*child, error) {
	c := &child{exited: make(chan struct{}), renderedBytes: renderedBytes, plan: plan}
	if err := c.launch(plan); err != nil {
		c.closePipes()
		return nil, err
	}
	processes.Inc()
	go func() {
		_ = c.cmd.Wait() // ProcessState tells how it ended.
		processes.Dec()
		close(c.exited)
	}()
	// Its start-up is not charged to the first evaluation.
	defer context.AfterFunc(ctx, c.kill)()
	err := c.replies.SetReadDeadline(time.Now().Add(stallAfter))
	if err == nil {
		_, err = io.ReadFull(c.replies, make([]byte, 1))
	}
	var atStart usage
	if err == nil && hasHardLimit {
		atStart, err = usageOf(c.cmd.Process.Pid)
	}
	if err != nil {
		c.stop("error")
		firstLine, _, _ := strings.Cut(string(c.stderr), "\n")
		return nil, fmt.Errorf("%w (%s) %s", err, c.cmd.ProcessState, firstLine)
	}
	c.spaceAtStart = atStart.addressSpace
	c.limit(plan.poolLimits())
	return c, nil
}

func (c *child) launch(plan Plan) error {
	path, err := executable()
	if err != nil {
		return err
	}
	var stdin, stdout, lifeline *os.File
	var errs [3]error
	stdin, c.requests, errs[0] = os.Pipe()
	c.replies, stdout, errs[1] = os.Pipe()
	lifeline, c.lifeline, errs[2] = os.Pipe()
	defer closeAll(stdin, stdout, lifeline)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	c.cmd = &exec.Cmd{
		Path: path, Dir: "/", Env: childEnvironment(),
		Args:  []string{os.Args[0], childArgument, strconv.FormatInt(plan.Share, 10), strconv.FormatInt(plan.Memory, 10)},
		Stdin: stdin, Stdout: stdout, Stderr: &c.stderr, ExtraFiles: []*os.File{lifeline},
		// In a group of its own it misses the terminal's Ctrl-C, after which reconciles still need it.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	return c.cmd.Start()
}

// ask returns the body of the reply, and calls check at every poll until then. If check fails, ask returns its error while the
// child goes on working. Asking again for the same job resumes the wait.
func (c *child) ask(j *job, check func(usage) error) ([]byte, error) {
	if c.current == nil {
		c.current = &exchange{unsent: j.frame, header: make([]byte, 0, headerBytes)}
	}
	x := c.current
	for {
		err := c.advance(x, time.Now().Add(pollInterval))
		if err == nil {
			c.current, c.grown = nil, x.header[grownAt] == 1
			c.answered++
			return x.body, nil
		}
		if _, tooLarge := errors.AsType[*cueeval.LimitError](err); tooLarge {
			return nil, err
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, c.explainEnd()
		}
		used, err := c.measure(x)
		if err == nil {
			err = check(used)
		}
		if err != nil {
			return nil, err
		}
	}
}

// advance sends and receives until the reply is whole or the deadline has passed.
func (c *child) advance(x *exchange, deadline time.Time) error {
	if err := errors.Join(c.requests.SetWriteDeadline(deadline), c.replies.SetReadDeadline(deadline)); err != nil {
		return err
	}
	if len(x.unsent) > 0 {
		n, err := c.requests.Write(x.unsent)
		x.unsent = x.unsent[n:]
		if err != nil {
			return err
		}
	}
	if err := fill(c.replies, &x.header); err != nil {
		return err
	}
	if x.body == nil {
		length := bodyLength(x.header)
		if length > uint64(c.renderedBytes)+answerOverhead {
			return &cueeval.LimitError{Limit: quantity(c.renderedBytes) + " of rendered objects", Flag: renderedFlag}
		}
		x.body = make([]byte, 0, length)
	}
	return fill(c.replies, &x.body)
}

func fill(r io.Reader, buffer *[]byte) error {
	b := *buffer
	n, err := io.ReadFull(r, b[len(b):cap(b)])
	*buffer = b[:len(b)+n]
	return err
}

// measure counts CPU time from the first poll, so that the many evaluations that end sooner cost no reading.
func (c *child) measure(x *exchange) (usage, error) {
	used, err := usageOf(c.cmd.Process.Pid)
	if err != nil {
		select {
		case <-c.exited:
			return used, c.explainEnd()
		case <-time.After(time.Second):
			return used, fmt.Errorf("measuring the evaluator: %w", err)
		}
	}
	switch {
	case x.advanced.IsZero():
		x.cpuAtStart = used.cpu
		fallthrough
	case used.cpu != x.cpu:
		x.cpu, x.advanced = used.cpu, time.Now()
	case time.Since(x.advanced) > stallAfter:
		return used, fmt.Errorf("%w: it did nothing for %s", errLost, stallAfter)
	}
	return usage{cpu: (used.cpu - x.cpuAtStart) / cpuOverhead, memory: used.memory / memoryOverhead, memoryLimit: c.limits.resident}, nil
}

// explainEnd tells a crash, which the Go runtime announces, from a death that came from outside.
func (c *child) explainEnd() error {
	c.kill()
	<-c.exited
	for line := range bytes.Lines(c.stderr) {
		if cause, ok := bytes.CutPrefix(line, []byte("fatal error: ")); ok {
			if isOutOfMemory(cause) {
				return c.explainOutOfMemory()
			}
			return &cueeval.LimitError{Crash: string(bytes.TrimSpace(cause))}
		}
		if bytes.HasPrefix(line, []byte("panic: ")) {
			return &cueeval.LimitError{Crash: "panic"} // Its value may quote a Secret.
		}
	}
	return fmt.Errorf("%w: %s", errLost, c.cmd.ProcessState)
}

func (c *child) kill() { _ = c.cmd.Process.Kill() } // It may have exited already.

// stop returns once the process is gone, and with it its memory.
func (c *child) stop(reason string) {
	c.kill()
	<-c.exited
	c.closePipes()
	stops.WithLabelValues(reason).Inc()
}

func (c *child) closePipes() { closeAll(c.requests, c.replies, c.lifeline) }

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close() // Nothing is buffered, and nil is harmless.
	}
}

// head keeps the beginning of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 4<<10-len(*h))]...)
	return len(p), nil
}

// withholdDescriptors keeps children from inheriting the file descriptors that this process inherited. Those that Go opens are
// close-on-exec already.
func withholdDescriptors() error {
	entries, err := os.ReadDir(descriptorFolder)
	if err != nil {
		return fmt.Errorf("listing the open files, to keep them from evaluators: %w", err)
	}
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return nil
}
