package delivery_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// diff runs mizzen diff to its end, and checks that it has sent nothing but reads and dry runs.
func (s *scene) diff(code int, path string, flags ...string) *invocation {
	s.Helper()
	proxy := testenv.NewProxy(s, env.Config)
	i := s.mizzenAs(proxy.Config, append([]string{"diff", "-f", path}, flags...)...).exits(code)
	s.requireNone("write", proxy.Requests().Filter(func(r testenv.Request) bool { return r.IsWrite() && !r.DryRun }))
	return i
}

var diffHeading = regexp.MustCompile(`(?m)^# Application \S+: (\w+ \w+) (?:\S+/)?(\S+) \(`)

// headings returns those of a diff, each as "create ConfigMap note".
func (i *invocation) headings() (changes []string) {
	for _, match := range diffHeading.FindAllStringSubmatch(i.stdout.String(), -1) {
		changes = append(changes, match[1]+" "+match[2])
	}
	return changes
}

// foresees checks the diff's headings.
func (i *invocation) foresees(changes ...string) *invocation {
	i.s.Helper()
	if got := i.headings(); !slices.Equal(changes, got) {
		i.s.Fatalf("the changes are %q, want %q:\n%s", got, changes, i)
	}
	return i
}

// changesOnly checks all the lines that the diff adds and removes, without their indent.
func (i *invocation) changesOnly(lines ...string) *invocation {
	i.s.Helper()
	var got []string
	for _, match := range regexp.MustCompile(`(?m)^([-+])(?: +|(\w))(.*)$`).FindAllStringSubmatch(i.stdout.String(), -1) {
		got = append(got, strings.Join(match[1:], ""))
	}
	if !slices.Equal(lines, got) {
		i.s.Fatalf("the changed lines are %q, want %q:\n%s", got, lines, i)
	}
	return i
}

// rollOut gives the Application the spec of a file, so that a test can see a forecast come true.
func (s *scene) rollOut(app, file *v1beta1.Application) {
	s.Helper()
	env.Update(s, app, func() { app.Spec = *file.Spec.DeepCopy() })
	s.waitRunning(app)
}

func TestCLIDiff(t *testing.T) {
	s := newScene(t)
	s.run("create, change and delete", func(s *scene) {
		first := s.app("app", web("web", "web:1"), note("same", "text"), note("dropped", "text"))
		file := s.manifestFile(first)
		s.diff(1, file).foresees("create Deployment web", "create Service web", "create ConfigMap same", "create ConfigMap dropped").
			prints(`^\+ +imagePullPolicy: IfNotPresent$`).complains(`^4 to create$`).omits(`\x1b`)
		app := s.deliverApp(first)
		s.diff(0, file).omits(".")

		s.diff(1, s.manifestFile(s.app("app", web("web", "web:2"), note("same", "text"), note("dropped", "text")))).
			foresees("update Deployment web").changesOnly("-- image: web:1", "+- image: web:2")

		next := s.app("app", web("web", "web:1"), note("same", "text"), note("added", "text"))
		s.diff(1, s.manifestFile(next)).foresees("create ConfigMap added", "delete ConfigMap dropped").prints(`^-  name: dropped$`)
		s.rollOut(app, next)
		s.equal("objects", []string{"ConfigMap/added", "ConfigMap/same", "Deployment/web", "Service/web"}, s.owned(app))

		// A new revision that changes no object is no difference.
		s.diff(0, s.manifestFile(s.app("app", note("added", "text"), note("same", "text"), web("web", "web:1")))).omits(".")
	})
	s.run("the values of Secrets are masked", func(s *scene) {
		values := []string{"first-value", "second-value", "third-value", "fourth-value"}
		for _, value := range slices.Clone(values) {
			values = append(values, strings.TrimRight(base64.StdEncoding.EncodeToString([]byte(value)), "="))
		}
		first := s.app("app", objects("key", secret("key", `stringData: {same: first-value, changed: second-value, dropped: third-value}`)))
		s.diff(1, s.manifestFile(first)).omits(values...).prints(`^\+  same: '\*\*\*'$`)
		s.deliverApp(first)
		s.diff(1, s.manifestFile(s.app("app", objects("key", secret("key", `stringData: {same: first-value, changed: fourth-value, added: third-value}`))))).
			omits(values...).changesOnly(`-changed: '*** (before)'`, `-dropped: '***'`, `+added: '***'`, `+changed: '*** (after)'`)
		s.diff(1, s.manifestFile(s.app("app", note("note", "")))).omits(values...).foresees("create ConfigMap note", "delete Secret key")
		s.diff(2, s.manifestFile(s.app("app", objects("key", secret("key", `data: {same: [fourth-value]}`))))).omits(values...).complains("the dry run of Secret")
	})
	s.run("publishVersion", func(s *scene) {
		published := func(version, text string) *v1beta1.Application {
			app := s.app("app", note("note", text))
			app.Annotations[oam.AnnotationPublishVersion] = version
			return app
		}
		s.deliverApp(published("a", "one"))
		s.diff(0, s.manifestFile(published("a", "two"))).foresees().complains(`publishVersion is still "a"`)
		s.diff(0, s.manifestFile(published("b", "one"))).omits(".")
		s.diff(1, s.manifestFile(published("b", "two"))).changesOnly("-text: one", "+text: two")
	})
	s.run("what would stop the controller is an error", func(s *scene) {
		s.create(s.configMap("theirs"))
		s.deliver("app", note("kept", ""))
		s.diff(2, s.manifestFile(s.app("app", note("theirs", "")))).foresees().complains(`component "theirs": ConfigMap \S+ exists but not managed`)
		s.diff(2, s.manifestFile(s.app("app", note("Not_A_Name", "")))).foresees().complains(`is invalid`)
		s.diff(2, s.manifestFile(s.app("app", web("web", "web:1", trait("scaler", `{replicas: many}`))))).complains(`replicas: expected int, got "many"`)
		s.diff(2, s.manifestFile(s.app("app", objects("lost", configMapIn("nowhere", "lost"))))).complains(`namespaces "nowhere" not found`)
		s.diff(2, s.textFile("app.yaml", "a: [")).complains(`app.yaml:\d+: error`)
		s.mizzen("diff", "--nonsense").exits(2)
	})
	s.run("a namespace or a kind that comes with the Application", func(s *scene) {
		group := s.namespace + ".example.com"
		app := s.app("app", objects("all", `{apiVersion: v1, kind: Namespace, metadata: {name: `+s.namespace+`-new}}`, configMapIn(s.namespace+"-new", "inside"),
			crd(group, ""), `{apiVersion: `+group+`/v1, kind: Widget, metadata: {name: widget}}`))
		s.diff(1, s.manifestFile(app)).complains("^4 to create$").prints(`inside .*no namespace \S+-new yet`, `widget .*no kind Widget yet`)
	})
	s.run("an autoscaler's count, and fields that vela-core wrote", func(s *scene) {
		scaled := func(image, data string) *v1beta1.Application {
			return s.app("app", web("web", image, trait("scaler", `{replicas: 2}`), trait("cpuscaler", `{max: 10}`)), objects("old", configMap("old", data)))
		}
		old := s.configMap("old")
		old.Labels, old.Data = ownerLabels(s.app("app")), map[string]string{"kept": "a", "dropped": "b"}
		s.create(old, client.FieldOwner("kubevela"))
		s.diff(1, s.manifestFile(scaled("web:1", `{kept: a}`))).prints(`^-  dropped: b$`)
		s.requireUntouched(old)

		s.deliverApp(scaled("web:1", `{kept: a}`))
		scale := &autoscalingv1.Scale{ObjectMeta: s.meta("web"), Spec: autoscalingv1.ScaleSpec{Replicas: 9}}
		s.must(env.Client.SubResource("scale").Update(s.Context(), s.deployment("web"), client.WithSubResourceBody(scale)))
		s.diff(1, s.manifestFile(scaled("web:2", `{kept: a}`))).changesOnly("-- image: web:1", "+- image: web:2")
	})
	s.run("a label that the file no longer has", func(s *scene) {
		app := s.app("app", note("note", "one"))
		app.Labels["dropped"], app.Labels["foreign"] = "a", "b"
		app.Annotations[corev1.LastAppliedConfigAnnotation] = `{"metadata":{"labels":{"dropped":"a"}}}`
		s.deliverApp(app)
		s.diff(1, s.manifestFile(s.app("app", note("note", "two")))).changesOnly("-text: one", "+text: two", "-dropped: a")
	})
}

func TestCLIDiffFollowsStepsAndPolicies(t *testing.T) {
	s := newScene(t)
	s.run("topology, override and replication", func(s *scene) {
		s.define("replica", `parameter: text: string
			output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "card-" + context.replicaKey, data: text: parameter.text}`)
		far := env.Namespace(s.T)
		placed := func(text, keys string) *v1beta1.Application {
			return withPolicies(withWorkflow(s.app("app", component("card", "replica", `{text: plain}`)),
				`{steps: [{name: go, type: deploy, properties: {policies: [topology, override, replication]}}]}`),
				policyOf("topology", `{namespace: `+far+`}`), policyOf("override", `{components: [{properties: {text: `+text+`}}]}`),
				policyOf("replication", `{keys: `+keys+`, selector: [card]}`))
		}
		app, next := s.deliverApp(placed("one", "[a, b]")), placed("two", "[a, c]")
		s.diff(1, s.manifestFile(placed("two", "[a, b]"))).changesOnly("-text: one", "+text: two", "-text: one", "+text: two")
		s.diff(1, s.manifestFile(next)).foresees("update ConfigMap card-a", "create ConfigMap card-c", "delete ConfigMap card-b").prints(`ConfigMap ` + far + `/card-c`)
		s.rollOut(app, next)
		s.equal("objects", []string{"ConfigMap/card-a", "ConfigMap/card-c"}, s.owned(app))
	})
	s.run("what only a step can tell is never listed as deleted", func(s *scene) {
		const tell = `{name: tell, type: print-message-in-status, properties: {message: done}}`
		stepped := func(text string, more ...string) *v1beta1.Application {
			app := s.app("app", note("note", text), note("fed", ""), note("dropped", ""))
			steps := append([]string{
				`{name: note, type: apply-component, properties: {component: note}, outputs: [{name: text, valueFrom: output.data.text}]}`,
				`{name: fed, type: apply-component, properties: {component: fed}, inputs: [{from: text, parameterKey: "objects[0].data.text"}]}`,
			}, more...)
			return withWorkflow(app, "{steps: ["+strings.Join(steps, ", ")+"]}")
		}
		extra := `{name: extra, type: apply-object, properties: {value: ` + configMapIn(s.namespace, "extra") + `}}`
		s.deliverApp(stepped("one", extra, `{name: dropped, type: apply-component, properties: {component: dropped}}`))

		shorter := stepped("two", extra)
		shorter.Spec.Components = shorter.Spec.Components[:2]
		s.diff(1, s.manifestFile(shorter)).foresees("update ConfigMap note").
			complains(`component "fed" takes inputs`, `what step "extra" \(apply-object\) applies`, `ConfigMap \S+/dropped is no longer rendered; it stays only if`)
		// A step that only tells cannot apply anything.
		s.diff(1, s.manifestFile(stepped("one", tell))).foresees("delete ConfigMap extra", "delete ConfigMap dropped").omits(`"tell"`)
	})
	s.run("a template that calls out", func(s *scene) {
		s.create(s.configMap("source"))
		s.define("reader", `import "vela/kube"
			source: kube.#Get & {$params: resource: {apiVersion: "v1", kind: "ConfigMap", metadata: {name: "source", namespace: context.namespace}}}
			output: {apiVersion: "v1", kind: "ConfigMap", data: text: source.$returns.metadata.name}`)
		s.deliver("app", component("copy", "reader", `{}`))
		s.diff(1, s.manifestFile(s.app("app", component("copy", "reader", `{}`), note("note", "")))).
			foresees("create ConfigMap note").complains(`component "copy" are not known.*kube.get`)
	})
	s.run("ref-objects", func(s *scene) {
		s.create(s.configMap("source"))
		s.setText("source", "copied")
		app := s.app("app", component("copy", "ref-objects", `{objects: [{resource: configmap, name: source}]}`))
		s.diff(1, s.manifestFile(withPolicies(app, policyOf("topology", `{namespace: `+env.Namespace(s.T)+`}`)))).foresees("create ConfigMap source").prints(`^\+  text: copied$`)
	})
	s.run("garbage-collect, shared-resource and read-only", func(s *scene) {
		rule := func(name string) string { return `{selector: {resourceNames: [` + name + `]}` }
		policies := []v1beta1.ApplicationPolicy{
			policyOf("garbage-collect", `{rules: [`+rule("lasting")+`, strategy: onAppDelete}, `+rule("orphan")+`, propagation: orphan}]}`),
			policyOf("shared-resource", `{rules: [`+rule("shared")+`}]}`), policyOf("read-only", `{rules: [`+rule("theirs")+`}]}`),
		}
		s.create(s.configMap("theirs"))
		s.deliverApp(withPolicies(s.app("owner", note("shared", "the owner's")), policies[1]))
		app := withPolicies(s.app("app", note("shared", "ours"), note("theirs", "ours"), note("lasting", ""), note("orphan", ""), note("plain", "")), policies...)
		s.diff(1, s.manifestFile(app)).foresees("update ConfigMap shared", "create ConfigMap lasting", "create ConfigMap orphan", "create ConfigMap plain").
			prints(`^\+ +app.oam.dev/shared-by: \S+/owner,\S+/app$`).omits("ours")
		s.deliverApp(app)

		next := s.app("app", note("new", ""))
		s.diff(1, s.manifestFile(next)).foresees("create ConfigMap new", "release ConfigMap shared", "release ConfigMap orphan", "delete ConfigMap plain").
			complains(`ConfigMap \S+/lasting is not rendered, and a garbage-collect policy keeps it`)
		s.diff(1, s.manifestFile(withPolicies(s.app("app", note("new", "")), policyOf("garbage-collect", `{keepLegacyResource: true}`)))).foresees("create ConfigMap new")
		s.rollOut(app, next)
		for name, stays := range map[string]bool{"shared": true, "theirs": true, "lasting": true, "orphan": true, "plain": false} {
			s.equal("whether "+name+" stays", stays, s.exists(s.configMap(name)))
		}
	})
	s.run("recreation and deletion protection", func(s *scene) {
		const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
		fixed := func(text string) v1beta1.Component {
			return objects("fixed", `{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, immutable: true, data: {text: `+text+`}}`)
		}
		s.deliverApp(withPolicies(s.app("app", fixed("one"), objects("data", claim)), policyOf("release", `{deletionProtection: true}`)))
		s.diff(2, s.manifestFile(s.app("app", fixed("two")))).complains("immutable")
		recreate := policyOf("resource-update", `{rules: [{selector: {resourceNames: [fixed]}, strategy: {recreateFields: [data.text]}}]}`)
		s.diff(1, s.manifestFile(withPolicies(s.app("app", fixed("two")), recreate))).
			foresees("recreate ConfigMap fixed", "delete PersistentVolumeClaim data").prints(`^\+  text: two$`, `held until that is confirmed, because deletionProtection covers it`)
	})
}

func TestCLIDiffOfADefinition(t *testing.T) {
	s := newScene(t, "--feature-gates=EnableApplicationScopedPolicies=true")
	definition := func(word string) string {
		return s.textFile("greeting.cue", "greeting: type: \"component\"\ntemplate: {\n"+greeting(word)+"}\n")
	}
	s.define("greeting", greeting("hello"))
	pinned := &v1beta1.DefinitionRevision{ObjectMeta: s.meta("greeting-v1"), Spec: v1beta1.DefinitionRevisionSpec{
		Revision: 1, RevisionHash: "a", DefinitionType: v1beta1.DefinitionComponent, ComponentDefinition: read(s, &v1beta1.ComponentDefinition{ObjectMeta: s.meta("greeting")}),
	}}
	s.create(pinned)
	following := s.app("following", component("following", "greeting", "{who: you}"))
	following.Annotations[oam.AnnotationAutoUpdate] = "true"
	s.deliverApp(following)
	s.deliver("pinned", component("pinned", "greeting@v1", "{who: you}"))
	s.deliver("plain", component("plain", "greeting", "{who: me}"))
	s.deliver("other", note("other", ""))

	s.diff(1, definition("welcome")).foresees("update ConfigMap following", "update ConfigMap plain").
		changesOnly("-text: hello you", "+text: welcome you", "-text: hello me", "+text: welcome me").
		complains(`/plain: this comes with its next revision`, `/pinned: it pins another version`).omits(`/other`, `/following: this comes`)
	s.diff(0, definition("hello")).foresees()
	s.diff(2, s.textFile("greeting.cue", "greeting: type: \"component\"\ntemplate: {parameter: who: int, "+`output: {apiVersion: "v1", kind: "ConfigMap", data: n: "\(parameter.who)"}}`)).
		complains(`/following: .*who: expected int`, `/plain: .*who: expected int`)

	// The namespace's own definition hides one of the system's.
	system := &v1beta1.ComponentDefinition{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: "greeting"}}
	system.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: greeting("welcome")}}
	s.diff(0, s.manifestFile(system)).foresees()

	// With -d it serves only the Applications of the files.
	s.diff(1, s.manifestFile(s.app("new", component("new", "greeting", "{who: all}"))), "-d", definition("welcome")).
		foresees("create ConfigMap new").prints(`text: welcome all`)

	s.run("a policy that rewrites the Application", func(s *scene) {
		s.create(&v1beta1.PolicyDefinition{ObjectMeta: s.meta("add-note"), Spec: v1beta1.PolicyDefinitionSpec{Scope: "Application", Schematic: &v1beta1.Schematic{
			CUE: &v1beta1.CUESchematic{Template: `import "list"
				output: components: list.Concat([context.appComponents, [{name: "added", type: "k8s-objects", properties: objects: [{apiVersion: "v1", kind: "ConfigMap"}]}]])`},
		}}})
		rewritten := func(version, text string) *v1beta1.Application {
			app := withPolicies(s.app("app", note("note", text)), policyOf("add-note", `{}`))
			app.Annotations[oam.AnnotationPublishVersion] = version
			return app
		}
		s.diff(1, s.manifestFile(rewritten("a", "one"))).foresees("create ConfigMap note", "create ConfigMap added")
		app := s.deliverApp(rewritten("a", "one"))
		s.mizzen("status", "app", "--wait").exits(0)
		s.diff(0, s.manifestFile(rewritten("a", "one"))).omits(".")
		s.diff(1, s.manifestFile(rewritten("b", "two"))).changesOnly("-text: one", "+text: two")
		s.publishEdit(app, "b", note("note", "two"))
		s.waitRunning(app)
		s.mizzen("rollback", "app").exits(1).complains("only as policies rewrote it")
	})
}

func TestCLIDiffForeseesRandomEdits(t *testing.T) {
	s, random := newScene(t), rand.New(rand.NewPCG(1, 0))
	app := s.deliver("app", note("always", ""))
	for range 8 {
		next := s.app("app", note("always", ""))
		for _, name := range []string{"a", "b", "c", "d"} {
			switch value := fmt.Sprint(random.IntN(2)); random.IntN(3) {
			case 0:
				next.Spec.Components = append(next.Spec.Components, note(name, value))
			case 1:
				next.Spec.Components = append(next.Spec.Components, web(name, "web:"+value))
			}
		}
		before := s.contents(app)
		forecast := s.mizzen("diff", "-f", s.manifestFile(next)).exits(1)
		s.rollOut(app, next)
		after, done := s.contents(app), sets.New[string]()
		for object, content := range after {
			if earlier, existed := before[object]; !existed {
				done.Insert("create " + object)
			} else if earlier != content {
				done.Insert("update " + object)
			}
		}
		for object := range sets.KeySet(before).Difference(sets.KeySet(after)) {
			done.Insert("delete " + object)
		}
		s.equal("the forecast", sets.List(done), slices.Sorted(slices.Values(forecast.headings())))
	}
}

// contents returns the spec or the data of each of an Application's objects, by its kind and name.
func (s *scene) contents(app *v1beta1.Application) map[string]string {
	contents := map[string]string{}
	kinds := []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("Deployment"), {Version: "v1", Kind: "Service"}, {Version: "v1", Kind: "ConfigMap"}}
	for _, object := range s.list(kinds, ownerLabels(app)) {
		contents[object.GetKind()+" "+object.GetName()] = s.json([]any{object.Object["spec"], object.Object["data"]})
	}
	return contents
}
