package steps

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
)

// session holds the results of one evaluation's calls. It knows nothing of what is evaluated.
type session struct {
	results []cueeval.Result
	bytes   int64
	cpu     time.Duration
	didIO   bool
	// secret is true once a result has come from a Secret, so that the inputs of any later call may hold it.
	secret bool
}

// run asks, makes the calls that it is given and asks again, until it is given none.
// It stops at a call that find has no function for, and returns it.
func (s *session) run(
	ctx context.Context, limits Limits, find func(cueeval.Call) (function, bool), ask func([]cueeval.Result) ([]cueeval.Call, error),
) (unmade *cueeval.Call, err error) {
	for {
		calls, err := ask(s.results)
		if err != nil || len(calls) == 0 {
			return nil, err
		}
		if len(s.results)+len(calls) > limits.Calls {
			return nil, &cueeval.LimitError{Limit: strconv.Itoa(limits.Calls) + " calls", Flag: "--max-evaluation-calls"}
		}
		if s.cpu > limits.CPU {
			return nil, &cueeval.LimitError{Limit: limits.CPU.String() + " of CPU", Flag: "--max-evaluation-cpu"}
		}
		for _, call := range calls {
			f, ok := find(call)
			if !ok {
				return &call, nil
			}
			if err := s.call(ctx, f, call); err != nil {
				return nil, err
			}
			// The results are held in this process, so the memory limit of the evaluator process does not cover them.
			if err := limits.CheckResults(s.bytes); err != nil {
				return nil, err
			}
		}
	}
}

// CheckResults fails if the results of one evaluation may not take that much.
func (l Limits) CheckResults(bytes int64) error {
	if most := l.MemoryBytes / 4; bytes > most {
		return &cueeval.LimitError{Limit: cueeval.BytesText(most) + " of results", Flag: "a quarter of --max-evaluation-memory"}
	}
	return nil
}

func (s *session) call(ctx context.Context, f function, call cueeval.Call) error {
	if s.secret {
		ctx = WithSensitiveInputs(ctx)
	}
	reply, err := f.run(ctx, call.Params)
	if err != nil {
		return s.explain(call, err)
	}
	s.results = append(s.results, cueeval.Result{Site: call.Site, Value: reply.value, Secret: reply.secret})
	s.bytes += int64(len(reply.value))
	s.didIO, s.secret = s.didIO || !f.pure, s.secret || reply.secret
	return nil
}

func (s *session) explain(call cueeval.Call, err error) error {
	what := call.Provider + "." + call.Function
	if s.secret {
		err = redact.Withhold(err) // and the path too, whose names a template may compute
	} else {
		what += " at " + call.Site.String()
	}
	if call.Site.Trait != cueeval.NoTrait {
		what += fmt.Sprintf(" in traits[%d]", call.Site.Trait)
	}
	return fmt.Errorf("calling %s: %w", what, err)
}
