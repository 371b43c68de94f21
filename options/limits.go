package options

import (
	"errors"
	"math"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"mizzen.dev/mizzen/config"
)

type limits config.Limits

func (o *limits) addFlags(fs *pflag.FlagSet) {
	fs.IntVar(&o.Components, "max-components", 1000, "The most components in one Application.")
	fs.IntVar(&o.Steps, "max-steps", 2000, "The most workflow steps in one Application.")
	fs.IntVar(&o.RenderedObjects, "max-rendered-objects", 10000, "The most objects that one Application may render.")
	fs.IntVar(&o.PropertyDepth, "max-property-depth", 256, "The deepest nesting of properties.")
	bytesVar(fs, &o.RenderedBytes, "max-rendered-bytes", 64<<20, "The largest total size of one Application's rendered objects.")
	bytesVar(fs, &o.TemplateBytes, "max-template-bytes", 1<<20, "The largest source of one template.")
	bytesVar(fs, &o.DecompressedBytes, "max-decompressed-bytes", 64<<20, "The largest size of a revision or tracker once decompressed.")
	bytesVar(fs, &o.HTTPReplyBytes, "max-http-reply-bytes", 16<<20, "The largest reply to an HTTP request that a template makes.")
	fs.DurationVar(&o.EvaluationCPU, "max-evaluation-cpu", 10*time.Second, "The most CPU time that one evaluation of a template may use.")
	bytesVar(fs, &o.EvaluationMemory, "max-evaluation-memory", 512<<20, "The most memory that one evaluation of a template may use.")
	fs.IntVar(&o.EvaluationCalls, "max-evaluation-calls", 1000, "The most calls to package functions that one evaluation of a template may make.")
}

func (o *limits) validate() []error {
	return []error{
		positive("max-components", o.Components),
		positive("max-rendered-objects", o.RenderedObjects),
		positive("max-property-depth", o.PropertyDepth),
		positive("max-rendered-bytes", o.RenderedBytes),
		positive("max-template-bytes", o.TemplateBytes),
		positive("max-decompressed-bytes", o.DecompressedBytes),
		positive("max-steps", o.Steps),
		positive("max-http-reply-bytes", o.HTTPReplyBytes),
		positive("max-evaluation-cpu", o.EvaluationCPU),
		require(o.EvaluationMemory >= 64<<20, "max-evaluation-memory", (*byteSize)(&o.EvaluationMemory), "64Mi or more"),
		positive("max-evaluation-calls", o.EvaluationCalls),
	}
}

// byteSize is a flag value written as a Kubernetes quantity.
type byteSize int64

func bytesVar(fs *pflag.FlagSet, p *int64, name string, value int64, usage string) {
	*p = value
	fs.Var((*byteSize)(p), name, usage)
}

func (b *byteSize) Type() string { return "quantity" }

func (b *byteSize) String() string {
	return resource.NewQuantity(int64(*b), resource.BinarySI).String()
}

func (b *byteSize) Set(text string) error {
	q, err := resource.ParseQuantity(text)
	// Fractions are refused because 64m, a likely typo for 64Mi, means 0.064. Overflow is clamped to MaxInt64.
	if err != nil || q.CmpInt64(q.Value()) != 0 || q.Value() == math.MaxInt64 {
		return errors.New("use a whole number of bytes, such as 64Mi or 500k")
	}
	*b = byteSize(q.Value())
	return nil
}
