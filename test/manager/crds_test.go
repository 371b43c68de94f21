package manager

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"mizzen.dev/mizzen/test/testenv"
)

const crdFix = "kubectl apply --server-side"

func crd(plural string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: plural + ".core.oam.dev"}}
}

// waitPublished waits for the server's description of our kinds, which lags behind the CRDs, to have text or lose it.
func waitPublished(t *testing.T, plane *testenv.Env, path, text string, want bool) {
	t.Helper()
	api := discovery.NewDiscoveryClientForConfigOrDie(plane.Config).RESTClient()
	testenv.Eventually(t, path+" to change", func() error {
		document, err := api.Get().AbsPath(path).DoRaw(t.Context())
		if err == nil && strings.Contains(string(document), text) != want {
			return fmt.Errorf("that it has %q is not %t", text, want)
		}
		return err
	})
}

// The steps damage the CRDs further and further, on a control plane of their own.
func TestCRDsThatCannotHoldWhatIsStored(t *testing.T) {
	t.Parallel()
	plane := testenv.New(t, testenv.Options{CRDs: true})
	const openAPI = "/openapi/v3/apis/core.oam.dev/v1beta1"
	edit := func(plural string, change func(version *apiextensionsv1.CustomResourceDefinitionVersion, spec map[string]apiextensionsv1.JSONSchemaProps)) {
		object := crd(plural)
		plane.Update(t, object, func() {
			version := &object.Spec.Versions[0]
			change(version, version.Schema.OpenAPIV3Schema.Properties["spec"].Properties)
			version.Schema.OpenAPIV3Schema.Description = "edited " + object.ResourceVersion
		})
		waitPublished(t, plane, openAPI, object.Spec.Versions[0].Schema.OpenAPIV3Schema.Description, true)
	}
	trusted, restricted := testenv.NewProxy(t, plane.Config), testenv.NewProxy(t, plane.Config)
	restricted.Fail(t, http.StatusForbidden, on("customresourcedefinitions"))
	eitherWay := func(check func(*testenv.Manager), flags ...string) {
		for _, proxy := range []*testenv.Proxy{trusted, restricted} {
			m := env.LaunchManager(t, proxy.Config, flags...)
			check(m)
			m.Kill()
		}
	}
	starts := func(m *testenv.Manager) {
		m.WaitReady(t)
		lacks(t, m.Log(t), "not checked")
	}
	compress := "--feature-gates=ZstdResourceTracker=true,GzipApplicationRevision=true"

	for _, kind := range []string{"Application", "ApplicationRevision", "ResourceTracker"} {
		waitPublished(t, plane, openAPI, `"dev.oam.core.v1beta1.`+kind+`"`, true)
	}
	eitherWay(starts, compress)

	for _, plural := range []string{"resourcetrackers", "applicationrevisions"} {
		edit(plural, func(_ *apiextensionsv1.CustomResourceDefinitionVersion, spec map[string]apiextensionsv1.JSONSchemaProps) {
			delete(spec, "compression")
		})
	}
	eitherWay(starts)
	eitherWay(func(m *testenv.Manager) {
		fails(t, m, crdFix, "ZstdResourceTracker", "GzipApplicationRevision",
			"resourcetrackers.core.oam.dev would drop spec.compression.type, spec.compression.data",
			"applicationrevisions.core.oam.dev would drop spec.compression.type, spec.compression.data")
	}, compress)

	edit("resourcetrackers", func(_ *apiextensionsv1.CustomResourceDefinitionVersion, spec map[string]apiextensionsv1.JSONSchemaProps) {
		entry := spec["managedResources"].Items.Schema.Properties
		delete(entry, "skipGC")
		entry["raw"] = apiextensionsv1.JSONSchemaProps{Type: "object"}
	})
	edit("applications", func(version *apiextensionsv1.CustomResourceDefinitionVersion, _ map[string]apiextensionsv1.JSONSchemaProps) {
		version.Subresources = nil
	})
	eitherWay(func(m *testenv.Manager) {
		fails(t, m, crdFix, "applications.core.oam.dev lacks the status subresource",
			"resourcetrackers.core.oam.dev would drop spec.managedResources.skipGC, spec.managedResources.raw.*")
	})

	for _, plural := range []string{"resourcetrackers", "traitdefinitions"} {
		testenv.Must(t, plane.Client.Delete(t.Context(), crd(plural)))
		waitPublished(t, plane, "/apis/core.oam.dev/v1beta1", plural, false)
	}
	eitherWay(func(m *testenv.Manager) {
		fails(t, m, crdFix, "missing, or not serving the version needed: resourcetrackers.core.oam.dev, traitdefinitions.core.oam.dev;")
	}, "--enable-sharding")

	if writes := append(trusted.Requests(), restricted.Requests()...).Filter(testenv.Request.IsWrite); len(writes) > 0 {
		t.Errorf("the checks wrote:\n%s", writes)
	}
}

func TestSchemasThatCannotBeReadAtAllGiveAWarning(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Fail(t, http.StatusForbidden, func(r testenv.Request) bool {
		return r.Resource == "customresourcedefinitions" || strings.HasPrefix(r.Path, "/openapi/")
	})
	contains(t, s.start(t).Log(t), "The CRDs' schemas are not checked")
}

func TestAFailedReadOfACRDIsNotTakenForAPass(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Fail(t, http.StatusInternalServerError, on("customresourcedefinitions"))
	fails(t, s.launch(t), "customresourcedefinitions/applications.core.oam.dev", testenv.Refusal)
}
