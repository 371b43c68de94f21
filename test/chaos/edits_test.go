package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// editor makes random edits of one spec.
type editor struct {
	*rand.Rand
	spec    v1beta1.ApplicationSpec
	earlier []v1beta1.ApplicationSpec
	version int
}

var names = []string{"web-a", "web-b", "note-a", "note-b", "key-a"}

// make returns a new version of the component of that name.
func (e *editor) make(name string) v1beta1.Component {
	e.version++
	switch name[0] {
	case 'n':
		return note(name, e.version)
	case 'k':
		return vault(name, e.version)
	}
	c := component(name, "webservice", `{image: "web:%s", ports: [{port: %d, expose: %t}], env: [{name: V%d, value: set}]}`,
		mark(e.version), 80+e.IntN(2), e.IntN(3) > 0, e.IntN(3))
	for _, trait := range []string{
		`{type: scaler, properties: {replicas: %d}}`, `{type: labels, properties: {label%d: set}}`, `{type: annotations, properties: {note%d: set}}`,
		`{type: sidecar, properties: {name: side%d, image: side}}`, `{type: resource, properties: {cpu: 0.%d, memory: 64Mi}}`,
	} {
		if e.IntN(3) == 0 {
			c.Traits = append(c.Traits, parse[v1beta1.Trait](trait, 2+e.IntN(3)))
		}
	}
	return c
}

// valid changes the spec to one that can be delivered, and says how.
func (e *editor) valid() string {
	e.earlier = append(e.earlier, *e.spec.DeepCopy())
	spec, name := &e.spec, names[e.IntN(len(names))]
	at := slices.IndexFunc(spec.Components, func(c v1beta1.Component) bool { return c.Name == name })
	var what string
	switch choice := e.IntN(8); {
	case at < 0:
		what, spec.Components = "add "+name, append(spec.Components, e.make(name))
	case choice < 2 && len(spec.Components) > 1:
		what, spec.Components = "remove "+name, slices.Delete(spec.Components, at, at+1)
	case choice == 2:
		what, e.spec = "go back", *e.earlier[max(1, len(e.earlier)-1-e.IntN(4))].DeepCopy()
	case choice == 3:
		what = "reorder"
		slices.Reverse(spec.Components)
	case choice == 4 && spec.Workflow == nil:
		what, spec.Workflow = "add a workflow", parse[*v1beta1.ApplicationWorkflow](`{steps: [{name: all, type: deploy, properties: {policies: []}}]}`)
	case choice == 4:
		what, spec.Workflow = "drop the workflow", nil
	default:
		what, spec.Components[at] = "change "+name, e.make(name)
	}
	for i := range spec.Components {
		spec.Components[i].DependsOn = nil
		if i > 0 && e.IntN(4) == 0 {
			spec.Components[i].DependsOn = []string{spec.Components[i-1].Name}
		}
	}
	return what
}

// invalid returns a spec that changes one component, drops the others, and has a mistake.
func (e *editor) invalid() (string, v1beta1.ApplicationSpec) {
	spec := *e.spec.DeepCopy()
	changed := e.make(spec.Components[0].Name)
	mistakes := []struct {
		what       string
		components []v1beta1.Component
	}{
		{"an unknown type", []v1beta1.Component{changed, component("bad", "nonesuch", `{}`)}},
		{"a property of the wrong type", []v1beta1.Component{changed, component("bad", "webservice", `{image: 7}`)}},
		{"a missing property", []v1beta1.Component{changed, component("bad", "webservice", `{}`)}},
		{"a cycle", []v1beta1.Component{changed, after(note("bad", 0), "worse"), after(note("worse", 0), "bad")}},
		{"an unknown dependency", []v1beta1.Component{changed, after(note("bad", 0), "nobody")}},
		{"a name given twice", []v1beta1.Component{changed, changed}},
		{"a manifest that the server refuses", []v1beta1.Component{note("Not_A_Name", 0)}},
	}
	mistake := mistakes[e.IntN(len(mistakes))]
	spec.Components = mistake.components
	return mistake.what, spec
}

// isRefused is true once status has named a mistake.
func isRefused(status v1beta1.ApplicationStatus) bool {
	failing := status.Workflow != nil && slices.ContainsFunc(status.Workflow.Steps, func(step v1beta1.StepStatus) bool { return step.Phase == v1beta1.StepFailed })
	reason := status.Conditions.Get(v1beta1.ConditionReady).Reason
	return failing || reason == v1beta1.ReasonWorkflowFailed || reason == v1beta1.ReasonReconcileError
}

func TestAfterAnyEditsTheClusterEqualsAFreshInstall(t *testing.T) {
	t.Parallel()
	for sequence := range sized(1, 6) {
		t.Run(fmt.Sprint("sequence ", sequence), func(t *testing.T) {
			s := newScene(t)
			twin := s.newNamespace(t)
			e := &editor{Rand: random(100 + sequence)}
			points := 0
			for edit := range sized(12, 40) {
				if edit > 0 && e.IntN(4) == 0 {
					what, spec := e.invalid()
					t.Logf("%d: %s", edit, what)
					before := s.observer.check().versions()
					s.submit("shop", spec)
					s.waitStatus("shop", "refused", isRefused)
					s.settle()
					s.must(before.differs(s.observer.check().versions()))
					continue
				}
				what := e.valid()
				f, nth := faults[e.IntN(len(faults))], 1+e.IntN(24) // about half of them come too late
				t.Logf("%d: %s, with %s at write %d", edit, what, f.name, nth)
				trap := s.arm(f, nth)
				s.release("shop", e.spec)
				s.settle()
				trap.Lift()
				if trap.struck.Load() != nil {
					points++
				}
				s.requireWorkloads(twin.fresh(e.spec))
				s.settle()
			}
			s.release("shop", e.spec)
			s.requireQuiet()
			s.remove("shop")
			s.waitRemoved("shop")
			t.Logf("%d fault points; %d stored writes checked", points, s.observer.world.writes)
		})
	}
}
