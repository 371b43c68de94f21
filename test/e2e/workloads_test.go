package e2e_test

import (
	"cmp"
	"fmt"
	"os"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// serve logs a line, and answers with JSON, as the step request of KubeVela expects.
const serve = `trap exit TERM; echo {} > /tmp/index.html; httpd -f -p 8080 -h /tmp & echo serving; wait`

func webservice(name, script string) string {
	return fmt.Sprintf(`{name: %s, type: webservice, properties: {image: %q, cmd: [sh, -c, %q], ports: [{port: 8080, expose: true}]}}`,
		name, cmp.Or(os.Getenv(busyboxVariable), "busybox:1.37"), script)
}

func inShop(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: shop, Name: name} }

func (c *cluster) application(name, spec string) *v1beta1.Application {
	c.Helper()
	app := &v1beta1.Application{ObjectMeta: inShop(name)}
	c.must(yaml.UnmarshalStrict([]byte(spec), &app.Spec))
	return app
}

func (c *cluster) awaitRunning(app *v1beta1.Application) {
	c.Helper()
	c.env.WaitFor(c, app, "it to run", func() bool {
		return app.Status.ObservedGeneration == app.Generation && app.Status.Phase == v1beta1.PhaseRunning
	})
}

func (c *cluster) remove(app *v1beta1.Application) {
	c.Helper()
	c.must(c.env.Client.Delete(c.Context(), app))
	c.env.WaitGone(c, app)
}

// deliver creates an Application whose pods must stay as they are from now on.
func (c *cluster) deliver(app *v1beta1.Application) {
	c.Helper()
	c.create(app)
	c.awaitRunning(app)
	if c.pods == nil {
		c.pods, c.revisions = map[string]string{}, map[string]string{}
	}
	c.pods[app.Name], c.revisions[app.Name] = c.podsOf(app.Name), runOf(app)
	if c.pods[app.Name] == "" {
		c.Fatalf("%s has no pod", app.Name)
	}
}

func runOf(app *v1beta1.Application) string {
	return fmt.Sprint(app.Status.LatestRevision.Name, " since ", app.Status.Workflow.StartTime, ": ", app.Status.Phase)
}

// podsOf takes the name of a component.
func (c *cluster) podsOf(name string) (described string) {
	c.Helper()
	var pods corev1.PodList
	c.must(c.env.Client.List(c.Context(), &pods, client.MatchingLabels{"app.oam.dev/component": name}))
	for _, pod := range pods.Items {
		described += fmt.Sprintf("%s is %s, deleted: %t", pod.UID, pod.Status.Phase, pod.DeletionTimestamp != nil)
		for _, container := range pod.Status.ContainerStatuses {
			described += fmt.Sprintf(", restarts: %d\n", container.RestartCount)
		}
	}
	return described
}

// requireUndisturbed checks that no pod was replaced or restarted, and that no run has started.
func (c *cluster) requireUndisturbed() {
	c.Helper()
	pods, revisions := map[string]string{}, map[string]string{}
	for name := range c.pods {
		pods[name], revisions[name] = c.podsOf(name), runOf(read(c, &v1beta1.Application{ObjectMeta: inShop(name)}))
	}
	if diff := gocmp.Diff([]any{c.pods, c.revisions}, []any{pods, revisions}); diff != "" {
		c.Errorf("pods and runs (-before +now):\n%s", diff)
	}
}

// requireRepair deletes the Service of the Application shop, which only Mizzen brings back at once.
func (c *cluster) requireRepair() {
	c.Helper()
	service := read(c, &corev1.Service{ObjectMeta: inShop("shop")})
	old := service.UID
	c.must(c.env.Client.Delete(c.Context(), service))
	c.env.WaitFor(c, service, "its repair", func() bool { return service.UID != old })
}
