package delivery_test

import (
	"context"
	"encoding/base64"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// newStoredScene is newStoppedScene with the ID and the namespace that the sample has.
func newStoredScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	r := newRig(t, "stored")
	s := r.in(t, "stored")
	s.ensureNamespace(&env, s.namespace)
	return s
}

func (s *scene) ensureNamespace(on *testenv.Env, name string) {
	s.Helper()
	s.must(client.IgnoreAlreadyExists(on.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
}

// restoreMembers puts the sample's objects on their clusters, with today's addresses and credentials in its Secrets.
func (s *scene) restoreMembers(path string, eu, us *member) {
	s.Helper()
	text, err := os.ReadFile(path)
	s.must(err)
	var placeholders []string
	for name, value := range map[string][]byte{
		"$EU_ENDPOINT": []byte(eu.proxy.Config.Host), "$EU_CA": eu.proxy.Config.CAData, "$EU_TOKEN": []byte(eu.proxy.Config.BearerToken),
		"$US_ENDPOINT": []byte(us.Config.Host), "$US_CA": us.Config.CAData, "$US_CERTIFICATE": us.Config.CertData, "$US_KEY": us.Config.KeyData,
	} {
		placeholders = append(placeholders, name, base64.StdEncoding.EncodeToString(value))
	}
	var byCluster map[string][]*unstructured.Unstructured
	s.must(yamlInto(strings.NewReplacer(placeholders...).Replace(string(text)), &byCluster))
	eu.Restore(s, byCluster[eu.name])
	us.Restore(s, byCluster[us.name])
	env.Restore(s, byCluster["local"])
}

func TestWhatWasStoredOfMembersStillOpens(t *testing.T) {
	s := newStoredScene(t)
	eu, us := s.newMember("eu", nil), s.newMember("us", nil)
	const west = "stored-west"
	s.ensureNamespace(us.Env, west)
	s.restoreMembers("testdata/members-0.1.0.yaml", eu, us)
	record := read(s, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: "abandoned-gone-stored-59nht"}})
	s.Cleanup(func() { s.must(env.Client.Delete(context.Background(), record)) })
	inWest := func(name string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: west, Name: name}}
	}
	versions := func() []string {
		return []string{
			read(s, s.configMap("pinned")).ResourceVersion, readOn(eu, s.configMap("blue")).ResourceVersion,
			readOn(us, inWest("blue")).ResourceVersion, readOn(us, inWest("green")).ResourceVersion,
		}
	}
	before, app := versions(), &v1beta1.Application{ObjectMeta: s.meta("shop")}

	// A connection would work without these two, only less safely.
	config, err := cluster.RegistrationOf(read(s, eu.secret)).RESTConfig()
	s.must(err)
	s.equal("how the certificate is checked", []string{string(eu.proxy.Config.CAData), "example.com"}, []string{string(config.CAData), config.ServerName})
	s.mizzen("cluster", "list", "-l", labelScene+"="+s.id, patientProbes).exits(0).
		prints(`^eu-stored +Europe +reachable +\S+ +stored/shop `, `^us-stored +<none> +reachable +\S+ +stored/shop `)
	// A list with former members takes no selector, and would probe the members of other tests. So it gets a copy of the record.
	copied := &corev1.ConfigMap{ObjectMeta: s.meta(record.Name), Data: record.Data}
	copied.Labels = record.Labels
	s.create(copied)
	s.clusterCommand("list", "-o", "wide").exits(0).prints(`^gone-stored +abandoned +\S+ +stored/shop .*https://127.0.0.1:37225`)
	s.delete(copied)

	s.start(withMembers)
	s.waitStatus(app, "the abandoned cluster to be forgotten", func() bool { return len(app.Status.Services) == 3 })
	s.waitRunning(app)
	s.settle()
	s.equal("services", []string{"eu-stored/stored/card true", "eu-stored/stored/pinned true", "us-stored/stored-west/card true"}, servicesOf(read(s, app)))
	s.equal("the objects' versions", before, versions())
	eu.requireRecreated(s.configMap("blue"))
	us.requireRecreated(inWest("green"))

	// Only the notes say which placement an object counts for.
	for _, placed := range []struct {
		on      *testenv.Env
		object  *corev1.ConfigMap
		service string
	}{{&env, s.configMap("pinned"), "eu-stored/stored/pinned"}, {us.Env, inWest("green"), "us-stored/stored-west/card"}} {
		placed.on.Update(s, placed.object, func() { placed.object.Finalizers = []string{"test.dev/hold"} })
		s.must(placed.on.Client.Delete(s.Context(), placed.object))
		s.waitStatus(app, placed.service+" to be unhealthy", func() bool { return slices.Contains(servicesOf(app), placed.service+" false") })
		placed.on.Update(s, placed.object, func() { placed.object.Finalizers = nil })
		s.waitRunning(app)
	}

	s.remove(app)
	s.equal("what is left", []bool{false, false, false, false},
		[]bool{s.exists(s.configMap("pinned")), eu.has(s.configMap("blue")), us.has(inWest("blue")), us.has(inWest("green"))})
}
