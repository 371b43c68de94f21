package workflow

import (
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/internal/kube/fields"
)

// graph has two nodes for each step: its start, and its end. Only for a group are they done at different times,
// since its members start after it has started and it ends after they have ended.
type graph struct {
	// after lists the nodes that must be done before each; before is the reverse.
	after, before [][]int
	// awaited holds for each step the inputs that no single step has as an output. They are looked for among the variables as the run goes on.
	awaited [][]string
	// producers holds for each step the one that gives each of its other inputs.
	producers []map[int]string
	names     names
}

func startOf(step int) int { return 2 * step }
func endOf(step int) int   { return 2*step + 1 }
func stepOf(node int) int  { return node / 2 }

func (g *graph) link(first, then int) {
	g.after[then], g.before[first] = append(g.after[then], first), append(g.before[first], then)
}

// connect resolves the names that steps refer to. perComponent makes errors speak of components.
func connect(steps []Step, perComponent bool) (graph, error) {
	noun := "step"
	if perComponent {
		noun = "component"
	}
	g := graph{
		after: make([][]int, 2*len(steps)), before: make([][]int, 2*len(steps)),
		awaited: make([][]string, len(steps)), producers: make([]map[int]string, len(steps)),
	}
	names, err := indexNames(steps)
	if err != nil {
		return g, err
	}
	g.names = names
	for i := range steps {
		step := &steps[i]
		step.dependencies, err = names.dependenciesOf(step)
		if err == nil {
			err = g.linkInputs(i, step, names)
		}
		if err != nil {
			return g, fmt.Errorf("%s %q %w", noun, step.Name, err)
		}
		g.link(startOf(i), endOf(i))
		for _, j := range step.dependencies {
			g.link(endOf(j), startOf(i))
		}
		if step.previous != none {
			g.link(endOf(step.previous), startOf(i))
		}
		if step.parent != none {
			g.link(startOf(step.parent), startOf(i))
			g.link(endOf(i), endOf(step.parent))
		}
	}
	if cycle := g.findCycle(); cycle != nil {
		var path []string
		for _, node := range cycle {
			path = append(path, steps[stepOf(node)].Name)
		}
		path = slices.Compact(path)
		if len(path) == 1 || path[0] != path[len(path)-1] {
			path = append(path, path[0])
		}
		return g, fmt.Errorf("%ss wait for each other in a cycle: %s", noun, strings.Join(path, " -> "))
	}
	return g, nil
}

// names finds steps by what others call them.
type names struct {
	byName map[string]int
	// bySubject is keyed by the property "name" or "component".
	bySubject map[string]int
	byOutput  map[string][]int
	// hasTemplates is true if some step runs a template, which may set any variable.
	hasTemplates bool
}

func indexNames(steps []Step) (names, error) {
	n := names{byName: make(map[string]int, len(steps)), bySubject: map[string]int{}, byOutput: map[string][]int{}}
	for i, step := range steps {
		if _, repeated := n.byName[step.Name]; repeated {
			return n, fmt.Errorf("two steps are named %q", step.Name)
		}
		n.byName[step.Name] = i
		var subject struct{ Name, Component string }
		_ = decodeProperties(step.Properties, &subject) // a property of another type names nothing
		for _, name := range []string{subject.Name, subject.Component} {
			if _, taken := n.bySubject[name]; name != "" && !taken {
				n.bySubject[name] = i
			}
		}
		for _, output := range step.Outputs {
			n.byOutput[output.Name] = append(n.byOutput[output.Name], i)
		}
		n.hasTemplates = n.hasTemplates || step.RunsTemplate()
	}
	return n, nil
}

func (n names) dependenciesOf(step *Step) (dependencies []int, err error) {
	for _, name := range step.DependsOn {
		i, known := n.byName[name]
		if !known {
			return nil, fmt.Errorf("depends on %q, which is not a step of this workflow", name)
		}
		dependencies = append(dependencies, i)
	}
	if step.Applies == nil {
		return dependencies, nil
	}
	for _, name := range step.Applies.Component.DependsOn {
		i, known := n.byName[name]
		if !known {
			i, known = n.bySubject[name]
		}
		if !known {
			return nil, fmt.Errorf("depends on %q, which no step applies", name)
		}
		dependencies = append(dependencies, i)
	}
	return dependencies, nil
}

// producersOf returns the steps that have an input, or the variable that it is part of, as an output.
func (n names) producersOf(from string) []int {
	if producers := n.byOutput[from]; len(producers) > 0 {
		return producers
	}
	return n.byOutput[fields.Root(from)]
}

func (g *graph) linkInputs(i int, step *Step, n names) error {
	for _, input := range step.Inputs {
		variable, producers := fields.Root(input.From), n.producersOf(input.From)
		switch {
		case len(producers) == 1:
			if g.producers[i] == nil {
				g.producers[i] = map[int]string{}
			}
			g.producers[i][producers[0]] = input.From
			g.link(endOf(producers[0]), startOf(i))
		case len(producers) == 0 && (variable == "context" || variable == "parameter"):
		case len(producers) == 0 && !n.hasTemplates:
			return fmt.Errorf("has the input %q, which no step has as an output", input.From)
		default:
			g.awaited[i] = append(g.awaited[i], input.From)
		}
	}
	return nil
}

// findCycle returns the nodes along a cycle, or nil.
func (g *graph) findCycle() []int {
	const onPath, cleared = 1, 2
	state := make([]int, len(g.after))
	var path []int
	var visit func(node int) []int
	visit = func(node int) []int {
		switch state[node] {
		case cleared:
			return nil
		case onPath:
			return path[slices.Index(path, node):]
		}
		state[node], path = onPath, append(path, node)
		for _, earlier := range g.after[node] {
			if cycle := visit(earlier); cycle != nil {
				return cycle
			}
		}
		state[node], path = cleared, path[:len(path)-1]
		return nil
	}
	for node := range g.after {
		if cycle := visit(node); cycle != nil {
			return cycle
		}
	}
	return nil
}
