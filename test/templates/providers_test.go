package templates_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/deliver/steps"
)

func TestAProviderIsVerifiedAndMayRefuse(t *testing.T) {
	s := newScene(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/no/") {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, `{"word":"hello"}`)
	}))
	t.Cleanup(server.Close)
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	cases := map[string]struct {
		path        string
		annotations map[string]string
		failure     string
	}{
		"untrusted":  {failure: "failed to verify certificate"},
		"trusted":    {annotations: map[string]string{steps.AnnotationCABundle: ca}},
		"unverified": {annotations: map[string]string{steps.AnnotationVerifyTLS: "false"}},
		"refusing":   {path: "/no", annotations: map[string]string{steps.AnnotationCABundle: ca}, failure: "answered with status 400"},
		"ignoring":   {path: "/no", annotations: map[string]string{steps.AnnotationCABundle: ca, steps.AnnotationIgnoreErrors: "true"}},
	}
	for name, tc := range cases {
		p := s.pkg(name, fmt.Sprintf(`#Ask: {#do: "ask", #provider: %q, $params: {}, $returns?: {...}}`, name))
		p.Annotations, p.Spec.Provider = tc.annotations, &cuev1alpha1.Provider{Protocol: "https", Endpoint: server.URL + tc.path}
		s.create(p)
	}
	env.StartManager(t, env.Config)
	apps := map[string]*v1beta1.Application{}
	for name := range cases {
		apps[name] = s.submit(name, fmt.Sprintf("import \"ext/%s\"\nc: %[1]s.#Ask\noutput: data: c.$returns", name))
	}
	for name, tc := range cases {
		if tc.failure != "" {
			s.waitMessage(apps[name], tc.failure)
		} else {
			s.requireData(apps[name], map[string]string{"word": "hello"})
		}
	}
}
