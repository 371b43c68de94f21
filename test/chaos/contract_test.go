package chaos_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/test/testenv"
)

var sequences = flag.Int("sequences", 2000, "How many sequences make chaos tries against the contract of an apply.")

const stepsOfASequence = 8

// After each release or edit by hand, the object must equal a fresh creation from the manifest and what others have added.
func TestTheContractOfAnApply(t *testing.T) {
	t.Parallel()
	s := &scene{T: t, stage: newStage(t, "--concurrent-reconciles=8")}
	s.start()
	velaCore, elsewhere := startVelaCore(t), env.Namespace(t)
	for i := range sized(len(subjectKinds), *sequences) {
		kind := subjectKinds[i%len(subjectKinds)]
		t.Run(fmt.Sprintf("%d-%s", i, kind), func(t *testing.T) {
			t.Parallel()
			run := func(t *testing.T, on *stage) {
				q := &sequence{scene: &scene{T: t, stage: on, namespace: env.Namespace(t)}, subject: subjects[kind], kind: kind, random: random(i), elsewhere: elsewhere}
				q.run()
			}
			isRight := t.Run("mizzen", func(t *testing.T) { run(t, s.stage) })
			if velaCore != nil && (i < sequencesOfVelaCore || !isRight) {
				velaCore.compare(t, isRight, run)
			}
		})
	}
}

// sequence is the life of one object.
type sequence struct {
	*scene
	subject
	kind   string
	random *rand.Rand
	// elsewhere is an empty namespace, in which a dry run shows a fresh creation.
	elsewhere string
	// choices has, for each rendered setting, the index of its value or -1. added are the additions that have been made.
	choices []int
	added   []setting
	// crd and version are those of a custom kind.
	crd     *apiextensionsv1.CustomResourceDefinition
	version int
	// story has the steps so far, and described the choices that it has last named.
	story     []string
	described []int
}

func (q *sequence) run() {
	defer func() {
		if q.Failed() || q.Skipped() {
			q.Logf("under seed %d, the steps were:\n%s", *seed, strings.Join(q.story, "\n"))
		}
	}()
	steps := []func(){q.releaseAnother, q.releaseAnother, q.editByHand, q.editAndRelease, q.add, q.applyTheSame, q.restore}
	if q.kind == "Widget" {
		q.installCRD()
		steps = append(steps, q.upgradeCRD)
	}
	for _, setting := range q.rendered {
		q.choices = append(q.choices, q.random.IntN(len(setting.values)+1)-1)
	}
	if q.random.IntN(2) == 0 {
		q.tell("kubectl has created it first")
		q.must(env.Client.Create(q.Context(), q.manifest(), client.FieldOwner("kubectl-client-side-apply"), client.FieldValidation("Ignore")))
	}
	q.tell("install %s", q.describeChoices())
	q.Cleanup(func() { q.must(client.IgnoreNotFound(env.Client.Delete(context.Background(), q.app("app")))) })
	q.release("app", q.spec())
	q.check()
	for range stepsOfASequence {
		steps[q.random.IntN(len(steps))]()
		q.check()
	}
	if q.isVelaCore {
		return // its deletion of a Job would wait for a garbage collector
	}
	q.remove("app")
	// Without a garbage collector, a Job that orphans its pods would never go.
	q.must(client.IgnoreNotFound(env.Client.Delete(q.Context(), q.manifest(), client.PropagationPolicy(metav1.DeletePropagationBackground))))
	env.WaitGone(q, q.app("app"))
}

func (q *sequence) tell(format string, args ...any) {
	q.story = append(q.story, fmt.Sprintf(format, args...))
}

// describeChoices lists the settings whose values differ from when it was last called.
func (q *sequence) describeChoices() (changes []string) {
	for i, choice := range q.choices {
		value := "absent"
		if choice >= 0 {
			value = q.rendered[i].values[choice]
		}
		if q.described == nil && choice >= 0 || q.described != nil && q.described[i] != choice {
			changes = append(changes, fmt.Sprintf("%s %s: %s;", strings.TrimPrefix(q.rendered[i].path, podPath), q.rendered[i].element, value))
		}
	}
	q.described = slices.Clone(q.choices)
	return changes
}

func (q *sequence) group() string { return q.namespace + ".test.dev" }

func (q *sequence) manifest() *unstructured.Unstructured {
	object := testenv.Objects(q, "---\n"+strings.NewReplacer("GROUP", q.group(), "VERSION", fmt.Sprint("v", q.version)).Replace(q.base))[0]
	object.SetNamespace(q.namespace)
	for i, choice := range q.choices {
		if choice >= 0 {
			q.rendered[i].set(q, object, choice)
		}
	}
	return object
}

func (q *sequence) manifestText() string {
	text, err := q.manifest().MarshalJSON()
	q.must(err)
	return strings.TrimSpace(string(text))
}

func (q *sequence) spec() v1beta1.ApplicationSpec {
	return v1beta1.ApplicationSpec{
		Components: []v1beta1.Component{{Name: "it", Type: "k8s-objects", Properties: &runtime.RawExtension{Raw: []byte(`{"objects":[` + q.manifestText() + `]}`)}}},
		Policies: []v1beta1.ApplicationPolicy{
			{Name: "adopt", Type: "take-over", Properties: &runtime.RawExtension{Raw: []byte(`{"rules":[{"selector":{"componentNames":["it"]}}]}`)}},
		},
	}
}

func (q *sequence) live() *unstructured.Unstructured {
	object := q.manifest()
	q.must(env.Client.Get(q.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

// check waits until the contract holds.
func (q *sequence) check() {
	q.Helper()
	q.eventually("the contract to hold", func() error {
		fresh := q.manifest()
		fresh.SetNamespace(q.elsewhere)
		for _, addition := range q.added {
			addition.set(q, fresh, 0)
		}
		if err := env.Client.Create(q.Context(), fresh, client.DryRunAll, client.FieldValidation("Ignore")); err != nil {
			return err
		}
		live := q.manifest()
		if err := env.Client.Get(q.Context(), client.ObjectKeyFromObject(live), live); err != nil {
			return err
		}
		if diff := gocmp.Diff(essence(fresh), essence(live)); diff != "" {
			app := q.app("app")
			q.must(env.Client.Get(q.Context(), client.ObjectKeyFromObject(app), app))
			managers, _ := json.Marshal(live.GetManagedFields())
			return fmt.Errorf("-fresh +live:\n%s\nconditions: %+v\nmanagers: %s", diff, app.Status.Conditions, managers)
		}
		return nil
	})
	q.waitStatus("app", "Ready", isReady)
	if q.kind == "Job" {
		q.finishJob()
	}
}

// incidental matches the fields that the server allocates, and those that say who delivers an object.
var incidental = regexp.MustCompile(`^(status|uid|resourceVersion|generation|creationTimestamp|managedFields|namespace|clusterIPs?|nodePort|.*controller-uid|.*oam\.dev/.*|mizzen\.dev/.*)$`)

// essence leaves out what is incidental or empty, and sorts the lists that are keyed by name.
func essence(object *unstructured.Unstructured) any { return essenceOf(object.Object, "") }

func essenceOf(value any, name string) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, child := range value {
			if child := essenceOf(child, name); child != nil && !incidental.MatchString(name) {
				kept[name] = child
			}
		}
		// The server fills these in only if a StatefulSet's strategy has no type, and they mean the same as none.
		areDefaults := name == "rollingUpdate" && kept["partition"] == int64(0) && kept["maxUnavailable"] == int64(1)
		if areDefaults || len(kept) == 0 && (name == "labels" || name == "annotations") {
			return nil
		}
		return kept
	case []any:
		var kept []any
		for _, child := range value {
			kept = append(kept, essenceOf(child, ""))
		}
		if name == "parts" && len(kept) == 0 {
			return nil
		}
		if slices.Contains([]string{"env", "volumes", "ports", "parts"}, name) {
			slices.SortFunc(kept, func(a, b any) int {
				return strings.Compare(fmt.Sprint(a.(map[string]any)["name"]), fmt.Sprint(b.(map[string]any)["name"]))
			})
		}
		return kept
	default:
		return value
	}
}

func (q *sequence) finishJob() {
	job := &batchv1.Job{ObjectMeta: q.meta("it")}
	env.UpdateStatus(q, job, func() {
		if now := metav1.Now(); job.Status.CompletionTime == nil {
			job.Status.StartTime, job.Status.CompletionTime = &now, &now
			job.Status.Conditions = []batchv1.JobCondition{
				{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
		}
	})
}

func (q *sequence) chooseAnew() {
	for before := slices.Clone(q.choices); slices.Equal(before, q.choices); {
		for range 1 + q.random.IntN(4) {
			i := q.random.IntN(len(q.choices))
			q.choices[i] = q.random.IntN(len(q.rendered[i].values)+1) - 1
		}
	}
}

func (q *sequence) releaseAnother() {
	q.chooseAnew()
	q.releaseAsForeseen(func() {})
}

// releaseAsForeseen releases the present choices, and checks that mizzen diff has told which lines change. resume comes after the edit.
func (q *sequence) releaseAsForeseen(resume func()) {
	q.tell("release %s", q.describeChoices())
	if q.isVelaCore {
		q.submit("app", q.spec())
		resume()
		return
	}
	before, forecast := q.live(), q.diff()
	for q.live().GetResourceVersion() != before.GetResourceVersion() { // a repair was still under way
		before, forecast = q.live(), q.diff()
	}
	q.submit("app", q.spec())
	resume()
	q.waitStatus("app", "Ready", isReady)
	if q.live().GetUID() != before.GetUID() { // a Job has been replaced
		q.added = nil
		if !strings.Contains(forecast, ": recreate ") {
			q.Fatalf("mizzen diff has not foreseen that it is replaced:\n%s", forecast)
		}
		return
	}
	q.check()
	foreseen, done := map[string]int{}, map[string]int{}
	for line := range strings.Lines(forecast) {
		if sign := map[byte]int{'+': 1, '-': -1}[line[0]]; sign != 0 && !strings.HasPrefix(line, "+++") && !strings.HasPrefix(line, "---") {
			countLine(foreseen, line[1:], sign)
		}
	}
	for sign, object := range map[int]*unstructured.Unstructured{-1: before, 1: q.live()} {
		object.SetManagedFields(nil)
		delete(object.Object, "status")
		text, err := yaml.Marshal(object.Object)
		q.must(err)
		for line := range strings.Lines(string(text)) {
			countLine(done, line, sign)
		}
	}
	if diff := gocmp.Diff(done, foreseen); diff != "" {
		q.Fatalf("mizzen diff has not foreseen the change (-done +foreseen):\n%s\n%s", diff, forecast)
	}
}

// countLine counts the lines of YAML that have a value, whatever their place.
func countLine(counts map[string]int, line string, sign int) {
	line = strings.Trim(line, "- \n")
	if name, _, _ := strings.Cut(line, ":"); incidental.MatchString(name) || strings.HasSuffix(line, ":") || strings.Contains(line, "oam.dev/") {
		return
	}
	if line == "partition: 0" || line == "maxUnavailable: 1" { // as in essenceOf
		return
	}
	counts[line] += sign
	if counts[line] == 0 {
		delete(counts, line)
	}
}

func (q *sequence) diff() string {
	app := q.app("app")
	app.Spec = q.spec()
	app.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Application"))
	text, err := yaml.Marshal(app)
	q.must(err)
	path := filepath.Join(q.TempDir(), "app.yaml")
	q.must(os.WriteFile(path, text, 0o600))
	var stdout, stderr bytes.Buffer
	root := cli.NewCommand()
	root.SetArgs([]string{"diff", "-f", path, "--kubeconfig=" + testenv.Kubeconfig(q, env.Config)})
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	if code := cli.Execute(q.Context(), root); code > 1 {
		q.Fatalf("mizzen diff exits with %d: %s", code, &stderr)
	}
	return stdout.String()
}

// editByHand gives a rendered setting another value.
func (q *sequence) editByHand() {
	i := q.random.IntN(len(q.choices))
	if setting := q.rendered[i]; q.choices[i] >= 0 && !setting.immutable {
		q.write(setting, (q.choices[i]+1+q.random.IntN(len(setting.values)-1))%len(setting.values))
	}
}

// add writes what no release ever renders.
func (q *sequence) add() {
	addition := q.additions[q.random.IntN(len(q.additions))]
	q.added = append(q.added, addition)
	q.write(addition, 0)
}

// write sets one value in one of the ways in which people and tools do.
func (q *sequence) write(setting setting, choice int) {
	value, isPlain := strings.CutPrefix(setting.values[choice], "{value: ")
	switch way := q.random.IntN(3); {
	case way == 0 && isPlain:
		variable := setting.element + "=" + strings.TrimSuffix(value, "}")
		q.tell("kubectl set env %s", variable)
		output, err := exec.CommandContext(q.Context(), filepath.Join(env.Assets, "kubectl"), "--kubeconfig="+testenv.Kubeconfig(q, env.Config),
			"--cache-dir="+q.TempDir(), "set", "env", "-n", q.namespace, "--containers=main", q.kind+"/it", variable).CombinedOutput()
		if err != nil {
			q.Fatalf("kubectl: %v: %s", err, output)
		}
		return
	case way == 1:
		theirs := q.manifest()
		setting.set(q, theirs, choice)
		if q.applyAsAnother(theirs) == nil {
			q.tell("another manager applies the manifest with %s %s: %s", setting.path, setting.element, setting.values[choice])
			return
		} // otherwise the merge has two members of a union
	}
	q.tell("update %s %s: %s", setting.path, setting.element, setting.values[choice])
	object := q.manifest()
	env.Update(q, object, func() { setting.set(q, object, choice) })
}

func (q *sequence) applyAsAnother(object *unstructured.Unstructured) error {
	return env.Client.Apply(q.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(fmt.Sprint("other-", len(q.story))), client.ForceOwnership)
}

func (q *sequence) applyTheSame() {
	if q.applyAsAnother(q.manifest()) == nil { // it is refused while the manifest has a field that the CRD lacks
		q.tell("another manager applies the manifest")
	}
}

// whilePaused keeps the controller away, and returns what lets it go on.
func (q *sequence) whilePaused(do func()) (resume func()) {
	app := q.app("app")
	env.Update(q, app, func() { app.Labels[oam.LabelPause] = "true" })
	q.waitUntilSeen()
	do()
	return func() { env.Update(q, app, func() { delete(app.Labels, oam.LabelPause) }) }
}

// waitUntilSeen returns once the manager has had every earlier change of an Application. Its watch delivers them in order.
func (q *sequence) waitUntilSeen() {
	q.submit("canary", v1beta1.ApplicationSpec{Components: []v1beta1.Component{{Name: "none", Type: fmt.Sprint("absent-", len(q.story))}}})
	q.waitStatus("canary", "seen", func(v1beta1.ApplicationStatus) bool { return true })
	q.remove("canary")
	env.WaitGone(q, q.app("canary"))
}

// editAndRelease has a release meet an edit that repair has not undone.
func (q *sequence) editAndRelease() {
	q.tell("pause")
	resume := q.whilePaused(func() {
		q.editByHand()
		q.editByHand()
	})
	q.chooseAnew()
	q.releaseAsForeseen(resume)
}

// restore loses the managed fields, as a restore from a backup does.
func (q *sequence) restore() {
	q.tell("lose the managed fields")
	q.must(env.Client.Patch(q.Context(), q.manifest(), client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"managedFields": [{}]}}`))))
}

func (q *sequence) installCRD() {
	q.version, q.crd = 1, &apiextensionsv1.CustomResourceDefinition{}
	q.must(env.Scheme.Convert(testenv.Objects(q, widgetCRD(q.group()))[0], q.crd, nil))
	q.must(env.Client.Create(q.Context(), q.crd))
	q.Cleanup(func() { q.must(env.Client.Delete(context.Background(), q.crd)) })
	q.waitServed()
}

func (q *sequence) waitServed() {
	testenv.Eventually(q, "the kind to be served", func() error {
		probe := q.manifest()
		probe.SetNamespace(q.elsewhere)
		return env.Client.Create(q.Context(), probe, client.DryRunAll, client.FieldValidation("Ignore"))
	})
}

// upgradeCRD gives the kind a field, or a new version in place of the old one.
func (q *sequence) upgradeCRD() {
	if q.random.IntN(2) == 0 {
		q.tell("the CRD gains spec.late")
		env.Update(q, q.crd, func() {
			q.crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["late"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
		})
		testenv.Eventually(q, "the field to be known", func() error {
			probe := q.manifest()
			probe.SetNamespace(q.elsewhere)
			field("spec.late", "one").set(q, probe, 0)
			return env.Client.Create(q.Context(), probe, client.DryRunAll, client.FieldValidation("Strict"))
		})
		return
	}
	q.version++
	name := fmt.Sprint("v", q.version)
	q.tell("the CRD has only %s", name)
	env.Update(q, q.crd, func() {
		next := q.crd.Spec.Versions[0]
		next.Name, q.crd.Spec.Versions[0].Storage = name, false
		q.crd.Spec.Versions = append(q.crd.Spec.Versions, next)
	})
	q.waitServed()
	q.must(env.Client.Patch(q.Context(), q.manifest(), client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"mizzen.dev/stored-as": "`+name+`"}}}`))))
	env.UpdateStatus(q, q.crd, func() { q.crd.Status.StoredVersions = []string{name} })
	env.Update(q, q.crd, func() { q.crd.Spec.Versions = q.crd.Spec.Versions[1:] })
	q.releaseAnother()
}
