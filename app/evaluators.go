package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/evalpool"
)

const rememberedAnswerBytes = 32 << 20

// startEvaluators starts no process yet, so a standby has none.
func startEvaluators(s config.Settings) (evaluators cueeval.Transport, stop func(), err error) {
	containerMemory := evalpool.ContainerMemory(os.DirFS("/"))
	pool, err := evalpool.New(evalpool.Options{
		CPU: s.Limits.EvaluationCPU, Memory: s.Limits.EvaluationMemory, RenderedBytes: s.Limits.RenderedBytes,
		SlowAfter: time.Second, IdleAfter: time.Minute,
		CPUs: runtime.GOMAXPROCS(0), ContainerMemory: containerMemory, Reserve: heapLimiter(containerMemory),
	})
	if err != nil {
		return nil, nil, err
	}
	plan := pool.Plan()
	klog.InfoS("Sized the evaluators", "processes", plan.Children, "shareMiB", plan.Share>>20,
		"evaluationLimitMiB", plan.Memory>>20, "containerLimitMiB", containerMemory>>20)
	return pool.Evaluate, pool.Close, nil
}

// heapLimiter returns a function that sets Go's memory limit to the container's memory, less what the evaluators have reserved.
// It returns nil if the container has no limit, or the user has set GOMEMLIMIT.
func heapLimiter(containerMemory int64) func(reserved int64) {
	if containerMemory == 0 || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return func(reserved int64) {
		// A tenth is for the binary and the kernel. Below a quarter, the collector would do nothing but run.
		debug.SetMemoryLimit(max(containerMemory/10*9-reserved, containerMemory/4))
	}
}
