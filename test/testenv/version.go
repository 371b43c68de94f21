package testenv

import (
	"testing"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
)

// Kubernetes returns the API server's version.
func (e *Env) Kubernetes(t testing.TB) string {
	t.Helper()
	info, err := discovery.NewDiscoveryClientForConfigOrDie(e.Config).ServerVersion()
	Must(t, err)
	return info.GitVersion
}

// NeedKubernetes skips a test of something that came with that minor version.
func (e *Env) NeedKubernetes(t testing.TB, minor uint, feature string) {
	t.Helper()
	if utilversion.MustParseGeneric(e.Kubernetes(t)).Minor() < minor {
		t.Skipf("%s needs Kubernetes 1.%d", feature, minor)
	}
}
