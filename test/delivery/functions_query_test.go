package delivery_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

const aboutShop = `app: {name: "shop", namespace: context.namespace}`

func ownedBy(kind string, owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}}
}

// createPodsOf stands in for the workload controllers. The pod "stranger" has the same labels, but another owner.
func (s *scene) createPodsOf(name string) {
	s.Helper()
	d := s.deployment(name)
	env.UpdateStatus(s, d, func() {
		d.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		}
	})
	set := &appsv1.ReplicaSet{ObjectMeta: s.meta(name + "-1"), Spec: appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template}}
	set.Labels, set.OwnerReferences = d.Spec.Template.Labels, ownedBy("Deployment", d)
	s.create(set)
	for podName, owners := range map[string][]metav1.OwnerReference{name + "-1-a": ownedBy("ReplicaSet", set), "stranger": ownedBy("Deployment", d)} {
		pod := &corev1.Pod{ObjectMeta: s.meta(podName), Spec: d.Spec.Template.Spec}
		pod.Labels, pod.OwnerReferences = set.Labels, owners
		s.create(pod)
	}
}

func TestQueryFunctionsFindAnApplicationsObjects(t *testing.T) {
	s := newScene(t)
	s.inBothSpellings("records, trees and pods", func(s *scene, p spelling) {
		s.deliver("shop", web("web", "web:1"), note("note", "one"))
		s.createPodsOf("web")
		s.requireSeen(s.probe("app", p,
			p.call("live", "query.#ListResourcesInApp", aboutShop+`, app: filter: components: ["note"]`)+
				p.call("applied", "query.#ListAppliedResources", aboutShop+`, app: filter: {kind: "Service", cluster: "local"}`)+
				p.call("tree", "query.#GetApplicationTree", aboutShop+`, app: filter: components: ["web"]`)+
				p.call("pods", "query.#CollectPods", aboutShop)+
				p.call("services", "query.#CollectServices", aboutShop)+
				p.call("elsewhere", "query.#CollectPods", aboutShop+`, app: filter: clusterNamespace: "other"`)+
				p.call("own", "query.#ListAppliedResources", `app: {name: context.name, namespace: context.namespace}`)+
				p.call("absent", "query.#CollectPods", `app: {name: "absent", namespace: context.namespace}`)+`
				seen: {
					Live: [for r in live.$returns.list {[r.cluster, r.component, r.object.data.text]}]
					Applied: [for r in applied.$returns.list {[r.name, r.revision, r.latest]}]
					Tree: [for r in tree.$returns.list if r.kind == "Deployment" let t = r.resourceTree for set in t.leafNodes for pod in set.leafNodes {
						[t.healthStatus.statusCode, t.additionalInfo.Ready, set.name, pod.name, pod.healthStatus.statusCode, pod.additionalInfo.Status]
					}]
					Pods: [for r in pods.$returns.list {[r.object.metadata.name, r.workload.kind, r.component]}]
					Services: [for r in services.$returns.list {r.object.metadata.name}]
					Elsewhere: elsewhere.$returns.list, Own: [for r in own.$returns.list {r.name}], Absent: absent.$returns.err != _|_
				}`, note("mine", "one")), `
Live: [[local, note, one]]
Applied: [[web, shop-v1, true]]
Tree: [[Healthy, 1/1, web-1, web-1-a, Progressing, Pending]]
Pods: [[web-1-a, ReplicaSet, web]]
Services: [web]
Elsewhere: []
Own: [mine]
Absent: true`)
	})
	s.run("the views, as steps", viewsAnswerInSteps)
	p := spelling{}
	s.run("an add-on's rules and Flux's labels", func(s *scene) {
		rules := s.configMap(s.namespace)
		rules.Namespace, rules.Labels = "vela-system", map[string]string{"rules.oam.dev/resources": "true"}
		rules.Data = map[string]string{"rules": `[{parentResourceType: {group: "", kind: ServiceAccount}, childrenResourceType: [{apiVersion: v1, kind: Service}]}]`}
		s.create(rules)
		defer s.delete(rules)
		s.deliver("shop", objects("parents", serviceAccount("robot"), openCRD("kustomize.toolkit.fluxcd.io", "Kustomization", "v1"),
			`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: base}}`))
		owned, labelled := s.service("owned"), s.service("labelled")
		owned.OwnerReferences = ownedBy("ServiceAccount", read(s, &corev1.ServiceAccount{ObjectMeta: s.meta("robot")}))
		labelled.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "base", "kustomize.toolkit.fluxcd.io/namespace": s.namespace}
		for _, service := range []*corev1.Service{owned, labelled, s.service("unrelated")} {
			service.Spec.ClusterIP = corev1.ClusterIPNone
			s.create(service)
		}
		s.requireSeen(s.probe("app", p, p.call("c", "query.#CollectServices", aboutShop)+
			`seen: {for r in c.$returns.list {(r.object.metadata.name): r.workload.name}}`), `{owned: robot, labelled: base}`)
	})
	s.run("only for those who may read the Application", func(s *scene) {
		s.deliver("shop", note("note", "one"))
		s.createAll(configMapWriter)
		app := s.probe("app", p, p.call("c", "query.#ListAppliedResources", aboutShop))
		app.Annotations[oam.AnnotationServiceAccount] = "deployer"
		s.requireProbeFails(app, "forbidden", "applications")
	})
	s.inBothSpellings("events", func(s *scene, p spelling) {
		for _, name := range []string{"a", "b"} {
			s.create(&corev1.Event{ObjectMeta: s.meta(name), Message: "about " + name, InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: s.namespace, Name: name, UID: "1"}})
		}
		s.requireSeen(s.probe("app", p, p.call("c", "query.#SearchEvents", named("Pod", "a"))+`seen: [for e in c.$returns.list {e.message}]`), `[about a]`)
	})
}

// openCRD gives a kind that takes any content.
func openCRD(group, kind, version string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: %[3]ss.%[1]s, annotations: {api-approved.kubernetes.io: "unapproved, for a test"}},
		spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]ss}, versions: [{name: %[4]s, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, kind, strings.ToLower(kind), version)
}

// createLoopbackNode registers a gateway node whose kubelet is the handler.
func (s *scene) createLoopbackNode(kubelet http.HandlerFunc) string {
	s.Helper()
	server := httptest.NewTLSServer(kubelet)
	s.Cleanup(server.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.namespace, Labels: map[string]string{"node-role.kubernetes.io/gateway": ""}}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(server.Listener.Addr().(*net.TCPAddr).Port)
	s.create(node)
	s.Cleanup(func() { testenv.Must(s, env.Client.Delete(context.Background(), node)) })
	return node.Name
}

func TestQueryFunctionsFindEndpointsAndLogs(t *testing.T) {
	s := newScene(t, "--max-http-reply-bytes=1000")
	node := s.createLoopbackNode(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "last ", r.FormValue("tailLines"))
		if r.FormValue("tailLines") == "" {
			fmt.Fprint(w, strings.Repeat("x", 1000))
		}
	})
	s.run("endpoints", func(s *scene) {
		const gateways = "gateway.networking.k8s.io"
		service := func(name, spec string) string {
			return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {%s}}`, name, spec)
		}
		const paths = `http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: inner, port: {number: 80}}}}]}`
		s.deliver("shop", objects("all",
			service("inner", `ports: [{name: db, port: 3306}]`), service("node", `type: NodePort, ports: [{port: 80}]`),
			service("balanced", `type: LoadBalancer, ports: [{port: 443}]`),
			`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: in, annotations: {ingress.controller/host: edge.test, ingress.controller/http-port: "8080"}},
				spec: {tls: [{hosts: [safe.test]}], rules: [{host: safe.test, `+paths+`}, {`+paths+`}]}}`,
			openCRD(gateways, "Gateway", "v1beta1"), openCRD(gateways, "HTTPRoute", "v1beta1"), openCRD("machinelearning.seldon.io", "SeldonDeployment", "v1"),
			`{apiVersion: `+gateways+`/v1beta1, kind: Gateway, metadata: {name: gate, annotations: {ports-mapping: "8000:80,8443:443"}},
				spec: {listeners: [{name: plain, protocol: HTTP, port: 8000}, {name: safe, protocol: HTTPS, port: 8443}]}}`,
			`{apiVersion: `+gateways+`/v1beta1, kind: HTTPRoute, metadata: {name: route}, spec: {parentRefs: [{name: gate, sectionName: safe}],
				hostnames: [one.test, two.test], rules: [{matches: [{path: {type: PathPrefix, value: /r}}]}]}}`,
			`{apiVersion: machinelearning.seldon.io/v1, kind: SeldonDeployment,
				metadata: {name: model, annotations: {ambassador.service/name: balanced, ambassador.service/namespace: `+s.namespace+`}}}`))
		balanced := s.service("balanced")
		env.UpdateStatus(s, balanced, func() { balanced.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "lb.test"}} })
		for name, p := range map[string]spelling{"current": {}, "flat": {flat: true}} {
			s.requireSeen(s.probe(name, p, p.call("c", "query.#CollectServiceEndpoints", aboutShop)+`
				seen: {for r in c.$returns.list let e = r.endpoint {"\(e.appProtocol)://\(e.host):\(e.port)\(*e.path | "")": [r.ref.name, e.inner != _|_]}}`),
				fmt.Sprintf(`
mysql://inner.%[1]s:3306: [inner, true]
http://127.0.0.1:%[2]d: [node, false]
https://lb.test:443: [balanced, false]
https://lb.test:443/seldon/%[1]s/model: [model, false]
https://safe.test:443/a: [in, false]
http://edge.test:8080/a: [in, false]
https://one.test:443/r: [route, false]
https://two.test:443/r: [route, false]`, s.namespace, read(s, s.service("node")).Spec.Ports[0].NodePort))
		}
	})
	s.inBothSpellings("logs", func(s *scene, p spelling) {
		s.create(&corev1.Pod{ObjectMeta: s.meta("pod"), Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "main:1"}}}})
		logOf := func(field, pod, options string) string {
			return p.call(field, "query.#CollectLogsInPod", fmt.Sprintf(`namespace: context.namespace, pod: %q, options: {%s}`, pod, options))
		}
		s.requireSeen(s.probe("app", p,
			logOf("tail", "pod", `container: "main", tailLines: 7, sinceTime: "2020-01-02T03:04:05Z"`)+logOf("absent", "absent", "")+logOf("wrong", "pod", `container: "other"`)+
				`seen: [tail.$returns.outputs.logs, tail.$returns.outputs.info.fromDate, for c in [tail, absent, wrong] {c.$returns.outputs.err != _|_}]`),
			`[bGFzdCA3, "2020-01-02T03:04:05Z", false, true, true]`)
		s.requireProbeFails(s.probe("long", p, logOf("all", "pod", "")), "--max-http-reply-bytes")
	})
}
