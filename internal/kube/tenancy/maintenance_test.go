package tenancy

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

type fakeTrackers struct{ hadAuthor, strays, empty bool }

func (f fakeTrackers) HaveHadAuthor() bool { return f.hadAuthor }
func (f fakeTrackers) HaveOrphaned() bool  { return f.strays }
func (f fakeTrackers) IsEmpty() bool       { return f.empty }

func TestWhoMaintainsAnApplicationWithoutASeal(t *testing.T) {
	authors, trusted := &Authors{}, &user.DefaultInfo{Name: "mizzen"}
	authors.self.Store(trusted)
	for name, tc := range map[string]struct {
		annotations map[string]string
		trackers    fakeTrackers
		defaultUser string
		want        *user.DefaultInfo
	}{
		"the controller, as before": {want: trusted},
		"the account that it names": {
			annotations: map[string]string{oam.AnnotationServiceAccount: "deployer"},
			want:        &user.DefaultInfo{Name: "system:serviceaccount:shop:deployer"},
		},
		"the default user, with its groups": {
			annotations: map[string]string{oam.AnnotationGroup: "team"}, defaultUser: "guest",
			want: &user.DefaultInfo{Name: "guest", Groups: []string{"team"}},
		},
		"nobody if its seal is broken":                 {annotations: map[string]string{oam.AnnotationIdentitySeal: "stale"}},
		"nobody if its seal was removed":               {trackers: fakeTrackers{hadAuthor: true}},
		"nobody for an earlier Application's trackers": {trackers: fakeTrackers{strays: true}},
		"nobody if nothing was delivered":              {trackers: fakeTrackers{empty: true}},
	} {
		app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Annotations: tc.annotations}}
		got, err := authors.MaintainerOf(t.Context(), app, tc.trackers, tc.defaultUser)
		if diff := cmp.Diff(tc.want, got); diff != "" || err != nil {
			t.Errorf("%s: error %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestACompanionIsBelievedOnlyForASecretBesideIt(t *testing.T) {
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}}
	for _, tc := range []struct {
		cluster, kind, namespace string
		want                     bool
	}{{"", "Secret", "shop", true}, {"", "Secret", "vault", false}, {"edge", "Secret", "shop", false}, {"", "Pod", "shop", false}} {
		key := live.Key{Cluster: tc.cluster}
		key.Kind, key.Namespace = tc.kind, tc.namespace
		if got := MayMaintainFromCompanion(app, key); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}
