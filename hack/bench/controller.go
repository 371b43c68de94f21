package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/test/testenv"
)

// chartFlags are the defaults of KubeVela's chart, less leader election and the cluster gateway. withWebhooks turns webhooks on.
var chartFlags = []string{
	"--use-webhook=false", "--concurrent-reconciles=4", "--kube-api-qps=400", "--kube-api-burst=600",
	"--application-re-sync-period=" + resyncPeriod.String(), "--application-revision-limit=2", "--definition-revision-limit=2",
	"--max-workflow-wait-backoff-time=60", "--optimize-disable-component-revision",
	"--feature-gates=ZstdResourceTracker=true,ZstdApplicationRevision=true,MultiStageComponentApply=true,PreDispatchDryRun=true," +
		"InformerCacheFilterUnnecessaryFields=true,SharedDefinitionStorageForApplicationRevision=true,DisableWorkflowContextConfigMapCache=true",
}

const (
	idlePoll     = 500 * time.Millisecond
	resyncPeriod = 5 * time.Minute
)

// controller is one run of the subject's binary.
type controller struct {
	*processTree
	process        *os.Process
	began          time.Time
	ended          chan struct{}
	metrics, pprof string
	profiles       string
}

func (r *environment) startController(flags ...string) (*controller, error) {
	ports, err := localcluster.FreePorts(3)
	if err != nil {
		return nil, err
	}
	c := &controller{began: time.Now(), ended: make(chan struct{}), metrics: localcluster.Address(ports[0]), pprof: localcluster.Address(ports[1]), profiles: r.profiles}
	flags = append(flags, "--metrics-addr="+c.metrics, "--health-addr="+localcluster.Address(ports[2]))
	if c.profiles != "" {
		flags = append(flags, "--profiling-addr="+c.pprof)
	}
	cmd := r.cluster.Command(r.binary, slices.Concat(chartFlags, r.flags, flags)...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+r.kubeconfig)
	output, err := os.CreateTemp(r.dir, "controller-*.log")
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = output, output
	if err := errors.Join(r.group.Adopt(cmd).Start(), output.Close()); err != nil {
		return nil, err
	}
	go func() {
		defer close(c.ended)
		_ = cmd.Wait() // an early end shows as waits that fail
	}()
	c.process, c.processTree = cmd.Process, watchTree(cmd.Process.Pid, c.ended)
	return c, nil
}

func (c *controller) stop() {
	_ = c.process.Signal(syscall.SIGTERM) // it may have ended
	<-c.ended
}

// progress is what controller-runtime, on which both are built, says of the work.
type progress struct {
	// started is true once the Application controller has workers, which is after its caches have synced.
	started bool
	// reconciles counts those of the Application controller that ended in a timed requeue, and busy what any controller has
	// queued or running.
	reconciles, busy int
}

func (c *controller) progress(ctx context.Context) (p progress, err error) {
	_, body, err := testenv.Get(ctx, "http://"+c.metrics+"/metrics")
	for lines := bufio.NewScanner(strings.NewReader(body)); lines.Scan(); {
		name, rest, _ := strings.Cut(lines.Text(), "{")
		labels, text, _ := strings.Cut(rest, "} ")
		value, _ := strconv.ParseFloat(text, 64)
		ofApplications := strings.Contains(labels, `controller="application"`)
		switch {
		case name == "workqueue_depth", name == "controller_runtime_active_workers":
			p.busy += int(value)
		case name == "controller_runtime_reconcile_total" && ofApplications:
			p.started = true
			if strings.Contains(labels, `result="requeue_after"`) {
				p.reconciles = int(value)
			}
		}
	}
	return p, err
}

// await polls until holds is true of the progress.
func (c *controller) await(ctx context.Context, period time.Duration, holds func(progress) bool) error {
	for deadline := time.After(waitTimeout); ; {
		if p, err := c.progress(ctx); err == nil && holds(p) {
			return nil
		}
		select {
		case <-time.After(period):
		case <-c.ended:
			return errors.New("the controller has exited")
		case <-deadline:
			return fmt.Errorf("the controller did not become idle within %s", waitTimeout)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitIdle returns once that many reconciles have been made, and two polls in a row have found no work.
func (c *controller) awaitIdle(ctx context.Context, reconciles int) error {
	var last progress
	return c.await(ctx, idlePoll, func(p progress) bool {
		if time.Since(c.began) > resyncPeriod {
			last.reconciles = p.reconciles // resyncs may no longer leave a gap
		}
		same := p == last
		last = p
		return same && p.started && p.busy == 0 && p.reconciles >= reconciles
	})
}

// awaitLowCPU waits for work that no queue shows, such as making the definitions' schemas.
func (c *controller) awaitLowCPU(ctx context.Context) error {
	var last time.Duration
	return c.await(ctx, 2*time.Second, func(progress) bool {
		before := last
		last = c.cpu()
		return last-before < 100*time.Millisecond
	})
}

// profileCPU takes one CPU profile after another until stop is called, since a profile's length is fixed when it begins.
// go tool pprof adds up the files that it is given.
func (c *controller) profileCPU(ctx context.Context, phase string) (stop func()) {
	var stopping atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for i := 0; c.profiles != "" && !stopping.Load() && ctx.Err() == nil; i++ {
			c.profile(ctx, fmt.Sprintf("%s.%02d", phase, i), "profile?seconds=10")
		}
	})
	return func() {
		stopping.Store(true)
		running.Wait()
	}
}

// profile saves one of the runtime's profiles, if that was asked for. A failure spoils no measure.
func (c *controller) profile(ctx context.Context, name, query string) {
	if c.profiles == "" {
		return
	}
	_, body, err := testenv.Get(ctx, "http://"+c.pprof+"/debug/pprof/"+query)
	if err == nil {
		err = errors.Join(os.MkdirAll(c.profiles, 0o755), os.WriteFile(filepath.Join(c.profiles, name+".pprof"), []byte(body), 0o644))
	}
	if err != nil {
		log.Printf("No profile %s: %v", name, err)
	}
}
