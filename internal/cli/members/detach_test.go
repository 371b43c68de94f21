package members

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/store/codec"
	"mizzen.dev/mizzen/test/testenv"
)

// site is a control plane with the member "eu", behind a proxy.
type site struct {
	*testing.T
	*Registry
	env    *testenv.Env
	proxy  *testenv.Proxy
	secret *corev1.Secret
}

func newSite(t *testing.T, env *testenv.Env) *site {
	s := &site{T: t, env: env, proxy: testenv.NewProxy(t, env.Config)}
	through, err := client.New(s.proxy.Config, client.Options{Scheme: env.Scheme})
	testenv.Must(t, err)
	s.Registry = &Registry{Client: through, FleetOptions: cluster.FleetOptions{Namespace: env.Namespace(t)}, Warn: t.Logf}
	s.secret = &corev1.Secret{Data: map[string][]byte{cluster.KeyToken: []byte(token)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: s.Namespace, Name: "eu", Labels: map[string]string{cluster.LabelCredentialType: cluster.CredentialToken, "stage": "live"},
	}}
	testenv.Must(t, env.Client.Create(t.Context(), s.secret))
	t.Cleanup(s.forgetTrackers)
	return s
}

func (s *site) forgetTrackers() {
	testenv.Must(s, s.env.Client.DeleteAllOf(context.Background(), &v1beta1.ResourceTracker{}))
}

// track gives an Application of some shard a tracker with that many objects on a cluster.
func (s *site) track(app, on string, count int, form v1beta1.Codec) *v1beta1.ResourceTracker {
	entries := make([]v1beta1.ManagedResource, count)
	for n := range entries {
		entries[n].Cluster, entries[n].ObjectReference = on, corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: "team", Name: fmt.Sprint(app, "-", n)}
	}
	tracker := &v1beta1.ResourceTracker{Spec: v1beta1.ResourceTrackerSpec{Type: v1beta1.TrackerVersioned, ManagedResources: entries}, ObjectMeta: metav1.ObjectMeta{
		GenerateName: app + "-", Labels: map[string]string{oam.LabelAppName: app, oam.LabelAppNamespace: "team", oam.LabelShard: app},
	}}
	if form != v1beta1.CodecNone {
		compression, err := codec.Encode(entries, form, 1<<30)
		testenv.Must(s, err)
		tracker.Spec.Compression, tracker.Spec.ManagedResources = compression, nil
	}
	testenv.Must(s, s.env.Client.Create(s.Context(), tracker))
	return tracker
}

func (s *site) isJoined() bool {
	err := s.env.Client.Get(s.Context(), client.ObjectKeyFromObject(s.secret), s.secret)
	testenv.Must(s, client.IgnoreNotFound(err))
	return err == nil
}

// parts returns the ConfigMaps that the controller heeds.
func (s *site) parts() []corev1.ConfigMap {
	var list corev1.ConfigMapList
	testenv.Must(s, s.env.Client.List(s.Context(), &list, client.InNamespace(s.Namespace), client.MatchingLabels{cluster.LabelAbandoned: "true"}))
	return list.Items
}

func (s *site) requireRefusal(err error, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			s.Fatalf("want an error with %q, got: %v", text, err)
		}
	}
}

func (s *site) abandon() {
	s.Helper()
	_, err := s.Abandon(s.Context(), "eu")
	testenv.Must(s, err)
}

// requireRecorded checks that the Secret is gone, and that the record has each object once.
func (s *site) requireRecorded(count int) {
	s.Helper()
	lines, distinct := 0, map[string]bool{}
	for _, part := range s.parts() {
		for line := range strings.Lines(part.Data["objects"]) {
			if strings.HasPrefix(line, "- ") {
				lines, distinct[line] = lines+1, true
			}
		}
	}
	if lines != count || len(distinct) != count || s.isJoined() {
		s.Fatalf("want %d objects on record and no Secret, got %d, of which %d differ; Secret: %v", count, lines, len(distinct), s.isJoined())
	}
}

func request(verb, resource string) testenv.Match {
	return func(r testenv.Request) bool { return r.Verb == verb && r.Resource == resource }
}

func TestDetaching(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, testenv.Options{CRDs: true})
	run := func(name string, test func(*site)) { t.Run(name, func(t *testing.T) { test(newSite(t, env)) }) }

	run("a cluster that is not in use", func(s *site) {
		s.track("shop", "us", 1, v1beta1.CodecNone)
		testenv.Must(s, s.Detach(s.Context(), "eu"))
		s.requireRecorded(0)
		s.requireRefusal(s.Detach(s.Context(), "eu"), `there is no cluster "eu"`)
		_, err := s.Abandon(s.Context(), "eu")
		s.requireRefusal(err, `there is no cluster "eu"`)
	})

	run("trackers of every form and page count", func(s *site) {
		for range trackerPageItems {
			s.track("aside", "", 1, v1beta1.CodecNone)
		}
		s.track("plain", "eu", 1, v1beta1.CodecNone)
		s.track("gzip", "eu", 1, v1beta1.CodecGzip)
		s.track("zstd", "eu", 2, v1beta1.CodecZstd)
		s.track("zstd", "eu", 1, v1beta1.CodecZstd)
		s.requireRefusal(s.Detach(s.Context(), "eu"), "team/plain (objects: 1)", "team/gzip", "team/zstd (objects: 2)", "--abandon")
		s.abandon()
		s.requireRecorded(4)
		want := map[string]string{"cluster": "eu", "secretUID": string(s.secret.UID), "endpoint": "", "objects": `team/gzip:
- v1 ConfigMap team/gzip-0
team/plain:
- v1 ConfigMap team/plain-0
team/zstd:
- v1 ConfigMap team/zstd-0
- v1 ConfigMap team/zstd-1
`}
		if diff := cmp.Diff(want, s.parts()[0].Data); diff != "" {
			s.Errorf("the record (-want +got):\n%s", diff)
		}
	})

	run("what cannot be read is not taken for unused", func(s *site) {
		tracker := s.track("shop", "us", 1, v1beta1.CodecZstd)
		env.Update(s, tracker, func() { tracker.Spec.Compression.Data = "AAAA" })
		s.requireRefusal(s.Detach(s.Context(), "eu"), "may be in use", tracker.Name, "team/shop")
		rule := s.proxy.Fail(s, http.StatusForbidden, request("list", "resourcetrackers"))
		s.requireRefusal(s.Detach(s.Context(), "eu"), "cannot tell")
		_, err := s.Abandon(s.Context(), "eu")
		s.requireRefusal(err, "cannot tell")
		if !s.isJoined() {
			s.Fatal("the Secret is gone")
		}
		rule.Lift()
		s.abandon()
		s.requireRecorded(1)
	})

	run("a run that arrives meanwhile", func(s *site) {
		s.proxy.Before(s, request("delete", "secrets"), func(testenv.Request) { s.track("late", "eu", 1, v1beta1.CodecNone) })
		s.requireRefusal(s.Detach(s.Context(), "eu"), "team/late")
		if !s.isJoined() || s.secret.Labels["stage"] != "live" || string(s.secret.Data[cluster.KeyToken]) != token {
			s.Fatal("the Secret was not put back")
		}
		s.forgetTrackers()
		s.abandon()
		s.requireRecorded(1)
	})

	run("a Secret that was deleted by hand", func(s *site) {
		s.track("shop", "eu", 2, v1beta1.CodecNone)
		testenv.Must(s, env.Client.Delete(s.Context(), s.secret))
		state := func() string {
			all, err := s.List(s.Context(), Cluster{}, labels.Everything())
			testenv.Must(s, err)
			return fmt.Sprint(all[1].Name, " ", all[1].State, all[1].Applications)
		}
		s.requireRefusal(s.Detach(s.Context(), "eu"), "team/shop", "--abandon")
		before := state()
		s.abandon()
		s.forgetTrackers()
		s.abandon()
		s.requireRecorded(2)
		if after := state(); before != "eu missing[team/shop]" || after != "eu abandoned[team/shop]" {
			s.Errorf("it is listed as %q, and then as %q", before, after)
		}
	})

	// Two parts make five writes: both drafts, the Secret, and both labels.
	const large = 9000
	for failing := range int32(5) {
		run(fmt.Sprintf("a large record whose write %d fails", failing+1), func(s *site) {
			s.track(strings.Repeat("a", 50), "eu", large, v1beta1.CodecZstd)
			var writes atomic.Int32
			rule := s.proxy.Fail(s, http.StatusInternalServerError, func(r testenv.Request) bool { return r.IsWrite() && writes.Add(1) > failing })
			if _, err := s.Abandon(s.Context(), "eu"); err == nil {
				s.Fatal("it did not fail")
			}
			rule.Lift()
			if len(s.parts()) > 0 {
				s.forgetTrackers() // as the controller now may
			}
			s.abandon()
			s.requireRecorded(large)
			if len(s.parts()) != 2 {
				s.Errorf("the record has %d parts", len(s.parts()))
			}
		})
	}
}
