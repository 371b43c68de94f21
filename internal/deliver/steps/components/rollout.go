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
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/plan/render"
)

// unitsNamed is how many units a waiting message lists.
const unitsNamed = 5

// rollout orders the units of one deploy step. Dependencies, inputs and outputs are resolved within each placement.
type rollout struct {
	*call.Call
	parts []*part
}

type part struct {
	deliver.Unit
	// after and before hold the parts that this one waits for, and the reverse.
	after, before []*part
	// givers holds the part that has each input as an output.
	givers    map[string]*part
	outputs   map[string]json.RawMessage
	sensitive bool
	// trouble is why the part is not done. It is empty once it is.
	trouble string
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

func newRollout(c *call.Call, units []deliver.Unit) (*rollout, error) {
	r := &rollout{Call: c}
	byName, byOutput := map[scoped][]*part{}, map[scoped][]*part{}
	for _, unit := range units {
		p := &part{Unit: unit, givers: map[string]*part{}, trouble: "is waiting dependents"}
		r.parts, byName[p.scoped(unit.Component.Name)] = append(r.parts, p), append(byName[p.scoped(unit.Component.Name)], p)
		for _, output := range unit.Component.Outputs {
			byOutput[p.scoped(output.Name)] = append(byOutput[p.scoped(output.Name)], p)
		}
	}
	delivered := map[string]bool{}
	for _, unit := range c.Delivery.Delivered(nil) {
		delivered[unit.Component.Name] = true
	}
	for _, p := range r.parts {
		for _, name := range p.Component.DependsOn {
			earlier := byName[p.scoped(name)]
			if len(earlier) == 0 && !delivered[name] {
				return nil, fmt.Errorf("component %q depends on %q, which neither this step nor an earlier one delivers", p.Component.Name, name)
			}
			p.after = append(p.after, p.nearest(earlier)...)
		}
		for _, input := range p.Component.Inputs {
			if givers := slices.Concat(byOutput[p.scoped(input.From)], byOutput[p.scoped(fields.Root(input.From))]); len(givers) > 0 {
				p.givers[input.From] = p.nearest(givers)[0]
				p.after = append(p.after, p.givers[input.From])
			}
		}
		for _, earlier := range p.after {
			earlier.before = append(earlier.before, p)
		}
	}
	return r, r.checkCycles()
}

// waves hands work each group of parts whose turn has come. work returns those that are done.
func (r *rollout) waves(work func([]*part) []*part) (blockers map[*part]int) {
	blockers = map[*part]int{}
	var due []*part
	for _, p := range r.parts {
		if blockers[p] = len(p.after); len(p.after) == 0 {
			due = append(due, p)
		}
	}
	for len(due) > 0 {
		done := work(due)
		due = nil
		for _, p := range done {
			for _, later := range p.before {
				if blockers[later]--; blockers[later] == 0 {
					due = append(due, later)
				}
			}
		}
	}
	return blockers
}

func (r *rollout) checkCycles() error {
	blockers := r.waves(func(due []*part) []*part { return due })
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
func (r *rollout) advance(ctx context.Context) (waiting string, failure error) {
	fail := func(p *part, err error) {
		if failure != nil && (!cluster.IsUnreachable(failure) || cluster.IsUnreachable(err)) {
			return // an outage passes by itself, so any other failure goes before it
		}
		if failure = err; p.sensitive && !cluster.IsUnreachable(err) {
			failure = redact.Error(err)
		}
	}
	r.waves(func(due []*part) (done []*part) {
		var orders []deliver.Order
		var ordered []*part
		for _, p := range due {
			if order, err := r.orderOf(ctx, p); err != nil {
				fail(p, err)
			} else {
				orders, ordered = append(orders, order), append(ordered, p)
			}
		}
		for i, receipt := range r.Delivery.Dispatch(ctx, orders) {
			p, err := ordered[i], receipt.Err
			if err == nil {
				err = r.judge(ctx, p, receipt.Complete)
			}
			if err != nil {
				fail(p, err)
			} else if p.trouble == "" {
				done = append(done, p)
			}
		}
		return done
	})
	return r.describe(), failure
}

func (r *rollout) orderOf(ctx context.Context, p *part) (order deliver.Order, err error) {
	order = deliver.Order{Unit: p.Unit, Again: r.Step.Reason == v1beta1.StepReasonWait}
	p.sensitive = r.Sensitive
	for _, input := range p.Component.Inputs {
		var value json.RawMessage
		var sensitive bool
		if giver := p.givers[input.From]; giver == nil {
			if value, sensitive, err = r.Variable(ctx, input.From); err != nil {
				return order, err
			}
		} else if value, sensitive = giver.outputs[input.From], giver.sensitive; value == nil {
			value, _ = fields.GetJSON(cueeval.Object(giver.outputs), input.From)
		}
		if value == nil {
			return order, &render.InvalidError{Component: p.Component.Name, Problem: fmt.Sprintf("no component of this step and no earlier step gives the input %q", input.From)}
		}
		if p.sensitive = p.sensitive || sensitive; input.ParameterKey == "" {
			continue
		}
		if order.Component, err = render.WithInput(order.Component, "properties."+input.ParameterKey, value); err != nil {
			return order, &render.InvalidError{Component: p.Component.Name, Problem: fmt.Sprintf("parameterKey %q: %v", input.ParameterKey, err)}
		}
	}
	order.Sensitive = p.sensitive
	return order, nil
}

// judge clears the part's trouble once it is healthy and has the outputs that others want.
func (r *rollout) judge(ctx context.Context, p *part, complete bool) error {
	if verdict := r.Delivery.Health(ctx, forHealth(deliver.Order{Unit: p.Unit, Sensitive: r.Sensitive})); !verdict.Healthy || !complete {
		p.trouble = strings.TrimSuffix("is not healthy: "+verdict.Cause, ": ")
		return nil
	}
	if p.trouble = ""; len(p.Component.Outputs) == 0 || len(p.before) == 0 {
		return nil
	}
	observed, err := r.Delivery.Observe(ctx, p.Unit)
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
			p.trouble = fmt.Sprintf("has no output %q yet: %s", name, value.Problem)
		} else {
			p.outputs[name] = value.JSON
		}
	}
	return err
}

func (r *rollout) describe() string {
	var troubles []string
	for _, p := range r.parts {
		if p.trouble != "" {
			troubles = append(troubles, p.String()+" "+p.trouble)
		}
	}
	if more := len(troubles) - unitsNamed; more > 0 {
		troubles = append(troubles[:unitsNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(troubles, ", ")
}
