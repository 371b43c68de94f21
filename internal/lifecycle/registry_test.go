package lifecycle

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

func TestAnExtensionGoesBackOnlyWithItsWatch(t *testing.T) {
	at := func(version string) *extensions.RuntimeExtension {
		return &extensions.RuntimeExtension{ObjectMeta: metav1.ObjectMeta{Name: "freeze", ResourceVersion: version}}
	}
	r := NewRegistry(nil, 1)
	r.update(at("8"), at("9"))
	r.Tried(at("12"))
	r.update(at("9"), at("10"))
	if got := r.byName["freeze"].ResourceVersion; got != "12" {
		t.Errorf("a late event has left version %s, want 12", got)
	}
	r.update(at("10"), at("3"))
	if got := r.byName["freeze"].ResourceVersion; got != "3" {
		t.Errorf("a restore has left version %s, want 3", got)
	}
}
