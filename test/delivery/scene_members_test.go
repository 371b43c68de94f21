package delivery_test

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// withMembers is the flag that a scene needs before it can join any.
const withMembers = "--enable-cluster-gateway"

// member is a real API server behind a proxy of its own. It has the scene's namespace.
type member struct {
	*testenv.Env
	// name is the one given to join, with a suffix that keeps scenes apart.
	name   string
	proxy  *testenv.Proxy
	secret *corev1.Secret
	s      *scene
}

// join registers the scene's next member until its test ends. Only this scene's manager sees it.
func (s *scene) join(name string, labels map[string]string) *member {
	s.Helper()
	m := s.newMember(name, labels)
	m.register()
	return m
}

// newMember is join without the registration. The fourth member of a scene is the first one's server again.
func (s *scene) newMember(name string, labels map[string]string) *member {
	s.Helper()
	server := env.Member(s, len(s.members)%testenv.MaxMembers)
	s.must(client.IgnoreAlreadyExists(server.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})))
	m := &member{Env: server, name: name + "-" + s.namespace, proxy: testenv.NewProxy(s, server.Config), s: s}
	m.secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: m.name, Labels: map[string]string{
		labelScene: s.id, cluster.LabelCredentialType: cluster.CredentialToken,
	}}}
	maps.Copy(m.secret.Labels, labels)
	m.secret.Data = accessThrough(m.proxy)
	s.members = append(s.members, m)
	s.Cleanup(func() { s.must(client.IgnoreNotFound(env.Client.Delete(context.Background(), m.secret))) })
	return m
}

func accessThrough(proxy *testenv.Proxy) map[string][]byte {
	return map[string][]byte{
		cluster.KeyEndpoint: []byte(proxy.Config.Host), cluster.KeyCA: proxy.Config.CAData, cluster.KeyToken: []byte(proxy.Config.BearerToken),
	}
}

// register creates the Secret, and waits until a running manager has heard of it.
func (m *member) register() {
	m.s.Helper()
	m.s.create(m.secret)
	if m.s.manager != nil && m.s.manager.Running() {
		m.s.manager.WaitLog(m.s, `cluster="`+m.name+`"`)
	}
}

// rejoin creates the Secret again after it was deleted.
func (m *member) rejoin() {
	m.s.Helper()
	m.secret.ResourceVersion, m.secret.UID = "", ""
	m.s.create(m.secret)
}

// readOn fills in an object that must exist on a member.
func readOn[T client.Object](m *member, object T) T {
	m.s.Helper()
	m.s.must(m.Client.Get(m.s.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (m *member) has(object client.Object) bool {
	m.s.Helper()
	err := m.Client.Get(m.s.Context(), client.ObjectKeyFromObject(object), object)
	m.s.must(client.IgnoreNotFound(err))
	return err == nil
}

// hang makes the member accept connections and never answer, until the rule is lifted.
func (m *member) hang() *testenv.Rule {
	everything := func(testenv.Request) bool { return true }
	rule := m.proxy.Hold(m.s, everything)
	m.proxy.Disconnect(everything)
	return rule
}

// topologyOf is a policy that names the members.
func topologyOf(name string, members ...*member) v1beta1.ApplicationPolicy {
	names := ""
	for _, m := range members {
		names += m.name + ","
	}
	return namedPolicy(name, "topology", "{clusters: ["+names+"]}")
}
