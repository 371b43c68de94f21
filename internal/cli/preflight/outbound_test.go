package preflight

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/api/core/v1beta1"
	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/egress"
)

func levelsOf(subject Subject) (levels []Level) {
	for _, finding := range subject.Findings {
		levels = append(levels, finding.Level)
	}
	return levels
}

// The checks connect to nothing, so these addresses are only text.
func TestWhatIsSaidOfAStepThatCallsOut(t *testing.T) {
	for name, tc := range map[string]struct {
		stepType, properties string
		want                 []Level
	}{
		"it would fail if refused":  {"webhook@v2", `{"url": {"value": "https://hooks.test"}}`, []Level{Note}},
		"it ignores errors":         {"request", `{"url": "https://hooks.test", "ignoreErrors": true}`, nil},
		"it has a metadata address": {"request", `{"url": "http://[fe80::1]:80/a", "ignoreErrors": true}`, []Level{AtNextRun}},
		"its mail server has one":   {"notification", `{"email": {"from": {"host": "169.254.0.1"}}}`, []Level{AtNextRun, Note}},
		"it calls a sidecar":        {"request", `{"url": "http://localhost:8081", "ignoreErrors": true}`, []Level{AtNextRun}},
		"it only stores one":        {"export2config", `{"url": "http://169.254.0.1"}`, nil},
	} {
		var subject Subject
		Rules{Denied: egress.LoopbackUnless(nil)}.checkCall("step", tc.stepType, []byte(tc.properties), &subject)
		if diff := cmp.Diff(tc.want, levelsOf(subject)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestWhatIsSaidOfAProvider(t *testing.T) {
	for name, tc := range map[string]struct {
		endpoint, annotation, value string
		want                        []Level
	}{
		"https with no CA":          {"https://ipam.test", "", "", []Level{Warning, Note}},
		"it is verified already":    {"https://ipam.test", steps.AnnotationVerifyTLS, "true", []Level{Note}},
		"it is not to be verified":  {"https://ipam.test", steps.AnnotationVerifyTLS, "false", []Level{Note}},
		"its CA is no certificate":  {"https://ipam.test", steps.AnnotationCABundle, "none", []Level{Blocker, Note}},
		"it is a sidecar":           {"http://127.0.0.1:8081", steps.AnnotationIgnoreErrors, "true", []Level{Blocker}},
		"http that ignores errors":  {"http://ipam.test", steps.AnnotationIgnoreErrors, "true", nil},
		"it has a metadata address": {"http://169.254.0.1", steps.AnnotationIgnoreErrors, "true", []Level{Blocker}},
	} {
		p := &cuev1alpha1.Package{Spec: cuev1alpha1.PackageSpec{Provider: &cuev1alpha1.Provider{Endpoint: tc.endpoint}}}
		p.Annotations = map[string]string{tc.annotation: tc.value}
		var subject Subject
		Rules{Denied: egress.LoopbackUnless(nil)}.checkProvider(p, &subject)
		if diff := cmp.Diff(tc.want, levelsOf(subject)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestWhatIsSaidOfAConfigStep(t *testing.T) {
	for name, tc := range map[string]struct {
		rules     Rules
		namespace string
		want      []Level
	}{
		"in another namespace": {Rules{}, "vela-system", []Level{AtNextRun}},
		"in its own":           {Rules{}, "shop", nil},
		"with an author":       {Rules{LeastPrivilege: true}, "vela-system", nil},
	} {
		var snapshot v1beta1.Snapshot
		manifest := `{"metadata": {"namespace": "shop"}, "spec": {"workflow": {"steps": [{"name": "save", "type": "create-config", "properties": {"namespace": %q}}]}}}`
		if err := json.Unmarshal(fmt.Appendf(nil, manifest, tc.namespace), &snapshot.Application); err != nil {
			t.Fatal(err)
		}
		var subject Subject
		tc.rules.checkConfigSteps(&snapshot.Application, &snapshot, &subject)
		if diff := cmp.Diff(tc.want, levelsOf(subject)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
