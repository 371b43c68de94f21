package extensions_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestTheKindsAreOptionalAndFreeUntilUsed(t *testing.T) {
	bare := &testenv.Env{ManagerEnv: env.ManagerEnv}
	testenv.Must(t, bare.Start(testenv.Options{Definitions: true}))
	t.Cleanup(func() { testenv.Must(t, bare.Stop()) })
	paths, err := filepath.Glob(filepath.Join(testenv.Root(), "charts", "mizzen", "crds", "extensions.*"))
	testenv.Must(t, err)
	var crds []*unstructured.Unstructured
	for _, path := range paths {
		text, err := os.ReadFile(path)
		testenv.Must(t, err)
		crd := testenv.Objects(t, string(text))[0]
		testenv.Must(t, bare.Client.Delete(t.Context(), crd))
		bare.WaitGone(t, crd.DeepCopy())
		crds = append(crds, crd)
	}

	proxy := testenv.NewProxy(t, bare.Config)
	manager := bare.StartManager(t, proxy.Config, restlessFlags...)
	manager.WaitLog(t, "A feature is off until its CRDs are installed")
	s := &scene{T: t, namespace: bare.Namespace(t)}
	app := &v1beta1.Application{ObjectMeta: s.meta("plain"), Spec: v1beta1.ApplicationSpec{Components: []v1beta1.Component{
		{Name: "note", Type: "k8s-objects", Properties: new(s.raw("{objects: [{apiVersion: v1, kind: ConfigMap}]}"))},
	}}}
	testenv.Must(t, bare.Client.Create(t.Context(), app))
	bare.WaitFor(t, app, "an Application to run", func() bool { return app.Status.Phase == "running" })

	for _, crd := range crds {
		testenv.Must(t, bare.Client.Create(t.Context(), crd))
	}
	s.until("a watch of each kind that users write", func() bool {
		return len(proxy.Open().Filter(func(r testenv.Request) bool { return r.Group == extensions.GroupVersion.Group })) == 6
	})
	s.expect("other requests for them", proxy.Requests().Filter(func(r testenv.Request) bool {
		return r.Resource == "nodes" || strings.HasSuffix(r.Group, "cluster.x-k8s.io") || r.Group == extensions.GroupVersion.Group && r.IsWrite()
	}), testenv.Requests{})

	resource := s.resource("assets", s.raw("{}"))
	testenv.Eventually(t, "the kind to be served", func() error { return bare.Client.Create(t.Context(), resource) })
	bare.WaitFor(t, resource, "a verdict", func() bool { return conditionOf(resource).Reason == extensions.ReasonReferenceNotFound })
}

func TestWithoutANamespaceNothingIsMarked(t *testing.T) {
	env.StartManager(t, env.Config, "--ignore-definition-without-controller-version")
	s := newAzureScene(t)
	account := s.account("assets")
	s.deliver(account)
	s.expect("annotations", len(account.Annotations), 0)
	s.remove(account)
}

func TestOnlyTheMasterShardDoesTheWork(t *testing.T) {
	proxy := testenv.NewProxy(t, env.Config)
	env.StartManager(t, proxy.Config, append(plainFlags, "--enable-sharding", "--shard-id=second")...).WaitIdle(t, 0)
	env.StartManager(t, env.Config, append(plainFlags, "--enable-sharding")...)
	s := newAzureScene(t)
	s.deliver(s.account("assets"))
	s.expect("the other shard's requests", proxy.Requests().Filter(func(r testenv.Request) bool {
		return r.Group == extensions.GroupVersion.Group && (r.IsWrite() || !slices.Contains([]string{"deliverywindows", "runtimeextensions", "operatorregistrations"}, r.Resource))
	}), testenv.Requests{})
}

func TestEachSubscriptionHasABucket(t *testing.T) {
	proxy := testenv.NewProxy(t, env.Config)
	env.StartManager(t, proxy.Config, append(plainFlags, "--external-rate-limit", "--external-rate-limit-qps=0.0001", "--external-rate-limit-burst=2")...)
	s, elsewhere := newAzureScene(t), newAzureScene(t)
	s.deliver(s.account("first")) // one pass to write it, and one to read it
	second := s.account("second")
	s.create(second)
	s.until("its pass to reach the bucket", func() bool {
		return len(proxy.Requests().Filter(func(r testenv.Request) bool {
			return r.Name == "login" && r.Namespace == s.namespace && r.Verb == "get"
		})) > 2
	})
	elsewhere.deliver(elsewhere.account("first"))
	s.expect("the second exists", s.arm.has(s.arm.id("second")), false)
}

func TestWorkloadIdentityUnderTheChartsNarrowRoles(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	testenv.Must(t, os.WriteFile(token, []byte(clientSecret), 0o600))
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", token)
	s, barred := newAzureScene(t), newAzureScene(t)
	env.Update(t, s.provider, func() {
		s.provider.Spec.Azure.Auth, s.provider.Spec.Azure.SecretRef = extensions.AzureWorkloadIdentity, nil
	})
	env.StartManager(t, chartAccount(t, s.namespace), plainFlags...)

	account := s.account("assets")
	account.Spec.Outputs = &extensions.Outputs{SecretName: "out", Values: []extensions.Output{{Key: "name", Pointer: "/name"}}}
	s.deliver(account)
	s.setKey("out", "name", "spoilt")
	s.waitKey("out", "name", "assets")
	s.remove(account)

	account = barred.account("assets")
	barred.create(account)
	barred.waitReason(account, extensions.ReasonFailed, warning, "forbidden")
}

// This one calls Azure, and only if it is given an identity. It makes and deletes the resource group mizzen-test.
func TestARealSubscription(t *testing.T) {
	spec, secret := os.Getenv("MIZZEN_AZURE_PROVIDER"), os.Getenv("MIZZEN_AZURE_CLIENT_SECRET")
	if spec == "" || secret == "" {
		t.Skip("MIZZEN_AZURE_PROVIDER and MIZZEN_AZURE_CLIENT_SECRET are not set")
	}
	confined := env.ManagerEnv
	env.ManagerEnv = nil
	t.Cleanup(func() { env.ManagerEnv = confined })
	env.StartManager(t, env.Config, plainFlags...)
	s := newScene(t)
	s.secret("login", "clientSecret", secret)
	azure := &extensions.AzureProvider{
		Auth: extensions.AzureClientSecret, SecretRef: &extensions.SecretReference{Namespace: s.namespace, Name: "login"}, AllowedScopes: []string{"resourceGroups/mizzen-test"},
	}
	testenv.Must(t, yaml.UnmarshalStrict([]byte(spec), azure))
	s.grant(extensions.ExternalProviderSpec{Type: extensions.ProviderAzure, Azure: azure})
	group := s.resource("group", s.raw(`{type: Microsoft.Resources/resourceGroups, apiVersion: "2024-03-01", name: mizzen-test, body: {location: westeurope}}`))
	s.deliver(group)
	s.delete(group)
	testenv.Must(t, wait.PollUntilContextTimeout(t.Context(), time.Second, 10*time.Minute, false, func(ctx context.Context) (bool, error) {
		err := env.Client.Get(ctx, client.ObjectKeyFromObject(group), group)
		return err != nil, client.IgnoreNotFound(err)
	}))
}
