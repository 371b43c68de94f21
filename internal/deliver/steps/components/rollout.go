package components

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/plan/render"
)

// instancesNamed is how many instances a waiting message lists.
const instancesNamed = 5

// waitsForOthers is vela-core's wording for a part whose turn has not come.
const waitsForOthers = "is waiting dependents"

// rollout requests the instances of one deploy step. Dependencies, inputs and outputs are resolved within each placement.
type rollout struct {
	*call.Call
	parts []*part
}

type part struct {
	render.Instance
	// after and before hold the parts that this one waits for, and the reverse.
	after, before []*part
	// producers holds the part that has each input as an output.
	producers map[string]*part
	outputs   map[string]json.RawMessage
	sensitive bool
	// waitsFor is why the part is not done. It is empty once it is.
	waitsFor string
	// err is what this try of it has ended in.
	err error
}

func (p *part) String() string {
	return strings.Join([]string{p.Placement.Cluster, p.Placement.Namespace, p.Placement.ReplicaKey, p.Component.Name}, "/")
}

// scoped is the name of a component or an output within one placement.
type scoped struct{ cluster, namespace, name string }

func (p *part) scoped(name string) scoped {
	return scoped{p.Placement.Cluster, p.Placement.Namespace, name}
}

// nearest prefers the replica with the part's own key.
func (p *part) nearest(candidates []*part) []*part {
	if i := slices.IndexFunc(candidates, func(c *part) bool { return c.Placement.ReplicaKey == p.Placement.ReplicaKey }); i >= 0 {
		return candidates[i : i+1]
	}
	return candidates
}

func newRollout(c *call.Call, instances []render.Instance) *rollout {
	r := &rollout{Call: c}
	for _, instance := range instances {
		r.parts = append(r.parts, &part{Instance: instance, producers: map[string]*part{}, waitsFor: waitsForOthers})
	}
	return r
}

// order has each part wait for those that it depends on, or takes inputs from.
func (r *rollout) order() error {
	byName, byOutput := map[scoped][]*part{}, map[scoped][]*part{}
	for _, p := range r.parts {
		byName[p.scoped(p.Component.Name)] = append(byName[p.scoped(p.Component.Name)], p)
		for _, output := range p.Component.Outputs {
			byOutput[p.scoped(output.Name)] = append(byOutput[p.scoped(output.Name)], p)
		}
	}
	delivered := map[string]bool{}
	for _, instance := range r.Delivery.Delivered(nil) {
		delivered[instance.Component.Name] = true
	}
	for _, p := range r.parts {
		for _, name := range p.Component.DependsOn {
			earlier := byName[p.scoped(name)]
			if len(earlier) == 0 && !delivered[name] {
				return fmt.Errorf("component %q depends on %q, which neither this step nor an earlier one delivers", p.Component.Name, name)
			}
			p.after = append(p.after, p.nearest(earlier)...)
		}
		for _, input := range p.Component.Inputs {
			if producers := slices.Concat(byOutput[p.scoped(input.From)], byOutput[p.scoped(fields.Root(input.From))]); len(producers) > 0 {
				p.producers[input.From] = p.nearest(producers)[0]
				p.after = append(p.after, p.producers[input.From])
			}
		}
		for _, earlier := range p.after {
			earlier.before = append(earlier.before, p)
		}
	}
	return r.checkCycles()
}

// inOrder hands work each group of parts whose turn has come. work returns those that are done.
func (r *rollout) inOrder(work func([]*part) []*part) (blockers map[*part]int) {
	blockers = map[*part]int{}
	var due []*part
	for _, p := range r.parts {
		blockers[p] = len(p.after)
		if len(p.after) == 0 {
			due = append(due, p)
		}
	}
	for len(due) > 0 {
		done := work(due)
		due = nil
		for _, p := range done {
			for _, later := range p.before {
				blockers[later]--
				if blockers[later] == 0 {
					due = append(due, later)
				}
			}
		}
	}
	return blockers
}

func (r *rollout) checkCycles() error {
	blockers := r.inOrder(func(due []*part) []*part { return due })
	isBlocked := func(p *part) bool { return blockers[p] > 0 }
	first := slices.IndexFunc(r.parts, isBlocked)
	if first < 0 {
		return nil
	}
	var path []*part
	p := r.parts[first]
	for ; !slices.Contains(path, p); p = p.after[slices.IndexFunc(p.after, isBlocked)] {
		path = append(path, p)
	}
	var names []string
	for _, member := range append(path[slices.Index(path, p):], p) {
		names = append(names, member.Component.Name)
	}
	return fmt.Errorf("components wait for each other in a cycle: %s", strings.Join(names, " -> "))
}

// advance delivers all that it can, and says what is left. A part that fails holds up only those that wait for it.
func (r *rollout) advance(ctx context.Context, parallelism int) (waiting string, failure error) {
	fail := func(p *part, err error) {
		p.err = err
		if p.sensitive && !cluster.IsUnreachable(err) {
			p.err = redact.Error(err)
		}
		if failure == nil || urgency(p.err) > urgency(failure) {
			failure = p.err
		}
	}
	r.inOrder(func(due []*part) (done []*part) {
		var requests []deliver.Request
		var requested []*part
		for _, p := range due {
			if request, err := r.requestOf(ctx, p); err != nil {
				fail(p, err)
			} else {
				requests, requested = append(requests, request), append(requested, p)
			}
		}
		for i, result := range r.Delivery.ApplyRemaining(ctx, requests, parallelism, r.Applied()) {
			p, err := requested[i], result.Err
			if err == nil {
				err = r.checkHealth(ctx, p, result.Complete)
			}
			if err != nil {
				fail(p, err)
			} else if p.waitsFor == "" {
				done = append(done, p)
			}
		}
		return done
	})
	return r.describe(), failure
}

// urgency ranks the errors of a step's parts. A wait and an outage pass by themselves, so any other failure goes before them.
func urgency(err error) int {
	switch {
	case apply.IsWaiting(err):
		return 0
	case cluster.IsUnreachable(err):
		return 1
	default:
		return 2
	}
}

func (r *rollout) requestOf(ctx context.Context, p *part) (request deliver.Request, err error) {
	request = deliver.Request{Instance: p.Instance, Step: deliver.StepOf(r.Step), OnlyChanges: r.Step.Reason == v1beta1.StepReasonWait}
	p.sensitive = r.Sensitive
	for _, input := range p.Component.Inputs {
		var value json.RawMessage
		var sensitive bool
		if producer := p.producers[input.From]; producer == nil {
			value, sensitive, err = r.Variable(ctx, input.From)
			if err != nil {
				return request, err
			}
		} else {
			value, sensitive = producer.outputs[input.From], producer.sensitive
			if value == nil {
				value, _ = fields.GetJSON(cueeval.Object(producer.outputs), input.From)
			}
		}
		if value == nil {
			return request, &render.InvalidError{Component: p.Component.Name, Problem: fmt.Sprintf("no component of this step and no earlier step gives the input %q", input.From)}
		}
		p.sensitive = p.sensitive || sensitive
		if input.ParameterKey == "" {
			continue
		}
		request.Component, err = render.WithInput(request.Component, "properties."+input.ParameterKey, value)
		if err != nil {
			return request, &render.InvalidError{Component: p.Component.Name, Problem: fmt.Sprintf("parameterKey %q: %v", input.ParameterKey, err)}
		}
	}
	request.Sensitive = p.sensitive
	return request, nil
}

// checkHealth clears the part's waitsFor once it is healthy and has the outputs that others want.
func (r *rollout) checkHealth(ctx context.Context, p *part, complete bool) error {
	health := r.Delivery.Health(ctx, forHealth(deliver.Request{Instance: p.Instance, Sensitive: r.Sensitive}))
	if !health.IsReady() || !complete {
		p.waitsFor = describeUnhealthy(health)
		return health.Failure
	}
	p.waitsFor = ""
	if len(p.Component.Outputs) == 0 || len(p.before) == 0 {
		return nil
	}
	observed, err := r.Delivery.Outputs(ctx, p.Instance)
	if err != nil {
		return err
	}
	expressions := make([]string, len(p.Component.Outputs))
	for i, output := range p.Component.Outputs {
		expressions[i] = output.ValueFrom
	}
	p.sensitive, p.outputs = p.sensitive || observed.Sensitive, map[string]json.RawMessage{}
	values, err := r.Evaluate(ctx, observed.Fields(), p.sensitive, expressions...)
	for i, value := range values {
		if name := p.Component.Outputs[i].Name; value.JSON == nil {
			p.waitsFor = fmt.Sprintf("has no output %q yet: %s", name, value.Problem)
		} else {
			p.outputs[name] = value.JSON
		}
	}
	return err
}

func describeUnhealthy(health deliver.Health) string {
	return strings.TrimSuffix("is not healthy: "+health.Cause, ": ")
}

func (r *rollout) describe() string {
	var waits []string
	for _, p := range r.parts {
		if p.waitsFor != "" {
			waits = append(waits, p.String()+" "+p.waitsFor)
		}
	}
	if more := len(waits) - instancesNamed; more > 0 {
		waits = append(waits[:instancesNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(waits, ", ")
}
