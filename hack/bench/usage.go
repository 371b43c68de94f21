package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// clockTick is the unit of CPU time in /proc on every Linux port.
	clockTick    = 10 * time.Millisecond
	memoryPeriod = 500 * time.Millisecond
)

// processTree measures a process together with its children.
type processTree struct {
	root int
	peak atomic.Int64
}

func watchTree(root int, ended <-chan struct{}) *processTree {
	t := &processTree{root: root}
	go func() {
		for {
			select {
			case <-time.After(memoryPeriod):
				t.memory()
			case <-ended:
				return
			}
		}
	}()
	return t
}

func (t *processTree) pids() []string {
	pids := []string{strconv.Itoa(t.root)}
	for i := 0; i < len(pids); i++ {
		lists, _ := filepath.Glob("/proc/" + pids[i] + "/task/*/children") // the pattern is sound
		for _, list := range lists {
			pids = append(pids, strings.Fields(readProc(list))...)
		}
	}
	return pids
}

// readProc gives nothing for a process that has just ended.
func readProc(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// cpu includes the children that have ended.
func (t *processTree) cpu() (total time.Duration) {
	for _, pid := range t.pids() {
		own, ofEnded := cpuOf(pid)
		total += own + ofEnded
	}
	return total
}

// ownCPU leaves out all children.
func (t *processTree) ownCPU() time.Duration {
	own, _ := cpuOf(strconv.Itoa(t.root))
	return own
}

// cpuOf returns the time of a process, and that of its children that have ended.
func cpuOf(pid string) (own, ofEnded time.Duration) {
	stat := readProc("/proc/" + pid + "/stat")
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	if len(fields) <= 14 {
		return 0, 0
	}
	at := func(i int) time.Duration {
		ticks, _ := strconv.Atoi(fields[i])
		return time.Duration(ticks) * clockTick
	}
	return at(11) + at(12), at(13) + at(14) // utime and stime; cutime and cstime
}

// memory returns the proportional set size in bytes, in which a page that processes share counts once.
func (t *processTree) memory() (total int64) {
	for _, pid := range t.pids() {
		var kib int64
		_, rest, _ := strings.Cut(readProc("/proc/"+pid+"/smaps_rollup"), "\nPss:")
		if _, err := fmt.Sscan(rest, &kib); err == nil {
			total += kib << 10
		}
	}
	for peak := t.peak.Load(); total > peak && !t.peak.CompareAndSwap(peak, total); {
		peak = t.peak.Load()
	}
	return total
}

// requestLog reads the API server's audit log, which has the measured user's requests only.
type requestLog struct {
	path   string
	offset int64
}

type requestCounts struct {
	all, writes int
	byKind      map[string]int
}

// take counts the requests since it was last called.
func (l *requestLog) take() (requestCounts, error) {
	counts := requestCounts{byKind: map[string]int{}}
	file, err := os.Open(l.path)
	if err != nil {
		return counts, err
	}
	defer file.Close()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return counts, err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return counts, nil // the rest is still being written
		}
		l.offset += int64(len(line))
		if err := counts.add(line); err != nil {
			return counts, err
		}
	}
}

func (c *requestCounts) add(line []byte) error {
	var event struct {
		Stage, Verb, RequestURI string
		ObjectRef               struct{ Resource, Subresource string }
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return fmt.Errorf("reading the audit log: %w", err)
	}
	if event.Verb == "watch" && event.Stage != "ResponseStarted" {
		return nil // it was counted when it began
	}
	kind := event.Verb + " " + filepath.Join(event.ObjectRef.Resource, event.ObjectRef.Subresource)
	if strings.Contains(event.RequestURI, "dryRun=") {
		kind += " (dry run)"
	}
	c.all++
	c.byKind[kind]++
	if event.Verb != "get" && event.Verb != "list" && event.Verb != "watch" {
		c.writes++
	}
	return nil
}
