package steps

import (
	"fmt"
	"strings"
	"testing"
	"time"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
	"mizzen.dev/mizzen/test/fakenet"
)

func TestNoCallOfATemplateReachesAMetadataAddress(t *testing.T) {
	ctx, server := fakenet.AsMetadata(t)
	provider := &cuev1alpha1.Package{Spec: cuev1alpha1.PackageSpec{
		Path:      "ext/p",
		Provider:  &cuev1alpha1.Provider{Protocol: "https", Endpoint: "https://" + server},
		Templates: map[string]string{"f.cue": `#F: {#do: "f", #provider: "p", $params: {}, $returns?: {...}}`},
	}}
	provider.Name, provider.Annotations = "p", map[string]string{AnnotationVerifyTLS: "false"}
	e := Calling(cueeval.NewInProcess(), Options{Limits: DefaultLimits, Packages: Fixed(provider)}, nil, NewWeb(time.Minute, web.Limits{ReplyBytes: testReplyBytes}))
	for name, req := range map[string]cueeval.ComponentRequest{
		"http":         oneCall("http.#Get", fmt.Sprintf(`url: "http://%s"`, server)),
		"a provider":   component("import \"ext/p\"\nc: p.#F, output: c.$returns"),
		"a repository": oneCall("config.#HelmRepository", fmt.Sprintf(`url: "http://%s"`, server)),
		"a registry":   oneCall("config.#ImageRegistry", fmt.Sprintf(`{registry: %q, insecure: true}`, server)),
	} {
		// The checks of vela/config give the failure as their result.
		answer, err := e.Component(ctx, req)
		if got := fmt.Sprint(string(answer.Workload), err); !strings.Contains(got, "link-local or metadata address") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
