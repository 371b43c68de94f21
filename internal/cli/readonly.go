package cli

import (
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// readOnly lets through only reads and dry runs. Commands that promise to write nothing share code with the controller, and the
// promise must hold however that code changes.
type readOnly struct{ next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && request.URL.Query().Get("dryRun") != metav1.DryRunAll {
		if request.Body != nil {
			defer request.Body.Close()
		}
		return nil, fmt.Errorf("this command writes nothing, so its %s was not sent", request.Method)
	}
	return r.next.RoundTrip(request)
}
