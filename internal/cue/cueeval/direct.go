package cueeval

// NewDirect is NewInProcess without the memory of answers, for a process whose caller remembers them.
func NewDirect() Evaluator { return &inProcess{} }
