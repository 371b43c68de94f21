package apply_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"mizzen.dev/mizzen/internal/kube/apply"
)

func TestKindFilter(t *testing.T) {
	ingress := schema.GroupVersionKind{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"}
	for text, allowed := range map[string]bool{
		"": true,
		"whitelist:Secret.v1, Ingress.v1.networking.k8s.io": true,
		"whitelist:Secret.v1":                               false,
		"Secret.v1":                                         false,
		"blacklist:Secret.v1":                               true,
		"blacklist:Ingress.v1.networking.k8s.io":            false,
	} {
		if filter, err := apply.ParseKindFilter(text); err != nil || filter.Allows(ingress) != allowed {
			t.Errorf("%q: allows an Ingress: %t, %v", text, filter.Allows(ingress), err)
		}
	}
	for _, text := range []string{"greylist:Secret.v1", "whitelist:", "whitelist:Secret"} {
		if _, err := apply.ParseKindFilter(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
