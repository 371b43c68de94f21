package evalpool

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"syscall"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

const (
	childArgument = "evaluator"
	lifelineFD    = 3
	// gcPercent trades memory for CPU: an evaluation makes megabytes of garbage beside a small live heap.
	gcPercent = 200
)

// IsChild reports whether a pool started this process, given its arguments without the program's name.
func IsChild(args []string) bool { return len(args) == 3 && args[0] == childArgument }

// Charts answers the Chart of a request.
type Charts func(job []byte) (outcome []byte, err error)

// Serve is the main function of a child. It takes over the process, and answers its parent with e and charts.
func Serve(args []string, e cueeval.Evaluator, charts Charts) error {
	share, shareErr := strconv.ParseInt(args[1], 10, 64)
	limit, limitErr := strconv.ParseInt(args[2], 10, 64)
	if err := errors.Join(shareErr, limitErr); err != nil {
		return fmt.Errorf("%q is for the controller's own use: %w", childArgument, err)
	}
	// A service manager may signal every process at once. The parent says when the work is over.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM)
	labelProcess()
	tuneRuntime(share, limit)
	go followParent()

	requests, replies := bufio.NewReaderSize(os.Stdin, 64<<10), os.Stdout
	os.Stdout = os.Stderr // A library that prints must not spoil a frame.
	if _, err := replies.Write([]byte{0}); err != nil {
		return err
	}
	var body []byte
	for {
		var err error
		body, err = readBody(requests, body)
		if err != nil {
			return fmt.Errorf("reading a request: %w", err)
		}
		frame, err := encodeFrame(answer(e, charts, body))
		if err != nil {
			return err
		}
		if hasGrown(share) {
			frame[grownAt] = 1
		}
		if _, err := replies.Write(frame); err != nil {
			return err
		}
	}
}

// followParent reads a pipe that only the parent holds, and that the kernel closes however the parent ends. All that is ever
// written to it is the child's limit in the slow lane.
func followParent() {
	lifeline := os.NewFile(lifelineFD, "lifeline")
	var limit int64
	for binary.Read(lifeline, binary.BigEndian, &limit) == nil {
		debug.SetMemoryLimit(limit / 8 * 7)
	}
	os.Exit(0)
}

// tuneRuntime makes Go collect garbage before it could count against the child's share of memory.
func tuneRuntime(share, limit int64) {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(share * 7 / 8)
	// A stack is doubled by copying. Endless recursion should be named as that, before it exceeds the memory limit.
	debug.SetMaxStack(int(limit / 4))
}

func readBody(r io.Reader, spare []byte) ([]byte, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	length := int(bodyLength(header[:]))
	body := slices.Grow(spare[:0], length)[:length]
	_, err := io.ReadFull(r, body)
	return body, err
}

func answer(e cueeval.Evaluator, charts Charts, body []byte) (r reply) {
	var req cueeval.Request
	err := decoding.Unmarshal(body, &req)
	if err == nil && req.Chart != nil {
		r.Answer.Chart, err = charts(req.Chart)
	} else if err == nil {
		start := cpuOf(syscall.RUSAGE_SELF)
		r.Answer, err = cueeval.Serve(context.Background(), e, req)
		if r.Answer.Component.Call != nil {
			r.Answer.Component.CPU = cpuOf(syscall.RUSAGE_SELF) - start
		} else if r.Answer.Step.Call != nil {
			r.Answer.Step.CPU = cpuOf(syscall.RUSAGE_SELF) - start
		}
	}
	if err != nil {
		r.Error = err.Error()
	}
	return r
}

func cpuOf(who int) time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(who, &used) // cannot fail
	return time.Duration(used.Utime.Nano()+used.Stime.Nano()) / cpuOverhead
}

// hasGrown reports whether what the child keeps leaves too little of its share for the next evaluation.
func hasGrown(share int64) bool {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	exceeds := func() bool {
		metrics.Read(live)
		return live[0].Value.Uint64() > uint64(share/2)
	}
	if !exceeds() {
		return false
	}
	runtime.GC() // The last collection may have seen an evaluation at its largest.
	return exceeds()
}
