package delivery_test

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// installGateway has the scene's proxy show the gateway's APIService. A real one would be seen by every other test, and break their discovery.
// The watches that are open are broken off, and those that follow begin with its event.
func (s *scene) installGateway(namespace string) {
	service := fmt.Sprintf(`{"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": %q, "resourceVersion": "1"},
		"spec": {"service": {"namespace": %q, "name": "gateway"}}}`, cluster.GatewayAPIService, namespace)
	s.proxy.Intercept(s, to("apiservices"), func(w http.ResponseWriter, r testenv.Request, _ func(http.ResponseWriter)) {
		w.Header().Set("Content-Type", "application/json")
		switch r.Verb {
		case "get":
			fmt.Fprint(w, service)
		case "list":
			fmt.Fprintf(w, `{"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIServiceList", "metadata": {"resourceVersion": "1"}, "items": [%s]}`, service)
		default:
			fmt.Fprintf(w, `{"type": %q, "object": %s}`, watch.Added, service)
			_ = http.NewResponseController(w).Flush() // the client may have gone
			<-s.Context().Done()
		}
	})
	s.proxy.Disconnect(to("apiservices"))
}

func TestMembersAreFoundInTheGatewaysNamespaceToo(t *testing.T) {
	s := newScene(t, withMembers)
	gateway := env.Namespace(t)
	here, there := s.join("here", nil), s.newMember("there", nil)
	there.secret.Namespace = gateway
	s.create(there.secret)
	command := func(args ...string) *invocation {
		return s.mizzenAs(s.proxy.Config, append([]string{"cluster", patientProbes}, args...)...)
	}
	command("list").exits(0).prints(here.name).omits(there.name)

	s.installGateway(gateway)
	s.manager.WaitLog(s, `cluster="`+there.name+`"`)
	s.restart()
	app := s.deliverApp(withPolicies(s.app("app", note("note", "one")), topologyOf("both", here, there)))
	readOn(here, s.configMap("note"))
	readOn(there, s.configMap("note"))
	env.WaitFor(s, there.secret, "its version to be stored", func() bool { return there.secret.Annotations[cluster.AnnotationVersion] != "" })

	command("list").exits(0).prints(here.name+` .* reachable`, there.name+` .* reachable`)
	s.mizzenAs(s.proxy.Config, "diff", patientProbes, "-f", s.manifestFile(withPolicies(s.app("app", note("note", "two")), app.Spec.Policies...))).
		exits(1).prints(`ConfigMap .*note in cluster ` + there.name)
	for _, m := range []*member{here, there} {
		command("label", m.name, "stage=live").exits(0)
		s.equal("the label", "live", read(s, m.secret).Labels["stage"])
	}
	joined := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: gateway, Name: "new-" + s.namespace}}
	command("join", testenv.Kubeconfig(s, there.proxy.Config), "--name="+joined.Name).exits(0)
	read(s, joined)
	command("detach", joined.Name).exits(0)
	s.equal("its Secret exists", false, s.exists(joined))

	// A second Secret of one name changes nothing for the member that is in use.
	duplicate := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: gateway, Name: here.name, Labels: here.secret.Labels}}
	s.create(duplicate)
	s.release(app, note("note", "two"))
	command("detach", here.name, "--abandon").exits(1).complains(`kubectl delete secret ` + here.name + ` -n ` + gateway)
	s.createAll(deployment("core", "containers: [{name: core, image: core, args: ["+withMembers+"]}]"))
	s.quickPreflight(patientProbes, "--controller="+s.namespace+"/core").
		prints(`warning: cluster ` + here.name + ` would be reached by its Secret in namespace vela-system, and vela-core uses the one in ` + gateway)
	s.remove(app)

	// Roles from before the gateway's namespace was looked at.
	s.proxy.Fail(s, http.StatusForbidden, func(r testenv.Request) bool { return r.Resource == "secrets" && r.Namespace == gateway })
	s.restart()
	s.deliverApp(withPolicies(s.app("later", note("later", "one")), topologyOf("here", here)))
	command("list").exits(0).prints(here.name).omits(there.name)
}

// quickPreflight runs preflight through the scene's proxy, to its end. It may not list the definitions, since compiling them all takes seconds.
func (s *scene) quickPreflight(args ...string) *invocation {
	listsAll := func(r testenv.Request) bool {
		return r.Verb == "list" && r.Resource == "componentdefinitions" && r.Namespace == ""
	}
	defer s.proxy.Fail(s, http.StatusForbidden, listsAll).Lift()
	preflight := s.mizzenAs(s.proxy.Config, append([]string{"preflight"}, args...)...)
	<-preflight.done
	return preflight
}
