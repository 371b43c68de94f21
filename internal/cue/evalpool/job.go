package evalpool

import (
	"crypto/sha256"
	"errors"
	"strings"
	"sync"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

type digest [sha256.Size]byte

// job is a request that is ready to send.
type job struct {
	frame []byte
	// id is the same for equal requests, and template for those that differ in their data alone.
	id       digest
	template func() digest
	// flow is that of the caller.
	flow string
	done chan struct{} // made by the slow lane
}

func newJob(req cueeval.Request) (*job, error) {
	frame, err := encodeFrame(req)
	if err != nil {
		return nil, err
	}
	j := &job{frame: frame, id: sha256.Sum256(frame)}
	sources := sourcesOf(req)
	// The hash is computed on demand, since few evaluations last long enough to need it.
	j.template = sync.OnceValue(func() digest {
		if len(sources) == 0 {
			return j.id
		}
		return sha256.Sum256([]byte(strings.Join(sources, "\x00")))
	})
	return j, nil
}

// sourcesOf returns nothing for the kinds of request that are not repeated with other data.
func sourcesOf(req cueeval.Request) []string {
	switch {
	case req.Component != nil:
		sources := []string{req.Component.Component.Source}
		for _, trait := range req.Component.Traits {
			sources = append(sources, trait.Source)
		}
		return sources
	case req.Step != nil && req.Step.Template.Source != "":
		return []string{req.Step.Template.Source}
	case req.Status != nil:
		return []string{req.Status.Details, req.Status.HealthPolicy, req.Status.CustomStatus}
	}
	return nil
}

// outcome is a child's reply, or why there is none.
type outcome struct {
	reply []byte
	err   error
}

// isRepeatable reports whether the same request would end the same way, so that the outcome can be cached.
func (o outcome) isRepeatable() bool {
	_, limited := errors.AsType[*cueeval.LimitError](o.err)
	return limited || o.err == nil
}

// label names the outcome in metrics.
func (o outcome) label() string {
	limit, limited := errors.AsType[*cueeval.LimitError](o.err)
	switch {
	case o.err == nil:
		return "answered"
	case !limited:
		return "error"
	case limit.Crash != "":
		return "crash"
	}
	return map[string]string{cpuFlag: "cpu", memoryFlag: "memory", renderedFlag: "size"}[limit.Flag]
}
