// Package v1alpha1 has the requests and responses of Mizzen's lifecycle hooks, for servers that are written in Go.
// They travel on Cluster API's protocol for runtime extensions, and this package needs nothing of Cluster API.
package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// APIVersion is that of the hooks.
	APIVersion = "hooks.mizzen.dev/v1alpha1"
	// DiscoveryAPIVersion is Cluster API's.
	DiscoveryAPIVersion = "hooks.runtime.cluster.x-k8s.io/v1alpha1"
	// DiscoveryPath is where a server lists its handlers.
	DiscoveryPath = "/" + DiscoveryAPIVersion + "/discovery"
)

// Hook is a point in an Application's life.
type Hook string

// Path is where a server answers for one handler.
func (h Hook) Path(handler string) string {
	return "/" + APIVersion + "/" + strings.ToLower(string(h)+"/"+handler)
}

// Status says whether a call has succeeded.
type Status string

// The values of Status.
const (
	Success Status = "Success"
	Failure Status = "Failure"
)

// Response is in every response.
type Response struct {
	Status Status `json:"status"`
	// Message is shown to the Application's users, so it should not change while the cause stays the same.
	Message string `json:"message,omitempty"`
}

// RetryResponse answers a hook that can block.
type RetryResponse struct {
	Response
	// RetryAfterSeconds, if above 0, blocks for that long. The hook is then called again.
	RetryAfterSeconds int32 `json:"retryAfterSeconds,omitempty"`
}

// FailurePolicy says what becomes of a call that gets no proper answer.
type FailurePolicy string

// The failure policies.
const (
	Fail   FailurePolicy = "Fail"
	Ignore FailurePolicy = "Ignore"
)

// DiscoveryRequest asks for a server's handlers.
type DiscoveryRequest struct{ metav1.TypeMeta }

// DiscoveryResponse lists a server's handlers.
type DiscoveryResponse struct {
	Response
	Handlers []Handler `json:"handlers"`
}

// Handler is one function of a server.
type Handler struct {
	// Name is a DNS label, and unique in the server.
	Name        string      `json:"name"`
	RequestHook RequestHook `json:"requestHook"`
	// TimeoutSeconds is at most 30. Zero means 10.
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
	// FailurePolicy is Fail unless it is given.
	FailurePolicy FailurePolicy `json:"failurePolicy,omitempty"`
}

// RequestHook names the hook that a handler is for.
type RequestHook struct {
	APIVersion string `json:"apiVersion"`
	Hook       Hook   `json:"hook"`
}
