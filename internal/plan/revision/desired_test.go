package revision_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// globals is a Catalog of global policies, by name, and of nothing else.
type globals map[string]string

func (g globals) References(_ context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error) {
	return revision.Take(app, v1beta1.Definitions{}), nil
}

func (g globals) Snapshot(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error) {
	return g.References(ctx, app)
}

func (g globals) ScopedPolicies(_ context.Context, app *v1beta1.Application, which revision.Globals) ([]render.ScopedPolicy, error) {
	definitions := map[string]*v1beta1.PolicyDefinition{}
	for name, template := range g {
		definitions[name] = &v1beta1.PolicyDefinition{Spec: v1beta1.PolicyDefinitionSpec{
			Global: true, Scope: render.ScopeApplication, Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}},
		}}
	}
	return render.ScopedPolicies(definitions, &app.Spec, which != revision.NoGlobals)
}

// These templates give a word, which follows the label "input" too.
const input = `\(*context.appLabels.input | "")`

func labelling(word string) string { return `output: labels: word: "` + word + input + `"` + "\n" }
func telling(word string) string   { return `output: ctx: word: "` + word + input + `"` + "\n" }
func rewriting(word string) string {
	return `output: components: [{name: "` + word + input + `", type: "web"}]` + "\n"
}

var renderer = render.New(cueeval.NewInProcess(), render.Options{})

// reconcile does with an Application's revision and labels what the controller does.
func reconcile(t *testing.T, rules revision.PolicyRules, catalog globals, app *v1beta1.Application, latest *revision.Revision) (*revision.Revision, revision.Desired) {
	t.Helper()
	rules.Scoped, rules.Global = true, true
	r := revision.Resolver{
		Catalog: catalog, Policies: rules,
		Rewrite: func(ctx context.Context, policies []render.ScopedPolicy) (*render.Rewrite, error) {
			return renderer.Rewrite(ctx, render.Input{Application: app}, policies)
		},
		ReportedContext: func(context.Context) (map[string]json.RawMessage, error) {
			if latest.Object.Labels["reported"] == "" {
				return map[string]json.RawMessage{}, nil
			}
			return map[string]json.RawMessage{"word": json.RawMessage(`"old"`)}, nil
		},
	}
	stays := r.Stays(t.Context(), app, latest)
	d, err := r.Desired(t.Context(), app, latest)
	if err != nil {
		t.Fatal(err)
	}
	if stays && !d.UpToDate {
		t.Error("Stays and Desired disagree")
	}
	app.Labels = d.App.Labels
	if d.UpToDate {
		return latest, d
	}
	snapshot, err := r.Snapshot(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	if latest != nil && latest.Equals(snapshot) {
		return latest, d
	}
	return &revision.Revision{Snapshot: snapshot}, d
}

func TestWhatScopedPoliciesChangeBetweenRevisions(t *testing.T) {
	const (
		autoRevision, updates, data = oam.AnnotationAutoRevision, oam.AnnotationApplyPolicyUpdates, oam.AnnotationApplyDataChanges
		autoUpdate                  = oam.AnnotationAutoUpdate
	)
	type annotations = map[string]string
	chart := revision.PolicyRules{ApplyPolicyUpdates: new(false), ApplyDataChanges: new(false)}
	for name, tc := range map[string]struct {
		rules       revision.PolicyRules
		annotations annotations
		// before and after are the templates of the policy p. An empty one does not exist.
		before, after string
		// relabel changes what templates see. byVelaCore takes from the revision what only Mizzen records. edit changes the spec.
		relabel, byVelaCore, edit bool
		// want has "new" if there is a new revision, each word that is in force, and "pending" if something waits.
		want string
	}{
		"no flags: an edited definition waits":       {before: rewriting("old"), after: rewriting("v2"), want: "old pending"},
		"no flags: auto-revision follows it":         {annotations: annotations{autoRevision: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "new v2"},
		"no flags: so does autoUpdate":               {annotations: annotations{autoUpdate: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "new v2"},
		"no flags: its labels need no revision":      {annotations: annotations{autoRevision: "true"}, before: labelling("old"), after: labelling("v2"), want: "v2"},
		"no flags: labels are written at once":       {before: labelling("old"), after: labelling("old"), relabel: true, want: "old2"},
		"no flags: the context waits":                {before: telling("old"), after: telling("old"), relabel: true, want: "old pending"},
		"no flags: auto-revision follows it too":     {annotations: annotations{autoRevision: "true"}, before: telling("old"), after: telling("old"), relabel: true, want: "new old2"},
		"no flags: and a policy that goes":           {annotations: annotations{autoRevision: "true"}, before: rewriting("old"), want: "new"},
		"the flag turns auto-revision on":            {rules: revision.PolicyRules{AutoRevision: true}, before: rewriting("old"), after: rewriting("old"), relabel: true, want: "new old2"},
		"a list that omits the policy turns it off":  {rules: revision.PolicyRules{AutoRevision: true}, annotations: annotations{autoRevision: "q"}, before: rewriting("old"), after: rewriting("old"), relabel: true, want: "old"},
		"an invalid annotation is ignored":           {rules: revision.PolicyRules{AutoRevision: true}, annotations: annotations{autoRevision: "p@v1"}, before: rewriting("old"), after: rewriting("old"), relabel: true, want: "new old2"},
		"auto-revision alone takes no update":        {rules: chart, annotations: annotations{autoRevision: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "old pending"},
		"but follows the pinned version":             {rules: chart, annotations: annotations{autoRevision: " q, p"}, before: rewriting("old"), after: rewriting("v2"), relabel: true, want: "new old2 pending"},
		"and not its context":                        {rules: chart, annotations: annotations{autoRevision: "true"}, before: telling("old"), after: telling("old"), relabel: true, want: "old pending"},
		"autoUpdate takes no update either":          {rules: chart, annotations: annotations{autoUpdate: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "old pending"},
		"an update makes a revision":                 {rules: chart, annotations: annotations{updates: "TRUE"}, before: labelling("old"), after: labelling("v2"), want: "new v2"},
		"the new version's config decides":           {rules: chart, before: labelling("old"), after: labelling("v2") + "config: applyPolicyUpdates: true", want: "new v2"},
		"also against the flag":                      {rules: revision.PolicyRules{ApplyPolicyUpdates: new(true)}, before: labelling("old"), after: labelling("v2") + "config: applyPolicyUpdates: false", want: "old pending"},
		"the annotation goes before it":              {rules: chart, annotations: annotations{updates: "false"}, before: labelling("old"), after: labelling("v2") + "config: applyPolicyUpdates: true", want: "old pending"},
		"a config that is no boolean is ignored":     {rules: chart, before: labelling("old"), after: labelling("v2") + `config: applyPolicyUpdates: "yes"`, want: "old pending"},
		"an update that fails waits":                 {rules: chart, annotations: annotations{updates: "true"}, before: labelling("old"), after: "output: nothing: 1", want: "old pending"},
		"so does one that rewrites the spec":         {rules: chart, annotations: annotations{updates: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "old pending"},
		"unless auto-revision is on too":             {rules: chart, annotations: annotations{updates: "true", autoRevision: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "new v2"},
		"a publishVersion holds all":                 {rules: chart, annotations: annotations{updates: "true", oam.AnnotationPublishVersion: "a"}, before: labelling("old"), after: labelling("v2"), want: "old"},
		"a new policy waits":                         {rules: chart, after: labelling("v2"), want: "pending"},
		"or attaches itself":                         {rules: chart, after: labelling("v2") + "config: applyPolicyUpdates: true", want: "new v2"},
		"a deleted one goes on":                      {rules: chart, before: telling("old"), want: "old pending"},
		"unless its pinned version says otherwise":   {rules: chart, before: telling("old") + "config: applyPolicyUpdates: true", want: "new"},
		"labels wait":                                {rules: chart, before: labelling("old"), after: labelling("old"), relabel: true, want: "old pending"},
		"unless data changes are on":                 {rules: chart, annotations: annotations{data: "p"}, before: labelling("old"), after: labelling("old"), relabel: true, want: "old2"},
		"an edit takes everything":                   {rules: chart, before: rewriting("old") + labelling("old"), after: rewriting("v2") + labelling("v2"), edit: true, want: "new v2 v2"},
		"a swap rolls out no held update":            {rules: chart, byVelaCore: true, before: rewriting("old"), after: rewriting("v2"), relabel: true, want: "old pending"},
		"not under autoUpdate":                       {rules: chart, byVelaCore: true, annotations: annotations{autoUpdate: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "old pending"},
		"not with every setting on":                  {rules: chart, byVelaCore: true, annotations: annotations{updates: "true", autoRevision: "true"}, before: rewriting("old"), after: rewriting("v2"), want: "old pending"},
		"nor held data":                              {rules: chart, byVelaCore: true, before: telling("old") + labelling("old"), after: telling("old") + labelling("old"), relabel: true, want: "old old pending"},
		"an edit after the swap is rolled out":       {rules: chart, byVelaCore: true, before: rewriting("old"), after: rewriting("v2"), edit: true, want: "new v2"},
		"a global policy that fails is left out":     {annotations: annotations{autoRevision: "true"}, before: rewriting("old"), after: "output: nothing: 1", want: "new"},
		"unless it is mandatory":                     {rules: revision.PolicyRules{MandatoryGlobals: true}, annotations: annotations{autoRevision: "true"}, before: rewriting("old"), after: "output: nothing: 1", want: "old"},
		"and then no Application can opt out either": {rules: revision.PolicyRules{MandatoryGlobals: true}, annotations: annotations{oam.AnnotationSkipGlobalPolicies: "true"}, before: labelling("old"), after: labelling("old"), want: "old"},
	} {
		t.Run(name, func(t *testing.T) {
			catalogOf := func(template string) globals {
				if template == "" {
					return nil
				}
				return globals{"p": template}
			}
			app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Name: "app", Generation: 1, Annotations: tc.annotations}}
			app.Status.ObservedGeneration, app.Status.Phase = 1, v1beta1.PhaseRunning
			first, _ := reconcile(t, tc.rules, catalogOf(tc.before), app, nil)
			if tc.byVelaCore {
				first.Object = &v1beta1.ApplicationRevision{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"reported": string(first.Custom())}}}
				first.Snapshot.Application.Annotations = tc.annotations
			}
			if tc.relabel {
				app.Labels = labels.Merge(app.Labels, labels.Set{"input": "2"})
			}
			if tc.edit {
				app.Generation, app.Spec.Workflow = 2, &v1beta1.ApplicationWorkflow{}
			}
			second, _ := reconcile(t, tc.rules, catalogOf(tc.after), app, first)
			third, d := reconcile(t, tc.rules, catalogOf(tc.after), app, second)
			if third != second {
				t.Error("the revision does not settle")
			}
			words := []string{map[bool]string{true: "new"}[second != first], app.Labels["word"], gjson.GetBytes(third.Custom(), "word").Str}
			for _, component := range third.Snapshot.Application.Spec.Components {
				words = append(words, component.Name)
			}
			words = append(words, map[bool]string{true: "pending"}[len(d.Pending) > 0])
			if got := strings.Join(strings.Fields(strings.Join(words, " ")), " "); got != tc.want {
				t.Errorf("got %q, want %q (%v)", got, tc.want, d.Pending)
			}
		})
	}
}

func TestRestrictionsAreNoPartOfARevision(t *testing.T) {
	snapshotOf := func(spec string) (snapshot *v1beta1.Snapshot) {
		text := fmt.Sprintf("{componentDefinitions: %[1]s, traitDefinitions: %[1]s, policyDefinitions: %[1]s, workflowStepDefinitions: %[1]s}", "{a: {spec: "+spec+"}}")
		if err := yaml.Unmarshal([]byte(text), &snapshot); err != nil {
			t.Fatal(err)
		}
		return snapshot
	}
	plain := snapshotOf("{}")
	for spec, same := range map[string]bool{"{restrictions: {namespaces: [a], requireGrant: true}}": true, "{crate: a}": false, "{later: 1}": false} {
		other := snapshotOf(spec)
		for _, hash := range []func(*v1beta1.Snapshot) (string, error){revision.Hash, revision.StoredHash} {
			a, errA := hash(plain)
			b, errB := hash(other)
			if errors.Join(errA, errB) != nil || (a == b) != same || revision.SameContent(plain, other) != same {
				t.Errorf("with %s the hashes are %s and %s, and SameContent is %t", spec, a, b, revision.SameContent(plain, other))
			}
		}
	}
}
