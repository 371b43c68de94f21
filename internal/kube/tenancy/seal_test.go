package tenancy

import (
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
)

// A change of the recipe, or of how a type is encoded, would hold every Application after an upgrade.
func TestStoredSealsStillHold(t *testing.T) {
	var stored struct {
		Application v1beta1.Application
		Workflow    v1alpha1.Workflow
		Policy      v1alpha1.Policy
	}
	recording, err := os.ReadFile("testdata/sealed-0.1.0.yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(recording, &stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	sealer, stranger := &Sealer{key: []byte("the key that the recording has..")}, &Sealer{key: []byte("some other key of the same size.")}
	for _, document := range []Document{OfApplication(&stored.Application), OfWorkflow(&stored.Workflow), OfPolicy(&stored.Policy)} {
		if !sealer.IsSealed(document) {
			seal, err := sealer.Seal(document)
			t.Errorf("the %s would now be sealed %s (%v)", document.Kind, seal, err)
		}
		if stranger.IsSealed(document) {
			t.Errorf("the seal of the %s holds under another key", document.Kind)
		}
	}
}
