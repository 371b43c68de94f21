// Package panics keeps a panic in one goroutine from ending the process.
//
// controller-runtime recovers from a panic in a reconcile or an admission request, but not in a goroutine that one of
// them has started. Such a goroutine does its work inside Catch.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"

	"k8s.io/klog/v2"
)

// ErrPanicked stands for a panic in errors that users see. The panic's value may quote a Secret, so only the log has it.
var ErrPanicked = errors.New("an internal error (a panic) ended the work; the controller's log has the cause")

// Catch calls do. If that panics, it logs the value and the stack, and returns ErrPanicked.
func Catch(do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			klog.ErrorS(nil, "Observed a panic", "panic", fmt.Sprint(cause), "stacktrace", string(debug.Stack()))
			err = ErrPanicked
		}
	}()
	do()
	return nil
}
