package e2e_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

const denyListTemplate = "vela-core-http-deny"

// vela skips the test without KubeVela's command line.
func (c *cluster) vela(args ...string) string {
	c.Helper()
	return c.run(needs(c.T, velaVariable), args...)
}

// checkVela takes the name of the controller's Deployment.
func (c *cluster) checkVela(deployment string) {
	c.check("vela system info", func() { c.requireText(c.vela("system", "info"), deployment, ourImage()) })
	c.check("vela logs, exec and status", func() { c.checkPodCommands("shop", "local", shop) })
}

func (c *cluster) checkPodCommands(app, cluster, namespace string) {
	c.Helper()
	vela := needs(c.T, velaVariable)
	c.requireText(c.vela("status", app, "-n", shop, "--pod"), app+"-", cluster, "Running")
	c.requireText(c.vela("status", app, "-n", shop, "--endpoint"), app+"."+namespace+":8080")
	c.requireText(c.vela("exec", app, "-n", shop, "--stdin=false", "--tty=false", "--", "sh", "-c", "echo $((6 * 7)) on $(hostname)"), "42 on "+app+"-")

	// It follows the log until it is stopped.
	log, err := os.Create(filepath.Join(c.TempDir(), "log"))
	c.must(err)
	defer log.Close()
	follow := c.command(c.Context(), vela, "logs", app, "-n", shop)
	follow.Stdout, follow.Stderr = log, log
	c.must(follow.Start())
	defer func() { _, _ = follow.Process.Kill(), follow.Wait() }()
	testenv.EventuallyWithin(c, time.Minute, "vela logs", func() error {
		if text, err := os.ReadFile(log.Name()); err != nil || !strings.Contains(string(text), "serving") {
			return fmt.Errorf("it has printed %q", text)
		}
		return nil
	})
}

// joinItself makes the cluster its own member, at the address that its pods know, and delivers to it.
func (c *cluster) joinItself() {
	needs(c.T, velaVariable)
	c.awaitGateway()
	account, token := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: remote, Name: "hub"}}, &authenticationv1.TokenRequest{}
	c.create(account)
	c.create(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: remote}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: remote, Name: account.Name}},
	})
	c.must(c.env.Client.SubResource("token").Create(c.Context(), account, token))
	server := read(c, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}})
	member := &rest.Config{Host: "https://" + net.JoinHostPort(server.Spec.ClusterIP, "443"), BearerToken: token.Status.Token}
	member.CAData = []byte(read(c, &corev1.ConfigMap{ObjectMeta: inShop("kube-root-ca.crt")}).Data["ca.crt"])

	c.vela("cluster", "join", testenv.Kubeconfig(c, member), "--name", "itself")
	c.deliver(c.application("remote", fmt.Sprintf(`{components: [%s], policies: [{name: there, type: topology, properties: {clusters: [itself], namespace: %s}}]}`,
		webservice("remote", serve), remote)))
	c.checkMember()
}

func (c *cluster) checkMember() {
	c.Helper()
	if c.pods["remote"] == "" {
		c.Skip("no member was joined")
	}
	c.awaitGateway()
	c.requireText(c.vela("cluster", "list"), "itself")
	c.checkPodCommands("remote", "itself", remote)
}

// call runs a step that asks the pod of the Application shop for a page, and returns how it has ended.
func (c *cluster) call() v1beta1.StepStatus {
	c.Helper()
	url := "http://" + net.JoinHostPort(c.podAddress(), "8080")
	app := c.application("caller", fmt.Sprintf(`{components: [], workflow: {steps: [{name: call, type: request, properties: {url: %q}}]}}`, url))
	c.create(app)
	c.env.WaitFor(c, app, "the step to end", func() bool {
		run := app.Status.Workflow
		return run != nil && len(run.Steps) > 0 && (run.Steps[0].Phase == v1beta1.StepSucceeded || run.Steps[0].Phase == v1beta1.StepFailed)
	})
	ended := app.Status.Workflow.Steps[0]
	c.remove(app)
	return ended
}

func (c *cluster) podAddress() string {
	c.Helper()
	var pods corev1.PodList
	c.must(c.env.Client.List(c.Context(), &pods, client.InNamespace(shop), client.MatchingLabels{"app.oam.dev/component": "shop"}))
	return pods.Items[0].Status.PodIP
}

// denyShop writes a deny list with `vela config create`. KubeVela's older charts have no template for that, and get ours.
func (c *cluster) denyShop() {
	needs(c.T, velaVariable)
	for _, object := range testenv.Objects(c, c.run(testenv.Helm(c), "template", ourChart(), "-n", system, "--kube-version=1.34.0", "--show-only=templates/deny-list.yaml")) {
		if object.GetName() == "config-template-"+denyListTemplate {
			c.must(client.IgnoreAlreadyExists(c.env.Client.Create(c.Context(), object)))
		}
	}
	if step := c.call(); step.Phase != v1beta1.StepSucceeded {
		c.Fatalf("the request fails without a deny list: %s", step.Message)
	}
	c.vela("config", "create", "e2e", "-n", system, "--template", denyListTemplate, "--file", c.file(fmt.Sprintf("denyCIDRs: [%q]", c.podAddress())))
	c.requireDenied()
}

func (c *cluster) requireDenied() {
	c.Helper()
	needs(c.T, velaVariable)
	testenv.Eventually(c, "the request to be refused", func() error {
		if step := c.call(); step.Phase != v1beta1.StepFailed || !strings.Contains(step.Message, "is denied by") {
			return fmt.Errorf("the step has %s: %s", step.Phase, step.Message)
		}
		return nil
	})
}
