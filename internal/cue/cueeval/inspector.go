package cueeval

import (
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
)

// maxInspectedBytes bounds what is parsed outside an evaluator, where no limit applies. CUE's parser
// takes a kilobyte of stack for each two bytes of "a:a:a:", and a stack overflow cannot be recovered from.
const maxInspectedBytes = 64 << 10

// Inspector tells what source can observe, so that requests can leave out the rest. That makes them
// cheaper, and equal more often. It parses but never evaluates, and is safe for concurrent use.
type Inspector struct {
	usages *lru[string, Usage]
}

// NewInspector returns an Inspector with a bounded memory of its answers.
func NewInspector() *Inspector {
	return &Inspector{usages: newLRU[string, Usage](8 << 20)}
}

// Usage returns what the sources can observe between them. One that does not parse observes nothing,
// and very long ones are taken to observe everything.
func (i *Inspector) Usage(sources ...string) Usage {
	key := strings.Join(sources, "\x00")
	if len(key) > maxInspectedBytes {
		return Usage{Context: &Reads{whole: true}, Parameter: &Reads{whole: true}, Calls: true}
	}
	usage, ok := i.usages.get(key)
	if ok {
		return usage
	}
	var files []*ast.File
	for _, source := range sources {
		if file, err := parse(source); err == nil {
			files = append(files, file)
		}
	}
	usage = usageOf(files...)
	for _, file := range files {
		usage.Calls = usage.Calls || mayCall(file)
	}
	i.usages.add(key, usage, len(key))
	return usage
}

// mayCall counts every import but CUE's own, since a Package can hide a call behind any name.
func mayCall(file *ast.File) bool {
	for spec := range file.ImportSpecs() {
		if !isStandard(cuecontext.New(), importPath(spec)) {
			return true
		}
	}
	return uses(file, functionField, processingField)
}
