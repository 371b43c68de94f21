package delivery_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// clusterGauges returns all the series of one cluster, without the prefix of their names.
func (s *scene) clusterGauges(name string) map[string]float64 {
	s.Helper()
	gauges := map[string]float64{}
	for metric, family := range s.manager.Metrics(s) {
		for _, series := range family.GetMetric() {
			if short, is := strings.CutPrefix(metric, "cluster_"); is && series.GetLabel()[0].GetValue() == name {
				gauges[short] = series.GetGauge().GetValue()
			}
		}
	}
	return gauges
}

func (s *scene) waitClusterGauges(name string, want map[string]float64) {
	s.Helper()
	testenv.Eventually(s, "the gauges of "+name, func() error {
		if diff := cmp.Diff(want, s.clusterGauges(name)); diff != "" {
			return errors.New(diff)
		}
		return nil
	})
}

func TestClusterMetrics(t *testing.T) {
	s := newStoppedScene(t)
	eu, silent := s.join("eu", nil), s.join("a-silent", nil)
	silent.hang()
	s.proxy.Narrow(s, "nodes", labelScene+"="+s.id)
	own := eu.showOnlyOwnNodes()
	node := func(name, labels string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s-%s, labels: {%s, %s}},
			status: {capacity: {cpu: "2", memory: 4Ki, pods: "110"}, allocatable: {cpu: 1500m, memory: 3Ki, pods: "100"}}}`, name, s.namespace, own, labels)
	}
	eu.seed(node("a", `node-role.kubernetes.io/control-plane: ""`), node("b", ""), node("c", ""))
	lease := &coordinationv1.Lease{ObjectMeta: s.meta("kubevela"), Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("another"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro()),
	}}
	s.create(lease)
	tries := s.proxy.Before(s, to("leases"), func(testenv.Request) {})
	// The silent member's first probe outlasts the test.
	s.start(withMembers, "--enable-cluster-metrics", "--cluster-metrics-interval=200ms", "--cluster-probe-timeout=1h",
		"--enable-leader-election", "--leader-election-namespace="+s.namespace, "--leader-election-retry-period=300ms")
	tries.WaitHits(s, 3)
	s.equal("a standby's gauges", map[string]float64{}, s.clusterGauges("local"))
	s.requireNone("request of a standby's", eu.proxy.Requests())
	s.delete(lease)

	want := map[string]float64{
		"isconnected": 1, "master_node_number": 1, "worker_node_number": 2, "cpu_capacity": 6000, "memory_capacity": 12288, "pod_capacity": 330,
		"cpu_allocatable": 4500, "memory_allocatable": 9216, "pod_allocatable": 300,
	}
	s.waitClusterGauges(eu.name, want)
	empty := map[string]float64{}
	for name := range want {
		empty[name] = 0
	}
	empty["isconnected"] = 1
	s.waitClusterGauges("local", empty)

	// A CRD stands in for a metrics server.
	usage := func(name string) string {
		return fmt.Sprintf(`{apiVersion: metrics.k8s.io/v1beta1, kind: Node, metadata: {name: %s-%s, labels: {%s}}, usage: {cpu: 250000000n, memory: 1Ki}}`, name, s.namespace, own)
	}
	eu.seed(strings.Replace(openCRD("metrics.k8s.io", "Node", "v1beta1"), "Namespaced", "Cluster", 1), usage("a"), usage("b"))
	maps.Copy(want, map[string]float64{"cpu_usage": 500, "memory_usage": 2048})
	s.waitClusterGauges(eu.name, want)

	refusal := eu.proxy.Fail(s, http.StatusForbidden, to("nodes"))
	s.waitClusterGauges(eu.name, map[string]float64{"isconnected": 1})
	refusal.Lift()
	outage := eu.proxy.Drop(s, func(testenv.Request) bool { return true })
	s.waitClusterGauges(eu.name, map[string]float64{"isconnected": 0})
	outage.Lift()
	s.waitClusterGauges(eu.name, want)
	s.delete(eu.secret)
	s.waitClusterGauges(eu.name, map[string]float64{})
}

func (m *member) waitVersionStored() {
	m.s.Helper()
	info, err := discovery.NewDiscoveryClientForConfigOrDie(m.Config).ServerVersion()
	m.s.must(err)
	want := map[string]string{"major": info.Major, "minor": info.Minor, "gitVersion": info.GitVersion, "platform": info.Platform}
	secret := m.secret.DeepCopy()
	env.WaitFor(m.s, secret, "the version", func() bool {
		var got map[string]string
		return json.Unmarshal([]byte(secret.Annotations[cluster.AnnotationVersion]), &got) == nil && maps.Equal(want, got)
	})
}

func TestMembersVersionsAreStored(t *testing.T) {
	s := newStoppedScene(t)
	eu, silent := s.newMember("eu", nil), s.join("a-silent", nil)
	silent.hang()
	eu.secret.Annotations = map[string]string{cluster.AnnotationVersion: `{"major":"1","minor":"20"}`, cluster.AnnotationAlias: "Europe"}
	eu.register()
	s.start(withMembers, "--feature-gates=DisableBootstrapClusterInfo=true")
	s.settle()
	s.requireNone("request to a member", eu.proxy.Requests())
	s.equal("gauges without their flag", map[string]float64{}, s.clusterGauges("local"))

	s.stop()
	s.start(withMembers, "--cluster-probe-timeout=1h")
	eu.waitVersionStored()
	s.equal("the alias", "Europe", read(s, eu.secret.DeepCopy()).Annotations[cluster.AnnotationAlias])

	s.stop()
	requests := s.record()
	s.start(s.flags...)
	late := s.join("late", nil)
	late.waitVersionStored()
	s.settle()
	s.requireNone("write of a version that is stored or unknown", requests().Filter(writesTo("secrets"), func(r testenv.Request) bool { return r.Name != late.name }))
}

func TestJoiningAgainVoidsAnAbandonment(t *testing.T) {
	s := newScene(t, withMembers)
	record := func(name string, m *member, secretUID string) *corev1.ConfigMap {
		record := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: name + "-" + s.namespace, Labels: map[string]string{cluster.LabelAbandoned: "true"}},
			Data:       map[string]string{cluster.AbandonedKey: m.name, cluster.AbandonedSecretKey: secretUID},
		}
		s.create(record)
		s.Cleanup(func() { s.must(env.Client.Delete(context.Background(), record)) })
		return record
	}
	waitVoid := func(record *corev1.ConfigMap) {
		s.Helper()
		env.WaitFor(s, record, "the record to be void", func() bool { return record.Labels[cluster.LabelAbandoned] == "false" })
	}
	// A record is made before the Secret is removed.
	leaving, gone, back := s.join("leaving", nil), s.newMember("gone", nil), s.newMember("back", nil)
	underWay, final := record("a", leaving, string(leaving.secret.UID)), record("b", gone, "earlier")
	byUID, byTime := record("c", back, "earlier"), record("d", back, "")
	back.register()
	waitVoid(byUID)
	waitVoid(byTime)
	s.requireUntouched(underWay, final)

	s.whileStopped(func() {
		s.delete(leaving.secret)
		leaving.rejoin()
	})
	waitVoid(underWay)
	s.requireUntouched(final)
}
