package admission

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	web       = `{name: web, type: webservice, properties: {image: nginx}}`
	configMap = `output: {apiVersion: "v1", kind: "ConfigMap"}` + "\n"
)

// application takes the insides of metadata and spec as flow YAML.
func application(name, metadata, spec string) string {
	return fmt.Sprintf("apiVersion: core.oam.dev/v1beta1\nkind: Application\nmetadata: {name: %s, %s}\nspec: {%s}", name, metadata, spec)
}

func components(list ...string) string { return "components: [" + strings.Join(list, ", ") + "]" }

func webWith(traits string) string {
	return `{name: web, type: webservice, properties: {image: nginx}, traits: [` + traits + `]}`
}

// definition takes further metadata after its name, and further fields of its spec.
func definition(kind, name, spec, template string) string {
	if template != "" {
		spec = "schematic: {cue: {template: " + strconv.Quote(template) + "}}, " + spec
	}
	return fmt.Sprintf("apiVersion: core.oam.dev/v1beta1\nkind: %sDefinition\nmetadata: {name: %s}\nspec: {%s}", kind, name, spec)
}

func (s *site) object(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := testenv.Objects(t, manifest)[0]
	if object.GetNamespace() == "" {
		object.SetNamespace(s.namespace)
	}
	return object
}

func text(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

// outcome is the API server's answer to a write.
type outcome struct {
	object   *unstructured.Unstructured
	err      error
	warnings warningList
}

func (s *site) write(t *testing.T, object *unstructured.Unstructured, send func(client.Client) error) outcome {
	t.Helper()
	o := outcome{object: object}
	config := rest.CopyConfig(s.config)
	config.WarningHandler, config.WarningHandlerWithContext = nil, &o.warnings
	o.err = send(s.as(t, config).client)
	return o
}

func (s *site) create(t *testing.T, manifest string, options ...client.CreateOption) outcome {
	t.Helper()
	object := s.object(t, manifest)
	return s.write(t, object, func(c client.Client) error { return c.Create(t.Context(), object, options...) })
}

// patch merges a manifest into the object that it names.
func (s *site) patch(t *testing.T, manifest string, options ...client.PatchOption) outcome {
	t.Helper()
	object := s.object(t, manifest)
	return s.write(t, object, func(c client.Client) error { return c.Patch(t.Context(), object, client.Merge, options...) })
}

func (s *site) install(t *testing.T, manifests ...string) {
	t.Helper()
	for _, manifest := range manifests {
		s.create(t, manifest).is(t, expectation{})
	}
}

// expectation has, for each line of the refusal and for each warning, a text that it contains.
type expectation struct{ problems, warnings []string }

func refused(lines ...string) expectation { return expectation{problems: lines} }

func warned(lines ...string) expectation { return expectation{warnings: lines} }

func (o outcome) is(t *testing.T, want expectation) *unstructured.Unstructured {
	t.Helper()
	var problems []string
	if o.err != nil {
		problems = strings.Split(o.err.Error(), "\n")
	}
	if !eachContains(problems, want.problems) || !eachContains(o.warnings, want.warnings) {
		t.Fatalf("problems: %q\nwant:     %q\nwarnings: %q\nwant:     %q", problems, want.problems, o.warnings, want.warnings)
	}
	return o.object
}

func eachContains(lines, parts []string) bool {
	for i := range min(len(lines), len(parts)) {
		if !strings.Contains(lines[i], parts[i]) {
			return false
		}
	}
	return len(lines) == len(parts)
}

// cases are manifests to create as a dry run, by the rule that they show.
type cases map[string]struct {
	manifest string
	want     expectation
}

func (cs cases) run(t *testing.T, s *site) {
	t.Helper()
	for name, tc := range cs {
		t.Run(name, func(t *testing.T) { s.create(t, tc.manifest, client.DryRunAll).is(t, tc.want) })
	}
}

// grant lets a user do anything to some resources of core.oam.dev in a namespace.
func grant(t *testing.T, user, namespace string, resources, names []string) {
	t.Helper()
	role := &rbacv1.Role{Rules: []rbacv1.PolicyRule{{APIGroups: []string{"core.oam.dev"}, Resources: resources, ResourceNames: names, Verbs: []string{"*"}}}}
	role.Namespace, role.GenerateName = namespace, "grant-"
	testenv.Must(t, env.Client.Create(t.Context(), role))
	binding := &rbacv1.RoleBinding{RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user}}}
	binding.Namespace, binding.Name = namespace, role.Name
	testenv.Must(t, env.Client.Create(t.Context(), binding))
}

// author returns the site as a user who may write Applications in it, and nothing else.
func (s *site) author(t *testing.T, name string, groups ...string) *site {
	t.Helper()
	grant(t, name, s.namespace, []string{"applications"}, nil)
	user := s.as(t, env.User(t, name, groups...))
	testenv.Eventually(t, "the role to take effect", func() error {
		return user.create(t, application("probe", "", components()), client.DryRunAll).err
	})
	return user
}
