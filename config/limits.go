package config

import "time"

// Limits bound what one Application may ask for.
type Limits struct {
	Components, Steps, RenderedObjects, PropertyDepth               int
	RenderedBytes, TemplateBytes, DecompressedBytes, HTTPReplyBytes int64

	// These three bound one evaluation of a template. The memory is in bytes.
	EvaluationCPU    time.Duration
	EvaluationMemory int64
	EvaluationCalls  int
}
