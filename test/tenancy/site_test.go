// Package tenancy_test runs mizzen-core under least privilege, with the roles, webhooks and arguments that the chart renders.
package tenancy_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testchart"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	releaseNamespace = "delivery"
	// unchecked is a group whose writes skip the webhooks, as everyone's do while those are off.
	unchecked = "unchecked"
)

// site is an API server for the chart, a member cluster, and two web servers of which one is allowed.
type site struct {
	*testenv.Env
	member          *testenv.Env
	memberProxy     *testenv.Proxy
	allowed, barred *testenv.ChartServer
	// installed and args are those of the present release, and seals says whether its admission does.
	installed []client.Object
	args      []string
	seals     bool
}

func newSite(t *testing.T) *site {
	s := &site{Env: testenv.New(t, testenv.Options{Definitions: true}), member: testenv.New(t, testenv.Options{})}
	s.barred = testenv.NewChartServer(t, false, nil)
	login := testenv.RequireLogin("reader", "letmein")
	s.allowed = testenv.NewChartServer(t, false, func(w http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, s.barred.URL, http.StatusFound)
		case "/json":
			_, _ = w.Write([]byte("{}"))
		default:
			return login(w, r)
		}
		return false
	})
	s.memberProxy = testenv.NewProxy(t, s.member.Config)
	access := s.memberProxy.Config
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: releaseNamespace}},
		// It stands in for a cluster's network.
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: releaseNamespace, Name: "mizzen-webhook"},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"},
		},
		&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: "edge", Labels: map[string]string{cluster.LabelCredentialType: cluster.CredentialToken}},
			Data:       map[string][]byte{cluster.KeyEndpoint: []byte(access.Host), cluster.KeyCA: access.CAData, cluster.KeyToken: []byte(access.BearerToken)},
		},
	} {
		testenv.Must(t, s.Client.Create(t.Context(), object))
	}
	s.allowed.Publish(t, "shop", "1.0.0", map[string]string{"templates/map.yaml": shopTemplate})
	return s
}

// upgrade installs the chart in place of any earlier release. It adds to the values only what the test's network needs.
func (s *site) upgrade(t *testing.T, changed map[string]any) {
	for _, object := range s.installed {
		testenv.Must(t, s.Client.Delete(t.Context(), object))
	}
	s.installed = nil
	values := testchart.OnLoopback(t)
	values["extraArgs"] = append(values["extraArgs"].([]any), "--access-review-lifetime=2s")
	if changed != nil { // The schemas of all definitions take long, and the default values show that the roles allow them.
		values["extraArgs"] = append(values["extraArgs"].([]any), "--ignore-definition-without-controller-version")
	}
	maps.Copy(values, changed)
	for _, object := range testchart.Render(t, s.Kubernetes(t), releaseNamespace, values) {
		s.install(t, object)
	}
	s.seals = slices.Contains(s.args, "--least-privilege=true") && slices.Contains(s.args, "--use-webhook=true")
}

func (s *site) install(t *testing.T, object *unstructured.Unstructured) {
	decode := func(into any) {
		testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into))
	}
	switch object.GetKind() {
	case "Deployment":
		var deployment appsv1.Deployment
		decode(&deployment)
		s.args = deployment.Spec.Template.Spec.Containers[0].Args
	case "MutatingWebhookConfiguration":
		var configuration admissionv1.MutatingWebhookConfiguration
		decode(&configuration)
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			hook.MatchConditions = append(hook.MatchConditions, admissionv1.MatchCondition{
				Name: "checked", Expression: fmt.Sprintf("!(%q in request.userInfo.groups)", unchecked),
			})
		}
		testenv.Must(t, s.Client.Create(t.Context(), &configuration))
		s.installed = append(s.installed, &configuration)
	case "ServiceAccount":
		testenv.Must(t, client.IgnoreAlreadyExists(s.Client.Create(t.Context(), object)))
	case "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "ValidatingWebhookConfiguration":
		testenv.Must(t, s.Client.Create(t.Context(), object))
		s.installed = append(s.installed, object)
	}
}

// deployment is the processes of one mode, behind one proxy that acts as the chart's service account.
type deployment struct {
	*site
	proxy *testenv.Proxy
	// shard is empty without sharding.
	shard string
	// authors has the names that may be impersonated, by the namespace that they work in.
	authors sync.Map
	// ending has the namespaces that are being deleted.
	ending sync.Map
}

func (s *site) deploy(t *testing.T, shard string, flags ...string) *deployment {
	d := &deployment{site: s, shard: shard, proxy: testenv.NewProxy(t, s.ServiceAccount(t, releaseNamespace, "mizzen"))}
	start := func(more ...string) {
		m := s.StartManager(t, d.proxy.Config, slices.Concat(s.args, flags, more)...)
		t.Cleanup(func() {
			if !t.Failed() {
				m.Stop(t) // which frees its Lease for the next mode
			}
		})
	}
	if shard == "" {
		start()
	} else {
		start("--enable-sharding", "--shard-id="+shard)
		start("--enable-sharding", "--shard-id=master")
	}
	s.waitAdmission(t)
	return d
}

func (s *site) waitAdmission(t *testing.T) {
	testenv.Eventually(t, "admission to seal, if it is on", func() error {
		probe := testenv.Objects(t, application("probe", "", "components: []"))[0]
		probe.SetNamespace(releaseNamespace)
		err := s.Client.Create(t.Context(), probe, client.DryRunAll)
		if err == nil && s.seals && probe.GetAnnotations()[oam.AnnotationIdentitySeal] == "" {
			return errors.New("there is no seal")
		}
		return err
	})
}

var modes = []struct{ name, shard string }{{"unsharded", ""}, {"sharded", "one"}}

func TestLeastPrivilege(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	values := map[string]any{
		"allowedHosts": []any{s.allowed.Listener.Addr().String()},
		"multicluster": map[string]any{"metrics": map[string]any{"enabled": true}},
		"featureGates": map[string]any{"enableApplicationScopedPolicies": true, "preDispatchDryRun": false},
		"workflow":     map[string]any{"enableExternalPackageWatchForDefaultCompiler": true},
	}
	s.upgrade(t, values)
	for _, mode := range modes {
		t.Run(mode.name, func(t *testing.T) {
			d := s.deploy(t, mode.shard)
			t.Run("cases", func(t *testing.T) {
				for name, test := range cases {
					t.Run(name, func(t *testing.T) {
						t.Parallel()
						test(d.newScene(t))
					})
				}
			})
			t.Run("the request log", d.audit)
		})
	}
	sealed := map[string]*scene{}
	if !t.Run("with a service account for the unsealed", func(t *testing.T) {
		d := s.deploy(t, "", "--unsealed-service-account=deployer")
		unsealedActsAsTheAccount(d.newScene(t))
		for _, mode := range modes {
			left := d.newScene(t)
			left.waitRunning(left.alice.submit("sealed", note(left.vault, "note")))
			sealed[mode.name] = left
		}
	}) || len(sealed) == 0 {
		return
	}
	values["leastPrivilege"], values["admissionWebhooks"] = map[string]any{"unsealedServiceAccount": "deployer"}, map[string]any{"enabled": false}
	s.upgrade(t, values)
	for _, mode := range modes {
		t.Run("without webhooks, "+mode.name, func(t *testing.T) {
			d := s.deploy(t, mode.shard)
			unsealedActsAsTheAccount(d.newScene(t))
			aSealOutlastsTheWebhooks(d.sceneIn(t, sealed[mode.name].home, sealed[mode.name].vault))
			d.audit(t)
		})
	}
}

var cases = map[string]func(*scene){
	"all work is the author's":                           allWorkIsTheAuthors,
	"copies of Secrets show nothing to a neighbour":      copiesShowNothingToANeighbour,
	"another namespace is refused (7139)":                anotherNamespaceIsRefused,
	"another identity is refused (7139)":                 anotherIdentityIsRefused,
	"repair and deletion are the author's (7139)":        repairAndDeletionAreTheAuthors,
	"an edit does not halt deletion":                     anEditDoesNotHaltDeletion,
	"a namespace can be deleted":                         aNamespaceCanBeDeleted,
	"a move between shards keeps the author":             aMoveKeepsTheAuthor,
	"members see the author":                             membersSeeTheAuthor,
	"an editor borrows and lends nothing":                anEditorBorrowsAndLendsNothing,
	"a new identity inherits nothing":                    aNewIdentityInheritsNothing,
	"what went past admission has no identity":           pastAdmissionIsNobody,
	"a Workflow or Policy has its own author":            referencesHaveAuthors,
	"an old revision is not run as the new author":       oldRevisionsStayTheirAuthors,
	"nothing of a refused revision is rendered":          aRefusedRevisionIsNotRendered,
	"nor of one that an invalid spec leaves":             aLeftoverRevisionIsNotRendered,
	"status cannot add a Secret to repair":               statusAddsNothingToRepair,
	"a refused manifest is not left for the next author": aRefusedManifestIsNotInherited,
	"a delivered Application is its parent's":            aChildIsItsParents,
	"a scoped policy chooses no identity":                aScopedPolicyChoosesNoIdentity,
	"the watches reveal nothing":                         theWatchesRevealNothing,
	"a cached chart needs its credentials":               aCachedChartNeedsCredentials,
	"only allowed hosts are reached":                     onlyAllowedHostsAreReached,
	"windows, overrides and rollbacks work":              releasesAreGuarded,
	"an instant rollback keeps to its author":            anInstantRollbackRendersNoOtherAuthorsRevision,
	"only the system's Packages count":                   onlySystemPackagesCount,
}
