package application

import (
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

func isSlow(err error) bool {
	_, slow := errors.AsType[*cueeval.SlowError](err)
	return slow
}

// awaitEvaluation has the pass repeated when an evaluation in the slow lane ends, so that no worker waits for it.
func (p *pass) awaitEvaluation(done <-chan struct{}) {
	if done == nil || done == p.memory.awaited && !isClosed(done) {
		return
	}
	p.memory.awaited = done
	app, wake := client.ObjectKeyFromObject(p.app), p.wakeUp
	go func() {
		<-done
		wake(app)
	}()
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
