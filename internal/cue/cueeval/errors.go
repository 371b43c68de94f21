package cueeval

// LimitError reports an evaluation that exceeded a limit. The same request would exceed it again.
type LimitError struct {
	// Limit is as people read it, such as "10s of CPU". Flag sets it.
	Limit, Flag string
	// Crash is set in their place when the evaluation ended its process, as a stack overflow does.
	Crash string
}

func (e *LimitError) Error() string {
	if e.Crash != "" {
		return "the evaluation crashed its evaluator twice: " + e.Crash
	}
	return "the evaluation exceeded the limit of " + e.Limit + " (" + e.Flag + ")"
}

// SlowError reports an evaluation that goes on without its caller, who asks again once Done is closed.
// The answer then comes at once, unless so many were waiting that the request found no place in the queue.
type SlowError struct {
	Done <-chan struct{}
}

func (*SlowError) Error() string { return "the evaluation is slow, and goes on in the background" }
