package deliver

import (
	"errors"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/internal/process/panics"
)

func TestAPanicInAParallelCallReachesTheCaller(t *testing.T) {
	var ended atomic.Int32
	defer func() {
		if cause, _ := recover().(error); !errors.Is(cause, panics.ErrPanicked) || ended.Load() != 9 {
			t.Errorf("forEach ended with %v after %d calls, want a panic after the other 9", cause, ended.Load())
		}
	}()
	forEach(10, 3, func(i int) {
		if i == 4 {
			panic("a fault")
		}
		ended.Add(1)
	})
}
