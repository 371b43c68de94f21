package delivery_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/test/testenv"
)

// readable returns all that a reader of the scene's Secrets and ConfigMaps sees, with the Secrets' data decoded.
func (s *scene) readable() string {
	s.Helper()
	configMaps := &corev1.ConfigMapList{}
	s.must(env.Client.List(s.Context(), configMaps, client.InNamespace(s.namespace)))
	texts := []string{s.json(configMaps)}
	for _, secret := range s.secretsHere() {
		texts = append(texts, s.json(secret))
		for _, value := range secret.Data {
			texts = append(texts, string(value))
		}
	}
	return strings.Join(texts, "\n")
}

// requireLacks fails if a text has any of the values, as they are or in base64.
func (s *scene) requireLacks(what, text string, values ...string) {
	s.Helper()
	for _, value := range values {
		if strings.Contains(text, value) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
			s.Errorf("%.40q is in %s", value, what)
		}
	}
}

// requireUnreadable is requireNoLeak for values that no reader of the Application's namespace may see either.
func (s *scene) requireUnreadable(app *v1beta1.Application, values ...string) {
	s.Helper()
	s.requireNoLeak(app, values...)
	s.requireLacks("the namespace of the Application", s.readable(), values...)
	for _, stored := range s.revisions(app) {
		s.requireLacks("revision "+stored.Name, s.json(s.snapshot(&stored).ReferredObjects)+s.json(stored.Status), values...)
	}
}

func (s *scene) waitPassword(name, want string) {
	s.Helper()
	secret := s.secret(name)
	env.WaitFor(s, secret, "the password "+want, func() bool { return string(secret.Data["password"]) == want })
}

func (s *scene) defineTrait(name, template string) {
	s.Helper()
	s.create(&v1beta1.TraitDefinition{ObjectMeta: s.meta(name), Spec: v1beta1.TraitDefinitionSpec{
		Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}},
	}})
}

// loginWithNote is a Secret whose value is in an annotation too, as kubectl apply leaves it.
const loginWithNote = `{apiVersion: v1, kind: Secret, stringData: {password: first-sesame},
	metadata: {name: login, annotations: {example.com/applied: first-sesame}}}`

// copierOfLogin returns an Application that copies the Secret "login" from one other namespace to a third.
func (s *scene) copierOfLogin() (app *v1beta1.Application, source, target *scene) {
	source = s.in(s.T, env.Namespace(s))
	source.createAll(loginWithNote)
	app, target = s.copier("{objects: [{resource: secret, name: login, namespace: " + source.namespace + "}]}")
	return app, source, target
}

func TestRefObjectsKeepSecretsApart(t *testing.T) {
	s := newScene(t, "--log-debug", "--application-revision-limit=0")
	s.run("a copy is in no revision, and goes with its own", func(s *scene) {
		app, source, target := s.copierOfLogin()
		app.Annotations[oam.AnnotationAutoUpdate] = "true"
		s.deliverApp(app)
		s.equal("the copy's annotation", "first-sesame", read(s, target.secret("login")).Annotations["example.com/applied"])
		target.waitPassword("login", "first-sesame")
		s.requireUnreadable(app, "first-sesame")
		s.annotate(app, "poke", "1")
		s.requireLatest(app, "app-v1")

		source.patch(source.secret("login"), `{"stringData":{"password":"second-sesame"}}`)
		target.waitPassword("login", "second-sesame")
		env.WaitGone(s, s.revision("app-v1"))
		s.settle()
		s.requireUnreadable(app, "first-sesame", "second-sesame")
		s.equal("Secrets of the pruned revision", false,
			slices.ContainsFunc(s.secretsHere(), func(secret corev1.Secret) bool { return strings.HasPrefix(secret.Name, "app-v1.") }))
		s.remove(app)
		s.equal("Secrets left", 0, len(s.secretsHere()))
	})
	s.run("a run needs no source, and a lost copy is read again only if it is the same", func(s *scene) {
		app, source, target := s.copierOfLogin()
		s.deliverApp(app)
		loseRecords := func(kind string) {
			for _, secret := range s.secretsHere() {
				if strings.Contains(secret.Name, kind) {
					s.must(client.IgnoreNotFound(env.Client.Delete(s.Context(), &secret)))
				}
			}
		}
		loseRecords(".source-")
		loseRecords(".manifest-")
		s.settle()
		s.equal("the stored copy and the companion are back", 2, len(s.secretsHere()))

		source.patch(source.secret("login"), `{"stringData":{"password":"second-sesame"}}`)
		loseRecords(".manifest-")
		s.settle()
		s.requireRecreated(target.secret("login"))
		target.waitPassword("login", "first-sesame")

		delivered := read(s, target.secret("login"))
		loseRecords(".source-")
		loseRecords(".manifest-")
		s.waitMessage(app, "Secret login", "is lost", "make a new revision")
		s.requireUntouched(delivered)
	})
	s.run("a trait that moves the value takes it into no tracker", func(s *scene) {
		s.defineTrait("spill", `outputs: spilt: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "spilt", data: text: context.output.data.password}`)
		app, _, target := s.copierOfLogin()
		app.Spec.Components[0].Traits = []v1beta1.Trait{trait("spill", "{}")}
		s.deliverApp(app)
		s.equal("what the trait saw", base64.StdEncoding.EncodeToString([]byte("first-sesame")), target.text("spilt"))
		s.requireUnreadable(app, "first-sesame")
	})
	s.run("a URL's Secrets are kept apart too, and its token is on no object", func(s *scene) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "user-token" {
				w.WriteHeader(http.StatusUnauthorized)
			} else if r.URL.Query().Get("token") == "query-token" {
				fmt.Fprint(w, secret("login", "stringData: {password: far-sesame}"))
			} else {
				fmt.Fprint(w, configMap("fetched", "{text: far}"))
			}
		}))
		s.Cleanup(server.Close)
		file := strings.Replace(server.URL, "://", "://ci:user-token@", 1) + "/file"
		app, target := s.copier(fmt.Sprintf(`{urls: ["%s?token=query-token", "%[1]s?token=other-token"]}`, file))
		s.deliverApp(app)
		target.waitPassword("login", "far-sesame")
		for _, object := range []client.Object{target.secret("login"), target.configMap("fetched")} {
			s.equal("the URL on "+object.GetName(), server.URL+"/file", read(s, object).GetAnnotations()[revision.AnnotationURL])
		}
		s.requireUnreadable(app, "far-sesame")
		s.requireNoLeak(app, "user-token", "query-token", "other-token")
	})
}

// readsKey is a step type that reads the Secret "key" of another namespace.
const readsKey = `import ("encoding/base64", "vela/kube")
read: kube.#Read & {$params: value: {apiVersion: "v1", kind: "Secret", metadata: {name: "key", namespace: parameter.from}}}
key: "\(base64.Decode(null, read.$returns.value.data.password))"
parameter: from: string`

// carriesKey is a workflow that holds a Secret's value across an approval, and then writes it to a Secret beside the first.
func carriesKey(namespace string) string {
	return fmt.Sprintf(`steps:
- {name: read, type: reads-key, properties: {from: %[1]s}, outputs: [{name: key, valueFrom: key}]}
- {name: approve, type: suspend}
- {name: write, type: export2secret, properties: {secretName: carried, namespace: %[1]s}, inputs: [{from: key, parameterKey: data.password}]}`, namespace)
}

func TestACopyIsNoEasierToReadThanItsSecret(t *testing.T) {
	s := newScene(t, "--log-debug", "--enable-cluster-gateway")
	elsewhere := func(s *scene) (*scene, v1beta1.ApplicationPolicy) {
		prod := s.in(s.T, env.Namespace(s))
		return prod, policyOf("topology", "{namespace: "+prod.namespace+"}")
	}
	s.run("in another namespace", func(s *scene) {
		prod, there := elsewhere(s)
		app := s.deliverApp(withPolicies(s.app("app", password("first-sesame")), there,
			policyOf("garbage-collect", "{rules: [{selector: {resourceTypes: [Secret]}, strategy: onAppDelete}]}")))
		s.equal("companions of the run and of the root tracker", 2, len(s.companions(app)))
		s.requireUnreadable(app, "first-sesame")

		s.settle()
		requests := s.record()
		prod.patch(prod.secret("login"), `{"stringData":{"password":"stray"}}`)
		prod.waitPassword("login", "first-sesame")
		s.settle()
		s.requireNone("write of a companion", requests().Filter(writesTo("secrets"), func(r testenv.Request) bool { return r.Namespace == s.namespace }))
		s.remove(app)
		s.equal("Secrets left", 0, len(s.secretsHere())+len(prod.secretsHere()))
	})
	s.run("on a member cluster", func(s *scene) {
		eu := s.join("eu", nil)
		app := s.deliverApp(withPolicies(s.app("app", password("first-sesame")), topologyOf("where", eu)))
		s.requireUnreadable(app, "first-sesame")
		login := s.secret("login")
		s.must(eu.Client.Delete(s.Context(), login))
		eu.WaitFor(s, login, "its repair", func() bool { return string(login.Data["password"]) == "first-sesame" })
		s.remove(app)
		s.equal("Secrets left", 0, len(s.secretsHere()))
	})
	s.run("a Helm release's record", func(s *scene) {
		prod, there := elsewhere(s)
		prod.createAll(secret("values", `stringData: {values.yaml: "text: first-sesame"}`))
		app := s.deliverApp(withPolicies(s.app("app", shopRelease(s.serveShop(nil), "1.0.0", "valuesFrom: [{kind: Secret, name: values}]")), there))
		record := read(s, prod.secret("sh.helm.release.v1.shop.v1"))
		s.requireUnreadable(app, "first-sesame", string(record.Data["release"]))
		s.requireRecreated(prod.configMap("shop"))
		s.equal("the repaired text", "first-sesame", prod.text("shop"))
		s.remove(app)
		s.equal("Secrets left", 0, len(s.secretsHere()))
	})
	s.run("a run's context", func(s *scene) {
		prod, _ := elsewhere(s)
		prod.createAll(secret("key", "stringData: {password: first-sesame}"))
		s.stepType("reads-key", readsKey)
		app := s.submitFlow(carriesKey(prod.namespace))
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.equal("the context has a Secret", true, s.exists(s.secret("workflow-app-context")))
		s.requireUnreadable(app, "first-sesame")
		s.resume(app)
		prod.waitPassword("carried", "first-sesame")
		s.waitRunning(app)
		s.requireUnreadable(app, "first-sesame")
	})
}
