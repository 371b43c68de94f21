package catalog

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

func TestVersionRules(t *testing.T) {
	for name, tc := range map[string]struct{ version, annotation, revision, fault string }{
		"revisions are counted by default": {},
		"spec.version names one":           {version: "1.20.0", revision: "web-v1.20.0"},
		"so does the annotation":           {annotation: "beta", revision: "web-vbeta"},
		"but not both":                     {version: "1.0.0", annotation: "beta", fault: "keep one"},
		"a version has three parts":        {version: "1.2", fault: "three integers"},
		"and no prefix":                    {version: "v1.2.0", fault: "three integers"},
		"the name must be an object's":     {annotation: "Beta_1", fault: `"web-vBeta_1" cannot be`},
	} {
		t.Run(name, func(t *testing.T) {
			d := View(&v1beta1.TraitDefinition{
				ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: map[string]string{oam.AnnotationRevisionName: tc.annotation}},
				Spec:       v1beta1.TraitDefinitionSpec{Version: tc.version},
			})
			err := d.CheckVersion()
			if (err != nil) != (tc.fault != "") || !strings.Contains(fmt.Sprint(err), tc.fault) {
				t.Errorf("CheckVersion gives %v, want %q", err, tc.fault)
			}
			if got := d.NamedRevision(); err == nil && got != tc.revision {
				t.Errorf("NamedRevision is %q, want %q", got, tc.revision)
			}
		})
	}
}

func TestAPartialVersionPicksTheHighestMatch(t *testing.T) {
	var revisions []*v1beta1.DefinitionRevision
	for _, version := range []string{"1.9.0", "1.10.0", "1.10.0-rc1", "1.x", "1.1.5", "10.0.0", "2", "2.1.0"} {
		revisions = append(revisions, &v1beta1.DefinitionRevision{
			ObjectMeta: metav1.ObjectMeta{Name: RevisionName("web", version)},
			Spec: v1beta1.DefinitionRevisionSpec{
				DefinitionType: v1beta1.DefinitionTrait, TraitDefinition: &v1beta1.TraitDefinition{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
			},
		})
	}
	for typ, want := range map[string]string{
		"web@v1": "web-v1.10.0", "web@v1.1": "web-v1.1.5", "web@v2": "web-v2", "web@v1.x": "web-v1.x", "web@v3": "", "web@1": "", "web@": "", "web": "",
	} {
		var got string
		if picked := (Use{Kind: v1beta1.DefinitionTrait, Type: typ}).Pick(revisions, true); picked != nil {
			got = picked.Name
		}
		if got != want {
			t.Errorf("%s picks %q, want %q", typ, got, want)
		}
	}
}
