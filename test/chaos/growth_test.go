package chaos_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// A latch is a ConfigMap that is healthy once someone has given it the key "open".
const latchDefinition = `
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: latch}
spec:
  workload: {type: autodetects.core.oam.dev}
  status:
    healthPolicy: 'isHealth: context.output.data.open != _|_'
  schematic:
    cue:
      template: |
        parameter: mark: string
        output: {apiVersion: "v1", kind: "ConfigMap", data: mark: parameter.mark}
`

func latch(name string, version int) v1beta1.Component {
	return component(name, "latch", `{mark: %s}`, mark(version))
}

func newLatchScene(t *testing.T, flags ...string) *scene {
	t.Parallel()
	s := newStage(t, flags...).newNamespace(t)
	definition := testenv.Objects(t, latchDefinition)[0]
	definition.SetNamespace(s.namespace)
	s.must(env.Client.Create(t.Context(), definition))
	s.start()
	return s
}

func (s *scene) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: s.meta(name)}
}

func (s *scene) waitExists(object client.Object) {
	s.Helper()
	env.WaitFor(s, object, "it to exist", func() bool { return true })
}

func TestObjectsHeldByFinalizersAreNotPolled(t *testing.T) {
	s := newScene(t)
	var names []string
	for i := range sized(2, 50) {
		names = append(names, fmt.Sprint("held-", i))
	}
	// Half are held in the deletion of their Application, and half in the pruning after an edit.
	for i, name := range names {
		s.release(name, specOf(note(name, 1), note(name+"-other", 1)))
		s.patch(s.configMap(name), `{"metadata": {"finalizers": ["example.com/hold"]}}`)
		if i%2 == 0 {
			s.remove(name)
		} else {
			s.submit(name, specOf(note(name+"-other", 1)))
		}
		s.waitStatus(name, "waiting for the object", func(status v1beta1.ApplicationStatus) bool {
			return status.Conditions.Get(v1beta1.ConditionReady).Reason == v1beta1.ReasonDeleting
		})
	}
	// Only time can show that no timer is set. A busy machine may finish earlier work late, so any one quiet stretch will do.
	const longerThanAPoll = 4 * time.Second
	s.eventually("a stretch without a request", func() error {
		requests := s.proxy.Record()
		time.Sleep(longerThanAPoll)
		if sent := requests().Filter(isWork); len(sent) > 0 {
			return fmt.Errorf("it has sent %d in %s:\n%s", len(sent), longerThanAPoll, sent[:min(len(sent), 10)])
		}
		return nil
	})
	for i, name := range names {
		s.patch(s.configMap(name), `{"metadata": {"finalizers": null}}`)
		if i%2 == 0 {
			s.waitRemoved(name)
		} else {
			s.waitStatus(name, "Ready", isReady)
		}
	}
}

func TestEditsThatNeverGetReadyStayWithinTheRevisionLimit(t *testing.T) {
	s := newLatchScene(t)
	guarded := func(components ...v1beta1.Component) v1beta1.ApplicationSpec {
		spec := specOf(components...)
		spec.Policies = rejected(spec).Policies
		return spec
	}
	s.release("shop", guarded(note("config", 1), vault("key", 1)))
	edits := sized(7, 200)
	for version := 2; version <= edits+1; version++ {
		components := []v1beta1.Component{note("config", version), vault("key", version), latch("stuck", version)}
		if version == 3 {
			components = append(components, note("once", version))
		}
		s.submit("shop", guarded(components...))
		s.waitStatus("shop", "waiting", func(status v1beta1.ApplicationStatus) bool { return status.Workflow != nil })
	}
	s.settle()

	// The first is the target of a rollback, and only the third has the object "once".
	var want []string
	for _, number := range []int{1, 3, edits - 1, edits, edits + 1} {
		want = append(want, fmt.Sprint("shop-v", number))
	}
	slices.Sort(want)
	kept := map[string][]string{}
	for _, object := range s.observer.check().objects {
		switch revision, _, isCompanion := strings.Cut(object.GetName(), ".manifest-"); {
		case isCompanion:
			kept["companions"] = append(kept["companions"], revision)
		case object.GetKind() == kindRevision:
			kept["revisions"] = append(kept["revisions"], object.GetName())
		case object.GetKind() == kindTracker:
			kept["trackers"] = append(kept["trackers"], object.GetLabels()[oam.LabelAppRevision])
		}
	}
	for _, what := range []string{"revisions", "trackers", "companions"} {
		if got := slices.Sorted(slices.Values(kept[what])); !slices.Equal(got, want) {
			t.Fatalf("the %d %s are of %v, want %v", len(got), what, got, want)
		}
	}

	s.deleteByHand("ConfigMap/once")
	s.waitExists(s.configMap("once"))
	// The observer would let a rollback delete only what the last run has made.
	before := s.observer.check()
	before.byHand.Insert(before.objects["ConfigMap/once"].GetUID(), before.objects["ConfigMap/stuck"].GetUID())
	s.submit("shop", rejected(specOf(note("config", 0), vault("key", 0))))
	config := s.configMap("config")
	env.WaitFor(t, config, "the rollback", func() bool { return config.Data[mark(1)] != "" })
	env.WaitGone(t, s.configMap("once"), s.configMap("stuck"))
	s.requireQuiet()
}

func TestTenTimesTheWorkWritesAtMostTwentyTimesTheBytes(t *testing.T) {
	oneByOne := func(chained bool) func(*scene, string, int) {
		return func(s *scene, name string, count int) {
			var components []v1beta1.Component
			for i := range count {
				components = append(components, latch(fmt.Sprint(name, "-", i), 1))
				if chained && i > 0 {
					components[i].DependsOn = []string{components[i-1].Name}
				}
			}
			s.submit(name, specOf(components...))
			for i, c := range components {
				s.waitExists(s.configMap(c.Name))
				s.patch(s.configMap(c.Name), `{"data": {"open": "yes"}}`)
				s.waitStatus(name, "showing "+c.Name, func(status v1beta1.ApplicationStatus) bool {
					return len(status.Services) > i && status.Services[i].Healthy
				})
			}
		}
	}
	inSteps := func(step string) func(*scene, string, int) {
		return func(s *scene, name string, count int) {
			var steps []string
			for i := range count {
				steps = append(steps, strings.NewReplacer("NAME", fmt.Sprint(name, "-", i), "PLACE", s.namespace).Replace(step))
			}
			s.submit(name, v1beta1.ApplicationSpec{
				Components: []v1beta1.Component{}, Workflow: parse[*v1beta1.ApplicationWorkflow](`{steps: [%s]}`, strings.Join(steps, ",")),
			})
			for begun := 0; begun < count; begun += 20 { // each wait has its own patience
				s.waitStatus(name, "further on", func(status v1beta1.ApplicationStatus) bool {
					return status.Workflow != nil && len(status.Workflow.Steps) > begun
				})
			}
		}
	}
	const applying = `{name: NAME, type: apply-object, properties: {value: {apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: PLACE}}}}`
	type work struct {
		name string
		few  int
		do   func(s *scene, name string, count int)
	}
	all := []work{
		{"components", sized(4, 10), oneByOne(false)},
		{"messages", sized(6, 20), inSteps(`{name: NAME, type: print-message-in-status, properties: {message: hello}}`)},
		{"chained", sized(0, 10), oneByOne(true)},
		{"applies", sized(4, 20), inSteps(applying)},
	}
	for _, compressed := range sized([]bool{false}, []bool{false, true}) {
		t.Run(fmt.Sprint("compressed=", compressed), func(t *testing.T) {
			s := newLatchScene(t, fmt.Sprint("--feature-gates=ZstdResourceTracker=", compressed))
			for _, w := range slices.DeleteFunc(slices.Clone(all), func(w work) bool { return w.few == 0 }) {
				t.Run(w.name, func(t *testing.T) {
					s := &scene{T: t, stage: s.stage, namespace: s.namespace}
					written := func(count int) (bytes int) {
						name, requests := fmt.Sprint(w.name, count), s.proxy.Record()
						w.do(s, name, count)
						s.waitStatus(name, "Ready", isReady)
						for _, r := range requests().Filter(isWrite) {
							bytes += len(r.Body)
						}
						return bytes
					}
					few, many := written(w.few), written(10*w.few)
					t.Logf("%d wrote %d bytes, and ten times as many %d: %.1f times", w.few, few, many, float64(many)/float64(few))
					if many > 20*few {
						t.Error("that is more than 20 times")
					}
				})
			}
		})
	}
}
