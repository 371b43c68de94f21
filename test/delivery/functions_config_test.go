package delivery_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/oam"
)

const databaseTemplate = `
metadata: name: "database"
template: {
	output: stringData: dsn: "\(parameter.host):\(parameter.port)"
	outputs: note: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-note", data: text: parameter.host}
	parameter: {host: string, port: *5432 | int}
}
context: {name: string, namespace: string}
`

// createConfigTemplate stores a template as `vela config-template apply` does.
func (s *scene) createConfigTemplate(name string, sensitive bool) {
	s.Helper()
	template := s.configMap("config-template-" + name)
	template.Labels = map[string]string{"config.oam.dev/catalog": "velacore-config", "config.oam.dev/scope": "project"}
	template.Annotations = map[string]string{"config.oam.dev/sensitive": strconv.FormatBool(sensitive)}
	template.Data = map[string]string{"template": databaseTemplate, "expanded-writer": "nacos: null\n"}
	s.create(template)
}

// configAsVelaStoresIt is what `vela config create` leaves.
const configAsVelaStoresIt = `
apiVersion: v1
kind: Secret
metadata:
  name: theirs
  labels: {config.oam.dev/catalog: velacore-config, config.oam.dev/type: database, config.oam.dev/scope: project}
  annotations: {config.oam.dev/alias: Theirs, config.oam.dev/description: old, config.oam.dev/sensitive: "false"}
type: /database
stringData: {input-properties: '{"host":"old-sesame"}'}
`

func configNamed(name string) string {
	return fmt.Sprintf("name: %q, namespace: context.namespace", name)
}

func TestConfigFunctions(t *testing.T) {
	s := newScene(t)
	const database = `, template: context.namespace + "/database"`
	s.inBothSpellings("creating, reading and listing", func(s *scene, p spelling) {
		s.createConfigTemplate("database", false)
		s.createAll(configAsVelaStoresIt)
		app := s.probe("app", p,
			p.call("plain", "config.#CreateConfig", configNamed("plain")+`, config: id: 9007199254740993`)+
				p.call("made", "config.#CreateConfig", configNamed("db")+database+`, config: host: "pg"`)+
				p.call("one", "config.#ReadConfig", configNamed("plain"))+
				p.call("all", "config.#ListConfig", "namespace: context.namespace"+database)+
				`seen: {id: "\(one.$returns.config.id)", configs: all.$returns.configs}`)
		s.requireSeen(app, `{id: "9007199254740993", configs: [
			{name: db, alias: "", description: "", config: {host: pg}}, {name: theirs, alias: Theirs, description: old, config: {host: old-sesame}}]}`)
		s.requireNoLeak(app, "old-sesame")

		db := read(s, s.secret("db"))
		s.equal("type", corev1.SecretType("/database"), db.Type)
		s.equal("data", map[string][]byte{
			"dsn": []byte("pg:5432"), "input-properties": []byte(`{"host":"pg"}`),
			"objects-reference": []byte(`[{"kind":"ConfigMap","namespace":"` + s.namespace + `","name":"db-note","apiVersion":"v1"}]`),
		}, db.Data)
		s.equal("marks", []string{"velacore-config", "database", "project", "false", s.namespace}, []string{
			db.Labels["config.oam.dev/catalog"], db.Labels["config.oam.dev/type"], db.Labels["config.oam.dev/scope"],
			db.Annotations["config.oam.dev/sensitive"], db.Annotations["config.oam.dev/template-namespace"],
		})
		s.equal("the template's other object", "pg", s.text("db-note"))
		s.remove(app)
	})
	s.inBothSpellings("deleting", func(s *scene, p spelling) {
		s.createConfigTemplate("database", false)
		s.createAll(configAsVelaStoresIt)
		app := s.deliverApp(s.probe("app", p, p.call("made", "config.#CreateConfig", configNamed("db")+database+`, config: host: "pg"`)+
			p.call("a", "config.#DeleteConfig", configNamed("db"))+p.call("b", "config.#DeleteConfig", configNamed("theirs"))+
			p.call("c", "config.#DeleteConfig", configNamed("absent"))))
		s.settle()
		s.equal("what exists", []bool{false, false, false}, []bool{s.exists(s.secret("db")), s.exists(s.configMap("db-note")), s.exists(s.secret("theirs"))})
		s.remove(app)
	})
	s.run("a sensitive config is listed but never read", func(s *scene) {
		s.createConfigTemplate("database", true)
		p := spelling{}
		s.requireSeen(s.probe("app", p, p.call("made", "config.#CreateConfig", configNamed("db")+database+`, config: host: "pg"`)+
			p.call("all", "config.#ListConfig", "namespace: context.namespace"+database)+`seen: all.$returns.configs`),
			`[{name: db, alias: "", description: "", config: null}]`)
		s.requireProbeFails(s.probe("read", p, p.call("c", "config.#ReadConfig", configNamed("db"))), "sensitive")
	})
	s.run("without an identity, other namespaces and the values of Secrets are out of reach", func(s *scene) {
		p, other := spelling{}, s.in(s.T, env.Namespace(s.T))
		other.createAll(configAsVelaStoresIt + "---\n" + configMap("bystander", "{}"))
		theirs := fmt.Sprintf(`name: "theirs", namespace: %q`, other.namespace)
		s.createAll(strings.Replace(configAsVelaStoresIt, "stringData: {",
			`stringData: {objects-reference: '[{"apiVersion":"v1","kind":"ConfigMap","name":"bystander","namespace":"`+other.namespace+`"}]', `, 1))
		for name, template := range map[string]string{
			"read":     p.call("c", "config.#ReadConfig", theirs),
			"list":     p.call("c", "config.#ListConfig", fmt.Sprintf(`template: "database", namespace: %q`, other.namespace)),
			"create":   p.call("c", "config.#CreateConfig", theirs+", config: {}"),
			"delete":   p.call("c", "config.#DeleteConfig", theirs),
			"template": p.call("c", "config.#CreateConfig", configNamed("db")+fmt.Sprintf(`, template: "%s/database", config: {}`, other.namespace)),
			"tls":      p.call("c", "http.#HTTPDo", fmt.Sprintf(`url: %q, tls_config: secret: "%s/theirs"`, env.Config.Host, other.namespace)),
		} {
			s.requireProbeFails(s.probe(name, p, template), "may use only its own")
		}
		s.requireProbeFails(s.probe("outputs", p, p.call("c", "config.#DeleteConfig", configNamed("theirs"))), "neither the Application's nor in its namespace")
		s.requireSeen(s.probe("query", p, p.call("q", "query.#ListResourcesInApp", "app: {name: context.name, namespace: context.namespace}")+
			`seen: [for r in q.$returns.list {r.object.metadata.name + " \(r.object.data != _|_)"}]`, objects("login", secret("login", "stringData: {a: b}"))), `["login false"]`)

		other.createAll(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader}, roleRef: {kind: Role, name: reader}, subjects: [{kind: User, name: reader}]}`)
		allowed := s.probe("allowed", p, p.call("c", "config.#ReadConfig", theirs))
		allowed.Annotations[oam.AnnotationUsername] = "reader"
		s.deliverApp(allowed)
	})
	s.run("refusals", func(s *scene) {
		s.createConfigTemplate("database", false)
		s.createAll(configAsVelaStoresIt)
		s.createSecretOf("other", nil)
		other, theirs, p := read(s, s.secret("other")), read(s, s.secret("theirs")), spelling{}
		for name, tc := range map[string]struct{ function, inputs, want string }{
			"delete":   {"Delete", configNamed("other"), "not a config"},
			"absent":   {"Read", configNamed("absent"), "not found"},
			"change":   {"Create", configNamed("theirs") + ", config: {}", "another template"},
			"property": {"Create", configNamed("db") + database + ", config: {}", "host: required"},
			"template": {"Create", configNamed("db") + `, template: "nowhere", config: {}`, "vela-system/config-template-nowhere not found"},
		} {
			s.requireProbeFails(s.probe(name, p, p.call("c", "config.#"+tc.function+"Config", tc.inputs)), tc.want)
		}
		s.requireUntouched(other, theirs)
	})
}

func TestConfigFunctionsShareConfigsWithKubeVelasCommandLine(t *testing.T) {
	if os.Getenv("MIZZEN_VELA") == "" {
		t.Skip("MIZZEN_VELA does not name a vela binary")
	}
	s, p := newScene(t), spelling{}
	file := filepath.Join(s.TempDir(), "database.cue")
	// The command line adds the context itself, and gives no object a namespace.
	source, _, _ := strings.Cut(databaseTemplate, "\ncontext:")
	s.must(os.WriteFile(file, []byte(source+"\ntemplate: outputs: note: metadata: namespace: context.namespace\n"), 0o600))
	s.vela("config-template", "apply", "-f", file).exits(0)
	s.vela("config", "create", "theirs", "--template", s.namespace+"/database", "host=old").exits(0)

	s.requireSeen(s.probe("app", p, p.call("r", "config.#ReadConfig", configNamed("theirs"))+
		p.call("d", "config.#DeleteConfig", configNamed("theirs"))+
		p.call("c", "config.#CreateConfig", configNamed("ours")+`, template: context.namespace + "/database", config: host: "new"`)+
		`seen: r.$returns.config`), `{host: old}`)
	s.equal("what exists", []bool{false, false}, []bool{s.exists(s.secret("theirs")), s.exists(s.configMap("theirs-note"))})
	listing := s.vela("config", "list", "--template", "database")
	listing.exits(0)
	if !strings.Contains(listing.stdout.String(), "ours") {
		s.Fatalf("vela lists:\n%s", listing.stdout.String())
	}
}
