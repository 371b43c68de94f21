package revision

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func login(labels, password string) string {
	return fmt.Sprintf(`secrets {apiVersion: v1, kind: Secret, type: Opaque, data: {password: %[2]s},
		metadata: {name: login, namespace: shop, labels: {%[1]s}, annotations: {applied: %[2]s}}}`, labels, password)
}

func splitOf(t *testing.T, sources ...string) Split {
	t.Helper()
	split, err := SplitSecrets(snapshotOf(t, sources...), func(content string) (string, error) {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(content))), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return split
}

func TestARevisionMatchesInEitherForm(t *testing.T) {
	stored := splitOf(t, login("copy: me", "sesame"))
	for name, tc := range map[string]struct {
		source string
		want   bool
	}{
		"the same Secret":            {login("copy: me", "sesame"), true},
		"one that delivery labelled": {login("copy: me, app.oam.dev/appRevision: app-v2", "sesame"), true},
		"another value":              {login("copy: me", "other"), false},
		"another label":              {login("copy: you", "sesame"), false},
	} {
		for form, snapshot := range map[string]*v1beta1.Snapshot{"a placeholder": stored.Snapshot, "the value inside": stored.Whole} {
			if got := splitOf(t, tc.source).Matches(&Revision{Snapshot: snapshot}); got != tc.want {
				t.Errorf("%s against %s: got %t", name, form, got)
			}
		}
	}
	if HoldsSecrets(stored.Snapshot) || !HoldsSecrets(stored.Whole) {
		t.Error("the two forms are not told apart")
	}
}

func TestPlaceholdersAreFilledForTheirOwnRevisionAlone(t *testing.T) {
	split := splitOf(t, login("copy: me, oam.dev/render-hash: hash-of-sesame", "sesame"), `configmaps {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {copy: me}}}`)
	component := v1beta1.Component{Name: "c", Type: TypeRefObjects, Properties: &runtime.RawExtension{
		Raw: []byte(`{"objects": [{"resource": "configmap", "name": "a"}, {"resource": "secret", "labelSelector": {"copy": "me"}}]}`),
	}}
	whole, err := ReferredBy(split.Whole, component)
	if err == nil {
		component, err = ReferredBy(split.Snapshot, component)
	}
	if err != nil || !HasPlaceholders(component) || strings.Contains(string(component.Properties.Raw), "sesame") {
		t.Fatalf("got %s and %v, want a placeholder", component.Properties.Raw, err)
	}
	load := func(hash string) (json.RawMessage, error) { return split.Secrets[hash], nil }
	if filled, err := FillSecrets(split.Snapshot, component, load); err != nil || string(filled.Properties.Raw) != string(whole.Properties.Raw) {
		t.Errorf("got %s and %v, want %s", filled.Properties.Raw, err, whole.Properties.Raw)
	}
	if _, err := FillSecrets(&v1beta1.Snapshot{}, component, load); err == nil {
		t.Error("another revision's placeholder was filled")
	}
}

func TestPublicURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://ci:token@example.com:8443/a%2Fb.yaml?token=x#y": "https://example.com:8443/a%2Fb.yaml",
		"https://token@example.com/a.yaml":                       "https://example.com/a.yaml",
		"HTTPS://example.com/a b.yaml":                           "HTTPS://example.com/a b.yaml",
		"https://ci:token@example.com:port":                      "",
	} {
		if got := PublicURL(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
