package delivery_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/definitions"
)

// viewQueries are asked of the Application that deliverViewed makes. want is what the JSONPath prints of the view's status.
// It may start with ... for any text.
var viewQueries = []struct{ view, arguments, path, want string }{
	{"component-pod-view", "appName=123,appNs=NS,name=web", "{.podList[*]['component', 'cluster']} {.podList[*].workload.kind} {.podList[*].status}",
		`web local ReplicaSet {"phase":"Pending"}`},
	{"component-pod-view", "appName=123,appNs=NS,name=456", "{.podList[*].metadata['name', 'version', 'labels']} {.podList[*].status}",
		`bare {"deployVersion":"","publishVersion":"one"} {"hostIP":"192.0.2.1","nodeName":"node","phase":"Running","podIP":"192.0.2.2"}`},
	{"component-pod-view", "appName=123,appNs=NS,cluster=local,clusterNs=other", "{@}", `{"podList":[]}`},
	{"component-pod-view", "appName=absent,appNs=NS", "{.podList}{.error}", "... not found"},
	{"component-service-view", "appName=123,appNs=NS", "{.services[*].object.metadata.name}", "web"},
	{"service-endpoints-view", "appName=123,appNs=NS", "{.endpoints[*].endpoint['host', 'port']}", "web.NS 80"},
	{"service-applied-resources-view", "appName=123,appNs=NS,name=456", "{.resources[*]['kind', 'name', 'resourceTree']}", "ReplicaSet set"},
	{"application-resource-tree-view", "appName=123,appNs=NS,name=456,queryNewest=true", "{.resources[*].resourceTree.leafNodes[*].name}", "bare"},
	{"application-revision-view", "name=123-v1,namespace=NS", "{.status.succeeded}", "true"},
	{"application-revision-view", "name=absent,namespace=NS", "{.metadata}", `{"name":"absent","namespace":"NS"}`},
}

// deliverViewed makes an Application and a component whose names look like numbers, a pending pod, and a running one without labels.
func (s *scene) deliverViewed() {
	s.Helper()
	app := s.app("123", web("web", "web:1"), component("456", "raw", `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: set},
		spec: {selector: {matchExpressions: [{key: a, operator: DoesNotExist}]}, template: {spec: {containers: [{name: main, image: main}]}}}}`))
	app.Annotations[oam.AnnotationPublishVersion] = "one"
	s.deliverApp(app)
	s.createPodsOf("web")
	set := read(s, &appsv1.ReplicaSet{ObjectMeta: s.meta("set")})
	pod := &corev1.Pod{ObjectMeta: s.meta("bare"), Spec: set.Spec.Template.Spec}
	pod.Labels, pod.OwnerReferences, pod.Spec.NodeName = nil, ownedBy("ReplicaSet", set), "node"
	s.create(pod)
	env.UpdateStatus(s, pod, func() {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, HostIP: "192.0.2.1", PodIP: "192.0.2.2"}
	})
}

func (s *scene) checkViewQueries(ask func(i int, view, arguments string) string) {
	s.Helper()
	for i, query := range viewQueries {
		answer := ask(i, query.view, strings.ReplaceAll(query.arguments, "NS", s.namespace))
		var status any
		s.must(json.Unmarshal([]byte(answer), &status))
		var got strings.Builder
		printer := jsonpath.New("").AllowMissingKeys(true)
		s.must(errors.Join(printer.Parse(query.path), printer.Execute(&got, status)))
		want, isEnding := strings.CutPrefix(strings.ReplaceAll(query.want, "NS", s.namespace), "...")
		if matches := got.String() == want || isEnding && strings.HasSuffix(got.String(), want); !matches {
			s.Errorf("%s{%s}: got %s, want %s, of %s", query.view, query.arguments, &got, want, answer)
		}
	}
}

// viewsAnswerInSteps needs no client of KubeVela's: a step can call the same functions.
func viewsAnswerInSteps(s *scene) {
	s.deliverViewed()
	views, err := definitions.Views("")
	s.must(err)
	templates := map[string]string{}
	for _, view := range views {
		templates[view.GetName()], _, _ = unstructured.NestedString(view.Object, "data", "template")
	}
	s.checkViewQueries(func(i int, view, arguments string) string {
		name := fmt.Sprint("query-", i)
		app := s.probe(name, spelling{}, strings.Replace(templates[view], `import "vela/ql"`, "", 1)+"seen: status")
		app.Spec.Workflow.Steps[0].Properties = properties("{" + strings.NewReplacer("=", ": ", ",", ", ").Replace(arguments) + "}")
		s.deliverApp(app)
		return s.text(name)
	})
}

func velaEvaluatesViews(s *scene) {
	s.deliverViewed()
	views, err := definitions.Views("vela-system")
	s.must(err)
	for _, view := range views {
		s.must(client.IgnoreAlreadyExists(env.Client.Create(s.Context(), view)))
	}
	s.checkViewQueries(func(_ int, view, arguments string) string {
		return s.velaAt(env.Config, "ql", "--query", view+"{"+arguments+"}").exits(0).stdout.String()
	})
	s.vela("status", "123", "--pod").exits(0).prints(`local\s+web\s+web-1-a\s+\S+\s+Pending`, `456\s+bare\s+\S+\s+Running.*node`)
	s.vela("status", "123", "--endpoint").exits(0).prints(`http://web\.` + s.namespace)
	s.vela("revision", "get", "123-v1").exits(0).prints(`123-v1\s+one\s+true`)
	s.vela("revision", "get", "123-v1", "-d", "raw").exits(0).prints(`kind: ComponentDefinition`)
	s.vela("revision", "get", "absent").exits(0).prints(`No such`)
	s.velaAt(env.User(s, "nobody"), "revision", "get", "123-v1", "--namespace", s.namespace).exits(1).omits(`No such`)
}
