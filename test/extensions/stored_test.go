package extensions_test

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/test/testenv"
)

// restore leaves an account, and the operation on it, as an earlier version did.
func (s *azureScene) restore(recording []byte, style string) {
	s.Helper()
	id, subscription := s.arm.id("assets"), "/subscriptions/"+s.arm.subscription
	var statuses map[string]extensions.ExternalResourceStatus
	testenv.Must(s, yaml.UnmarshalStrict([]byte(strings.NewReplacer(
		"$CLAIM", id, "$SERVER", s.arm.URL, "$OPERATION", s.arm.URL+subscription+"/operations/stored",
		"$ID", subscription+"/resourceGroups/shop/providers/Microsoft.Storage/storageAccounts/assets",
	).Replace(string(recording))), &statuses))
	s.arm.with(func() {
		s.arm.resources[id] = document{"location": "westeurope", "zones": []string{"1"}, "properties": document{"tier": "Hot", "provisioningState": "Succeeded"}}
		if style != atOnce {
			s.arm.operations["stored"] = &armOperation{id: id, style: style}
			s.arm.setState(id, "Updating")
		}
	})
	account := annotated(s.account("assets"), "extensions.mizzen.dev/operator-namespace", "mizzen-test")
	account.Finalizers = []string{"extensions.mizzen.dev/finalizer"}
	s.create(account)
	env.UpdateStatus(s, account, func() { account.Status = statuses[style] })
}

func TestWhatWasStoredOfAzureStillOpens(t *testing.T) {
	recording, err := os.ReadFile("testdata/azure-0.1.0.yaml")
	testenv.Must(t, err)
	scenes := map[string]*azureScene{}
	for _, style := range append([]string{atOnce}, pollingStyles...) {
		scenes[style] = newAzureScene(t)
		scenes[style].restore(recording, style)
	}
	env.StartManager(t, env.Config, plainFlags...)
	for style, s := range scenes {
		account := s.account("assets")
		s.waitReady(account)
		s.expect("PUTs after "+style, s.arm.count(put), 0)
		s.remove(account)
		s.expect("the account exists", s.arm.has(s.arm.id("assets")), false)
	}
}
