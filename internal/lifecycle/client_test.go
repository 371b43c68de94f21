package lifecycle

import (
	"testing"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// No test cluster has DNS for Services.
func TestTheBaseOfAService(t *testing.T) {
	for want, service := range map[string]extensions.ServiceReference{
		"https://hooks.platform.svc:443":     {Namespace: "platform", Name: "hooks"},
		"https://hooks.platform.svc:9443/v1": {Namespace: "platform", Name: "hooks", Port: 9443, Path: "/v1/"},
	} {
		if got := baseURL(extensions.ClientConfig{Service: &service}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
