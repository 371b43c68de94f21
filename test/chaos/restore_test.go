package chaos_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// afterOutage leaves time for the back-off of reflectors and reconciles, which follow each other.
const afterOutage = 2 * time.Minute

// restoreSite is a hub cluster of its own with one member. Its manager has no proxy, which would hide a refused connection.
type restoreSite struct {
	*testing.T
	hub, member *testenv.Env
	app         *v1beta1.Application
}

func newRestoreSite(t *testing.T) *restoreSite {
	t.Helper()
	if !full {
		t.Skip("it starts and restarts two control planes; make chaos runs it")
	}
	s := &restoreSite{T: t, hub: testenv.New(t, testenv.Options{Definitions: true})}
	s.member = s.hub.Member(t, 0)
	access := s.member.Config
	testenv.Must(t, s.hub.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: "eu", Labels: map[string]string{cluster.LabelCredentialType: cluster.CredentialCertificate}},
		Data:       map[string][]byte{cluster.KeyEndpoint: []byte(access.Host), cluster.KeyCA: access.CAData, corev1.TLSCertKey: access.CertData, corev1.TLSPrivateKeyKey: access.KeyData},
	}))
	s.hub.StartManager(t, s.hub.Config, "--enable-cluster-gateway", "--application-re-sync-period=1h", "--ignore-definition-without-controller-version")
	s.app = &v1beta1.Application{ObjectMeta: inDefault("shop"), Spec: specOf(note("config", 1))}
	s.app.Spec.Policies = parse[[]v1beta1.ApplicationPolicy](`[{name: both, type: topology, properties: {clusters: [local, eu]}}]`)
	testenv.Must(t, s.hub.Client.Create(t.Context(), s.app))
	s.waitReady()
	return s
}

func inDefault(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

func (s *restoreSite) waitReady() {
	s.Helper()
	testenv.EventuallyWithin(s, afterOutage, "the Application to be Ready", func() error {
		if err := s.hub.Client.Get(s.Context(), client.ObjectKeyFromObject(s.app), s.app); err != nil {
			return err
		}
		if s.app.Status.ObservedGeneration != s.app.Generation || !isReady(s.app.Status) {
			return fmt.Errorf("at generation %d it has %+v", s.app.Generation, s.app.Status)
		}
		return nil
	})
}

func (s *restoreSite) release(components ...v1beta1.Component) {
	s.Helper()
	s.hub.Update(s, s.app, func() { s.app.Spec.Components = components })
	s.waitReady()
}

func (s *restoreSite) waitVersion(on *testenv.Env, name string, version int) {
	s.Helper()
	testenv.EventuallyWithin(s, afterOutage, fmt.Sprintf("version %d of %s", version, name), func() error {
		object := &corev1.ConfigMap{ObjectMeta: inDefault(name)}
		if err := on.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		if object.Data[mark(version)] == "" {
			return fmt.Errorf("it has %v", object.Data)
		}
		return nil
	})
}

// requireRepairs deletes an object twice, since the first repair could be due to a list alone.
func (s *restoreSite) requireRepairs(on *testenv.Env, name string, version int) {
	s.Helper()
	for range 2 {
		s.waitVersion(on, name, version)
		testenv.Must(s, on.Client.Delete(s.Context(), &corev1.ConfigMap{ObjectMeta: inDefault(name)}))
	}
	s.waitVersion(on, name, version)
}

// advance raises a cluster's revision by more than the rest of the test will.
func (s *restoreSite) advance(on *testenv.Env) {
	s.Helper()
	for i := range 300 {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {"count": "%d"}}}`, i))
		testenv.Must(s, on.Client.Patch(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}}, patch))
	}
}

func TestARestoreOfEtcdIsNoticed(t *testing.T) {
	s := newRestoreSite(t)

	restoreMember := s.member.SnapshotEtcd(t)
	s.advance(s.member)
	s.release(note("config", 2))
	restoreMember(func() {})
	s.requireRepairs(s.member, "config", 2)

	restoreHub := s.hub.SnapshotEtcd(t)
	s.advance(s.hub)
	s.release(note("config", 3), note("undone", 3))
	// This wakes the Application while its caches still have the release that is being undone.
	restoreHub(func() {
		testenv.Must(t, s.member.Client.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: inDefault("config")}))
	})
	s.waitVersion(s.member, "config", 2)
	s.requireRepairs(s.hub, "config", 2)
	s.release(note("config", 4))
	s.waitVersion(s.hub, "config", 4)
	s.waitVersion(s.member, "config", 4)
	if name := s.app.Status.LatestRevision.Name; name != "shop-v3" {
		t.Errorf("the release after the restore is %s, want shop-v3", name)
	}
	undone := &corev1.ConfigMap{ObjectMeta: inDefault("undone")}
	if err := s.hub.Client.Get(t.Context(), client.ObjectKeyFromObject(undone), undone); err == nil {
		t.Error("an object of the release that was undone has been created again")
	}
}
