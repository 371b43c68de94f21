// Package steps answers the calls that templates make.
//
// An evaluator does no I/O: it answers with the call that it needs. This package makes the call and asks
// again with the result, so that credentials stay in the process that has them.
package steps

import (
	"context"
	"errors"
	"slices"
	"time"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/cuepkg"
)

// Options say what templates may import and call.
type Options struct {
	// StrictSyntax is the opposite of --enable-cue-version-compatibility.
	StrictSyntax bool
	// Packages gives the Package objects. Nil means that there are none.
	Packages Packages
	// PackagesChange is true if Packages follows the cluster, so that a failed import may succeed later without an edit.
	PackagesChange bool
	Limits         Limits
	// Charts answers vela/helm. It may be nil.
	Charts ChartRenderer
}

// Limits bound the calls of one evaluation.
type Limits struct {
	// Calls is --max-evaluation-calls.
	Calls int
	// CPU is --max-evaluation-cpu. Here it bounds the total over all rounds of one evaluation; the evaluator bounds each round.
	CPU time.Duration
	// MemoryBytes is --max-evaluation-memory. The results may take a quarter of it.
	MemoryBytes int64
}

// DefaultLimits are the defaults of the controller's flags.
var DefaultLimits = Limits{Calls: 1000, CPU: 10 * time.Second, MemoryBytes: 512 << 20}

// Offline is WithoutIO for a command line, which has no flags for limits and takes its Packages from files.
func Offline(next cueeval.Evaluator, packages ...*cuev1alpha1.Package) cueeval.Evaluator {
	return WithoutIO(next, Options{Packages: Fixed(packages...), Limits: DefaultLimits})
}

// WithoutIO returns an evaluator that makes the calls which need no I/O, and answers with the first call that does.
func WithoutIO(next cueeval.Evaluator, o Options) cueeval.Evaluator {
	e := &evaluator{next: next, options: o}
	return cueeval.Transport(e.serve)
}

// Calling returns an evaluator that makes every call, under the context of the request. It never answers a component with a call.
func Calling(next cueeval.Evaluator, o Options, kube *Kube, web *Web) cueeval.Evaluator {
	e := &evaluator{next: next, options: o, web: web, outside: renderFunctions(kube, web, o.Limits)}
	e.outside[name{"helm", "render"}] = renderChart(o.Charts)
	return cueeval.Transport(e.serve)
}

type evaluator struct {
	next    cueeval.Evaluator
	options Options
	// outside and web are nil in an evaluator that makes no I/O.
	outside map[name]function
	web     *Web
	paused  pausedSessions
}

func (e *evaluator) serve(ctx context.Context, req cueeval.Request) (answer cueeval.Answer, err error) {
	var packages packageList
	if e.options.Packages != nil {
		packages, err = newPackageList(ctx, e.options.Packages)
		if err != nil {
			return answer, err
		}
	}
	switch {
	case req.Component != nil:
		component := *req.Component
		component.Component.Dialect = e.dialect(packages, component.Component.Source)
		component.Traits = slices.Clone(component.Traits)
		for i, trait := range component.Traits {
			component.Traits[i].Dialect = e.dialect(packages, trait.Source)
		}
		answer.Component, err = e.component(ctx, component, packages)
		return answer, err
	case req.Step != nil:
		step := *req.Step
		step.Template.Dialect = e.dialect(packages, step.Template.Source)
		answer.Step, err = e.step(ctx, step, packages)
		return answer, err
	case req.Status != nil:
		req.Status = new(*req.Status)
		req.Status.Dialect = e.dialect(packages, req.Status.Details, req.Status.HealthPolicy, req.Status.CustomStatus)
	case req.Schema != nil:
		req.Schema = new(*req.Schema)
		isStep := req.Schema.Template.Step
		req.Schema.Template.Dialect = e.dialect(packages, req.Schema.Template.Source)
		req.Schema.Template.Step = isStep
	}
	return cueeval.Serve(ctx, e.next, req)
}

func (e *evaluator) dialect(s packageList, sources ...string) cueeval.Dialect {
	return cueeval.Dialect{StrictSyntax: e.options.StrictSyntax, Packages: s.importedBy(sources...)}
}

func (e *evaluator) component(ctx context.Context, req cueeval.ComponentRequest, s packageList) (answer cueeval.ComponentAnswer, err error) {
	session := e.paused.take(ctx, req)
	find := func(call cueeval.Call) (function, bool) { return e.find(call, req, s) }
	unmade, err := session.run(ctx, e.options.Limits, find, func(results []cueeval.Result) ([]cueeval.Call, error) {
		again := req
		again.Results = results
		answer, err = e.next.Component(ctx, again)
		if err != nil || answer.Call == nil {
			return nil, err
		}
		session.cpu += answer.CPU
		return append([]cueeval.Call{*answer.Call}, answer.Following...), nil
	})
	if slow, ok := errors.AsType[*cueeval.SlowError](err); ok && len(session.results) > 0 {
		e.paused.put(ctx, req, session, slow.Done)
	}
	if err != nil || unmade != nil {
		return cueeval.ComponentAnswer{Call: unmade}, err
	}
	answer.Sensitive = session.secret
	if f := answer.Failure; f != nil && (session.didIO || f.BadImport && e.options.PackagesChange) {
		answer.Failure = new(*f)
		answer.Failure.Retryable = true
	}
	return answer, nil
}

// step makes a call only if a Package's provider serves it, and gives the reply as its Returns. The step runner makes all other
// calls.
func (e *evaluator) step(ctx context.Context, req cueeval.StepRequest, s packageList) (cueeval.StepAnswer, error) {
	answer, err := e.next.Step(ctx, req)
	if err != nil || answer.Call == nil || e.web == nil || cuepkg.Step(cuepkg.Prefix+answer.Call.Provider) != nil {
		return answer, err
	}
	p := s.provider(answer.Call.Provider, req.Template.Packages)
	if p == nil {
		return answer, nil
	}
	reply, err := e.web.provided(p, answer.Call.Function).run(ctx, answer.Call.Params)
	if err != nil {
		return answer, (&session{secret: req.Secret}).explain(*answer.Call, err)
	}
	answer.Call = new(*answer.Call)
	answer.Call.Returns = reply.value
	return answer, nil
}

// find returns false for a call that this evaluator does not make. A Package cannot replace a built-in function.
func (e *evaluator) find(call cueeval.Call, req cueeval.ComponentRequest, s packageList) (function, bool) {
	called := name{call.Provider, call.Function}
	if call.Returns != nil {
		return constant(call.Returns), true
	}
	if f, ok := pureFunctions[called]; ok || e.outside == nil {
		return f, ok
	}
	if f, ok := e.outside[called]; ok || e.web == nil {
		return f, ok
	}
	caller := req.Component
	if call.Site.Trait != cueeval.NoTrait {
		caller = req.Traits[call.Site.Trait]
	}
	if p := s.provider(call.Provider, caller.Packages); p != nil {
		return e.web.provided(p, call.Function), true
	}
	return failing("there is no such function, and no Package of that name has a provider"), true
}
