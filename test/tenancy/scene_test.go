package tenancy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// scene has two namespaces. Alice may do all in both, through her group, and Bob only in home. Neither may impersonate.
type scene struct {
	*testing.T
	*deployment
	home, vault       string
	alice, bob, admin actor
}

type actor struct {
	name   string
	client client.Client
	s      *scene
}

func (d *deployment) newScene(t *testing.T) *scene {
	s := d.sceneIn(t, d.Namespace(t), d.Namespace(t))
	s.grant(s.Env, s.home, s.bob.subject())
	for _, namespace := range []string{s.home, s.vault} {
		s.grant(s.Env, namespace, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: s.team()})
	}
	return s
}

// sceneIn also takes up the namespaces of an earlier scene.
func (d *deployment) sceneIn(t *testing.T, home, vault string) *scene {
	s := &scene{T: t, deployment: d, home: home, vault: vault}
	s.admin = actor{client: d.Client, s: s}
	s.alice, s.bob = s.actor("alice", s.team()), s.actor("bob")
	for _, namespace := range []string{s.home, s.vault} {
		d.authors.Store(namespace, []string{s.alice.name, s.bob.name, s.deployer().name})
	}
	return s
}

func (s *scene) team() string { return "team-" + s.home }

// deployer is a service account of home. It has no client.
func (s *scene) deployer() actor { return actor{name: "system:serviceaccount:" + s.home + ":deployer"} }

func (s *scene) must(err error) {
	s.Helper()
	testenv.Must(s, err)
}

func (s *scene) actor(name string, groups ...string) actor {
	if slices.Contains(groups, unchecked) {
		s.NeedKubernetes(s, 28, "a write that skips the webhooks by matchConditions")
	}
	name += "-" + s.home
	c, err := client.New(s.User(s, name, groups...), client.Options{Scheme: s.Scheme, Mapper: s.Client.RESTMapper()})
	s.must(err)
	return actor{name, c, s}
}

func (a actor) subject() rbacv1.Subject { return rbacv1.Subject{Kind: rbacv1.UserKind, Name: a.name} }

// grant returns once the server goes by the new binding.
func (s *scene) grant(on *testenv.Env, namespace string, subject rbacv1.Subject) {
	s.Helper()
	meta := metav1.ObjectMeta{Namespace: namespace, Name: subject.Name}
	s.must(client.IgnoreAlreadyExists(on.Client.Create(s.Context(), &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch", "create", "update", "patch", "delete"},
	}}})))
	s.must(on.Client.Create(s.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}, Subjects: []rbacv1.Subject{subject},
	}))
	s.waitAccess(on, namespace, subject, true)
}

func (s *scene) revoke(namespace string, subject rbacv1.Subject) {
	s.Helper()
	s.must(s.Client.Delete(s.Context(), &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: subject.Name}}))
	s.waitAccess(s.Env, namespace, subject, false)
}

func (s *scene) waitAccess(on *testenv.Env, namespace string, subject rbacv1.Subject, wanted bool) {
	config := *on.Config
	config.Impersonate.UserName, config.Impersonate.Groups = subject.Name, []string{subject.Name}
	if subject.Kind == rbacv1.ServiceAccountKind {
		config.Impersonate.UserName = "system:serviceaccount:" + namespace + ":" + subject.Name
	}
	c, err := client.New(&config, client.Options{Scheme: s.Scheme, Mapper: on.Client.RESTMapper()})
	s.must(err)
	testenv.Eventually(s, "RBAC to settle", func() error {
		if err := c.List(s.Context(), &corev1.ConfigMapList{}, client.InNamespace(namespace)); apierrors.IsForbidden(err) == wanted {
			return fmt.Errorf("listing gives %w", err)
		}
		return nil
	})
}

func application(name, metadata, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: core.oam.dev/v1beta1, kind: Application, spec: {%s}, metadata: {name: %s, %s}}\n", spec, name, metadata)
}

// note is a list of components that delivers one ConfigMap.
func note(namespace, name string) string {
	return fmt.Sprintf("components: [{name: note, type: k8s-objects, properties: {objects: [%s]}}]", noteObject(namespace, name))
}

func noteObject(namespace, name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {text: hello}}", namespace, name)
}

func configMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func (s *scene) app(name string) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: s.home, Name: name}}
}

// tryCreate puts objects without a namespace in home, and Applications on the deployment's shard.
func (a actor) tryCreate(manifests ...string) error {
	for _, manifest := range manifests {
		object := testenv.Objects(a.s, "---\n"+strings.TrimPrefix(manifest, "---\n"))[0]
		if object.GetNamespace() == "" {
			object.SetNamespace(a.s.home)
		}
		if object.GetKind() == "Application" && a.s.shard != "" {
			object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{oam.LabelShard: a.s.shard}))
		}
		if err := a.client.Create(a.s.Context(), object); err != nil {
			return err
		}
	}
	return nil
}

func (a actor) create(manifests ...string) {
	a.s.Helper()
	a.s.must(a.tryCreate(manifests...))
}

// submit creates an Application.
func (a actor) submit(name, spec string) *v1beta1.Application {
	a.s.Helper()
	a.create(application(name, "", spec))
	return a.s.app(name)
}

// tryPatch takes a merge patch as YAML.
func (a actor) tryPatch(object client.Object, fields string) error {
	patch := testenv.Objects(a.s, "---\n{kind: Patch, "+fields+"}")[0].Object
	delete(patch, "kind")
	encoded, err := json.Marshal(patch)
	a.s.must(err)
	return a.client.Patch(a.s.Context(), object, client.RawPatch(types.MergePatchType, encoded))
}

func (a actor) patch(object client.Object, fields string) {
	a.s.Helper()
	a.s.must(a.tryPatch(object, fields))
}

func annotate(pairs string) string { return "metadata: {annotations: {" + pairs + "}}" }

const renew = oam.AnnotationIdentitySeal + ": renew"

func (s *scene) waitRunning(app *v1beta1.Application) {
	s.Helper()
	s.WaitFor(s, app, "it to run", func() bool {
		return app.Status.ObservedGeneration == app.Generation && app.Status.Phase == v1beta1.PhaseRunning &&
			app.Status.Conditions.Get(v1beta1.ConditionReady).Status == corev1.ConditionTrue
	})
	// One that an Application delivered is placed by the scheduler.
	if shard := app.Labels[oam.LabelShard]; shard != s.shard && app.Labels[oam.LabelAppName] == "" {
		s.Errorf("%s ran on shard %q, not %q", app.Name, shard, s.shard)
	}
}

// waitSays waits until status has every text, and returns all of it.
func (s *scene) waitSays(app *v1beta1.Application, texts ...string) (status string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprintf("%s to say %q", app.Name, texts), func() error {
		now := s.app(app.Name)
		s.must(s.Client.Get(s.Context(), client.ObjectKeyFromObject(now), now))
		encoded, err := json.Marshal(now.Status)
		status = strings.ReplaceAll(string(encoded), `\"`, `"`)
		for _, text := range texts {
			if !strings.Contains(status, text) {
				return fmt.Errorf("it says %s", status)
			}
		}
		return err
	})
	return status
}

func (s *scene) waitExists(object client.Object) {
	s.Helper()
	s.WaitFor(s, object, "it to exist", func() bool { return true })
}

func (s *scene) requireAbsent(object client.Object) {
	s.Helper()
	if err := s.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
		s.Errorf("%s should not exist, and reading it gives %v", client.ObjectKeyFromObject(object), err)
	}
}

func (s *scene) requireRefusal(err error, text string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		s.Errorf("want a refusal that says %q, got %v", text, err)
	}
}

func (s *scene) requireAuthor(name string, author actor) {
	s.Helper()
	app := s.app(name)
	s.waitExists(app)
	if app.Annotations[oam.AnnotationUsername] != author.name {
		s.Errorf("%s should be %s's, and has %v", name, author.name, app.Annotations)
	}
}

// forbids is what the server says when an author lacks a right in a namespace.
func forbids(author actor, namespace string) []string {
	return []string{fmt.Sprintf("User %q cannot ", author.name), fmt.Sprintf("in the namespace %q", namespace)}
}
