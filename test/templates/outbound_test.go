package templates_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// throughProxy sends the requests of the test's managers to a server on loopback, so that none leaves the machine even if it is
// not refused. It returns the hosts that were asked for.
func throughProxy(s scene, variables ...string) (asked func() []string) {
	var mu sync.Mutex
	var hosts []string
	proxy := s.serve(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		hosts = append(hosts, r.Host)
		fmt.Fprint(w, strings.Repeat("x", len(r.URL.Path)))
	})
	env.ManagerEnv = slices.Concat(variables, []string{"HTTP_PROXY=" + proxy, "NO_PROXY=", "no_proxy="})
	s.Cleanup(func() { env.ManagerEnv = nil })
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Compact(slices.Sorted(slices.Values(hosts)))
	}
}

func fetches(url string) string {
	return fmt.Sprintf(`import "vela/http"
		reply: http.#Get & {$params: url: %q}
		output: data: body: reply.$returns.body`, url)
}

// submitRequest runs a step that calls vela/http with those parameters.
func (s scene) submitRequest(name, params string) *v1beta1.Application {
	s.Helper()
	step := &v1beta1.WorkflowStepDefinition{ObjectMeta: s.meta(name)}
	step.Spec.Schematic = schematic("import \"vela/http\"\nreply: http.#HTTPGet & {$params: {" + params + "}}")
	s.create(step)
	app := s.app(name, "")
	app.Spec.Workflow = &v1beta1.ApplicationWorkflow{Steps: []v1alpha1.Step{{SubStep: v1alpha1.SubStep{Name: name, Type: name}}}}
	s.create(app)
	return app
}

func TestDenyListsAndLimitsOfRequests(t *testing.T) {
	s := newScene(t)
	asked := throughProxy(s, "POD_NAMESPACE="+s.namespace, "KUBERNETES_SERVICE_HOST=127.0.0.1")
	list := &corev1.ConfigMap{ObjectMeta: s.meta("list"), Data: map[string]string{"denyCIDRs": "198.51.100.0/24"}}
	list.Labels = map[string]string{"config.oam.dev/type": "ours"}
	s.create(list)
	s.createAll(`{apiVersion: v1, kind: ConfigMap, metadata: {name: other, labels: {config.oam.dev/type: theirs}}, data: {denyCIDRs: 192.0.2.1}}`)
	env.StartManager(t, env.Config, "--workflow-http-deny-config-template-name=ours", "--feature-gates=BlockPrivateHTTPAddresses=true",
		"--max-workflow-http-timeout=30s", "--max-workflow-http-response-bytes=4", "--max-workflow-failed-backoff-time=1")

	denied, byList := s.submit("denied", fetches("http://198.51.100.1/a")), "is denied by ConfigMap "+s.namespace+"/list"
	s.waitMessage(denied, byList)
	s.waitMessage(s.submitRequest("step", `url: "http://198.51.100.2"`), byList)
	s.waitMessage(s.submit("private", fetches("http://10.1.2.3")), "is denied by the feature gate BlockPrivateHTTPAddresses")
	s.waitMessage(s.submit("own", fetches(s.serve(mirror))), "as the controller's own pod")
	s.requireData(s.submit("short", fetches("http://192.0.2.1/abc")), map[string]string{"body": "xxxx"})
	s.waitMessage(s.submit("long", fetches("http://192.0.2.1/abcd")), "--max-workflow-http-response-bytes")
	s.waitMessage(s.submitRequest("long-step", `url: "http://192.0.2.1/abcd"`), "--max-workflow-http-response-bytes")
	s.waitMessage(s.submitRequest("patient", `url: "http://192.0.2.2", request: timeout: "31s"`), "over the limit of 30s")

	// A typo in the entry does not allow the server.
	env.Update(t, list, func() { list.Data["denyCIDRs"] = "198.51.100.0/244\n203.0.113.1" })
	testenv.Eventually(t, "an event about the typo", func() error {
		var events corev1.EventList
		testenv.Must(t, env.Client.List(t.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{"reason": "InvalidDenyList"}))
		if len(events.Items) == 0 || !strings.Contains(events.Items[0].Message, `denyCIDRs: line 1: "198.51.100.0/244"`) {
			return fmt.Errorf("the events are %v", events.Items)
		}
		return nil
	})
	s.waitMessage(s.submit("still", fetches("http://198.51.100.3")), byList)
	s.waitMessage(s.submit("added", fetches("http://203.0.113.1")), byList)
	if got := asked(); !slices.Equal(got, []string{"192.0.2.1"}) {
		t.Errorf("requests went out to %v", got)
	}
	testenv.Must(t, env.Client.Delete(t.Context(), list))
	s.requireData(denied, map[string]string{"body": "xx"})
}

func TestTheRequestsOfStepsCanBeTurnedOff(t *testing.T) {
	s := newScene(t)
	env.StartManager(t, env.Config, "--feature-gates=DisableWorkflowHTTP=true", "--cue-upgrade-list-concat-enabled=false")
	url := s.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/component" {
			t.Errorf("%s was asked for", r.URL.Path)
		}
		fmt.Fprint(w, "served")
	})
	const refusal = "turned off by the feature gate DisableWorkflowHTTP"
	s.waitMessage(s.submitRequest("step", fmt.Sprintf("url: %q", url+"/step")), refusal)

	trait := &v1beta1.TraitDefinition{ObjectMeta: s.meta("fetch")}
	trait.Spec.Schematic = schematic(fmt.Sprintf(`processing: {output: {}, http: {method: "GET", url: %q}}`, url+"/trait"))
	s.create(trait)
	processed := s.app("processed", "")
	processed.Spec.Components[0].Traits = []v1beta1.Trait{{Type: "fetch"}}
	s.create(processed)
	s.waitMessage(processed, refusal)

	s.requireData(s.submit("component", fetches(url+"/component")), map[string]string{"body": "served"})
	s.waitMessage(s.submit("old", oldSyntax), "superseded by list.")
}
