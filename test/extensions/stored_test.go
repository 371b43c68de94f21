package extensions_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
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

// restoreSample puts the objects of a file into etcd, with each placeholder replaced by the text that follows it.
func (s *scene) restoreSample(path string, placeholders ...string) {
	s.Helper()
	text, err := os.ReadFile(path)
	testenv.Must(s, err)
	objects := testenv.Objects(s, strings.NewReplacer(placeholders...).Replace(string(text)))
	env.Restore(s, objects)
	for _, object := range objects {
		s.Cleanup(func() { discard(s.T, object) })
	}
}

func TestWhatWasStoredOfVSphereStillOpens(t *testing.T) {
	s := newVSphereScene(t)
	vms, module := s.vcenter.vms[0][:3], s.vcenter.newModule(s.vcenter.clusters[0])
	s.vcenter.ask(http.MethodPost, "/vm/"+module+"/members?add", fmt.Sprintf(`{"vms": [%q, %q]}`, vms[0].id, vms[1].id), nil)
	s.restoreSample("testdata/vsphere-0.1.0.yaml", "$NAMESPACE", s.namespace, "$SERVER", s.provider.Spec.VSphere.Server,
		"$COMPUTE_CLUSTER", s.vcenter.clusters[0], "$MODULE", module, "$FIRST_VM", vms[0].id, "$SECOND_VM", vms[1].id)
	groups := s.nodeGroup(vms...) // the third node is new, so both controllers have work to do
	testenv.Must(s, env.Client.Get(s.Context(), client.ObjectKeyFromObject(groups), groups))
	s.expect("the stored modules", groups.Status.Modules, []extensions.ClusterModule{{
		GroupReference: extensions.GroupReference{Kind: "NodeGroup", Name: "db"}, ComputeCluster: s.vcenter.clusters[0], ModuleUUID: module, Members: 2, Hosts: 2,
	}})
	s.expect("the stored condition", conditionOf(groups).Reason, extensions.ReasonSucceeded)

	env.StartManager(t, env.Config, plainFlags...)
	env.WaitFor(s, groups, "the third VM in the stored module", func() bool {
		modules := groups.Status.Modules
		return len(modules) == 1 && modules[0].ModuleUUID == module && modules[0].Members == 3
	})
	s.waitAvailable(groups, vms)
	s.remove(groups)
	env.WaitGone(s, &extensions.ExternalResource{ObjectMeta: s.meta("spread-72918b968b5c")})
	s.waitModules()
	s.expect("creations", s.vcenter.count(createModule), 0)
}

func TestWhatWasStoredOfHooksStillOpens(t *testing.T) {
	s := newHookScene(t)
	s.namespace = "stored-hooks"
	testenv.Must(s, client.IgnoreAlreadyExists(env.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})))
	s.restoreSample("testdata/hooks-0.1.0.yaml", "$SERVER", s.server.URL, "$CA", base64.StdEncoding.EncodeToString(certificateOf(s.server)))
	s.answer("discovery.e", broken) // so only the stored status names the handlers
	app := func(name string) *v1beta1.Application { return &v1beta1.Application{ObjectMeta: s.meta(name)} }

	manager := env.StartManager(t, env.Config, plainFlags...)
	s.expectIn("the call that was due", s.waitHeard("after.e", 1)[0].body, `"revision":{"name":"untold-v1"`)
	s.waitHooks(app("untold"), passed, "")
	held := &corev1.ConfigMap{ObjectMeta: s.meta("leaving")}
	env.Update(s, held, func() { held.Finalizers = nil })
	env.WaitGone(s, app("leaving"))
	for _, name := range []string{"told", "memo"} {
		s.delete(&corev1.ConfigMap{ObjectMeta: s.meta(name)})
		s.until("the repair of "+name, func() bool { return len(s.data(name)) > 0 })
		s.expect(name, s.data(name), data{"added": "by a hook", "text": "one"})
	}
	manager.WaitIdle(s, 1)
	s.expect("the calls", s.order(), "[after.e]")

	s.remove(app("told"), app("untold"))
	s.expect("the calls with two more deletions", s.order(), "[after.e delete.e delete.e]")
}
