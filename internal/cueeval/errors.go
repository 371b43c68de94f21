package cueeval

// LimitError reports an evaluation that passed a limit. The same request would pass it again.
type LimitError struct {
	// Limit is as people read it, such as "10s of CPU". Flag sets it.
	Limit, Flag string
}

func (e *LimitError) Error() string {
	return "the evaluation passed the limit of " + e.Limit + " (" + e.Flag + ")"
}

// SlowError reports an evaluation that goes on without its caller. Once Done is closed, the same request is answered at once.
type SlowError struct {
	Done <-chan struct{}
}

func (*SlowError) Error() string { return "the evaluation is slow, and goes on in the background" }
