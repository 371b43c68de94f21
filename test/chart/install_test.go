package chart_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// cluster is an API server that starts with nothing of Mizzen in it, and Helm pointed at it.
type cluster struct {
	*testenv.Env
	helm *action.Configuration
}

func newCluster(t *testing.T) cluster {
	t.Helper()
	c := cluster{Env: testenv.New(t, testenv.Options{}), helm: action.NewConfiguration()}
	flags := &genericclioptions.ConfigFlags{
		KubeConfig: new(testenv.Kubeconfig(t, c.Config)), CacheDir: new(t.TempDir()), Namespace: new(releaseNamespace),
	}
	testenv.Must(t, c.helm.Init(flags, releaseNamespace, "secret"))
	testenv.Must(t, c.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: releaseNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}))
	return c
}

func (c cluster) install(t *testing.T, s settings) rendered {
	t.Helper()
	install := action.NewInstall(c.helm)
	install.WaitStrategy, install.Timeout = kube.HookOnlyStrategy, testenv.Timeout
	r, err := runInstall(t, install, onLoopback(t), s)
	testenv.Must(t, err)
	return r
}

// startPod does a kubelet's part: the binary, with the pod's arguments, as the pod's account.
// Only the listening addresses differ, which are moved to loopback.
func (c cluster) startPod(t *testing.T, r rendered) *testenv.Manager {
	t.Helper()
	account := r.deployment(t).Spec.Template.Spec.ServiceAccountName
	manager := c.StartManager(t, c.ServiceAccount(t, releaseNamespace, account), append(r.args(t), "--webhook-host=127.0.0.1")...)
	c.waitChecked(t)
	return manager
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func TestAReleaseFromInstallToReinstall(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	port := freePort(t)
	release := c.install(t, settings{"webhookService.port": port})
	held := &v1beta1.Application{ObjectMeta: named("default", "held"), Spec: v1beta1.ApplicationSpec{Components: []v1beta1.Component{}}}
	app := &v1beta1.Application{ObjectMeta: named("default", "hello")}
	ownTrait := &v1beta1.TraitDefinition{ObjectMeta: named(releaseNamespace, "own")}
	ownTrait.Spec.DefinitionRef.Name = "services"
	workload := &appsv1.Deployment{ObjectMeta: app.ObjectMeta}

	step(t, "the pod meets the restricted Pod Security level", func(t *testing.T) {
		c.checkRestricted(t, release)
		c.checkRestricted(t, render(t, settings{"logFilePath": "/var/log/core.log", "webhookService.port": "443"}))
		gateway := render(t, settings{gatewayEnabled: "true"})
		testenv.Must(t, c.Client.Create(t.Context(), gateway.find("ServiceAccount/mizzen-cluster-gateway")))
		c.checkRestricted(t, rendered{objects: []*unstructured.Unstructured{gateway.find("Deployment/mizzen-cluster-gateway")}})
	})
	step(t, "the pod leads and delivers the example", func(t *testing.T) {
		manager := c.startPod(t, release)
		example, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "hello.yaml"))
		testenv.Must(t, err)
		object := testenv.Objects(t, string(example))[0]
		object.SetNamespace(app.Namespace)
		testenv.Must(t, c.Client.Create(t.Context(), object))
		c.SetDeploymentReady(t, workload.Namespace, workload.Name, true)
		c.WaitFor(t, app, "the example to run", func() bool { return app.Status.Phase == v1beta1.PhaseRunning })

		lease := &coordinationv1.Lease{ObjectMeta: named(releaseNamespace, "kubevela")}
		c.WaitFor(t, lease, "a leader", func() bool { return lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity != "" })
		held.Finalizers = []string{"test.dev/hold"}
		testenv.Must(t, c.Client.Create(t.Context(), held))
		testenv.Must(t, c.Client.Create(t.Context(), ownTrait))
		manager.Stop(t)
	})
	step(t, "an upgrade to 80 definitions needs no pod, and keeps the bundles", func(t *testing.T) {
		bundle := c.bundle(t)
		upgrade := action.NewUpgrade(c.helm)
		upgrade.Namespace, upgrade.WaitStrategy, upgrade.Timeout = releaseNamespace, kube.HookOnlyStrategy, testenv.Timeout
		values := settings{"replicaCount": "3", "sharding.shards": "3", "core.metrics.enabled": "true", "webhookService.port": port, "authentication.enabled": "true"}.values(t)
		_, err := upgrade.RunWithContext(t.Context(), releaseName, withDefinitions(onLoopback(t), 80), values)
		testenv.Must(t, err)
		deployment := release.deployment(t)
		c.WaitFor(t, deployment, "three replicas", func() bool { return *deployment.Spec.Replicas == 3 })
		c.checkKept(t, &appsv1.Deployment{ObjectMeta: named(releaseNamespace, "mizzen-shard-2")})
		if after := c.bundle(t); after != bundle || after == "" {
			t.Errorf("the bundle was %q, and is %q", bundle, after)
		}
		c.checkReleaseSize(t)
	})
	step(t, "with no pod, edits wait and deletion does not", func(t *testing.T) { c.checkWithNoPod(t, held) })
	step(t, "uninstalling takes the controller and its rights, and nothing of the users'", func(t *testing.T) {
		uninstall := action.NewUninstall(c.helm)
		uninstall.WaitStrategy, uninstall.Timeout, uninstall.DeletionPropagation = kube.HookOnlyStrategy, testenv.Timeout, "background"
		_, err := uninstall.Run(releaseName)
		testenv.Must(t, err)
		c.WaitGone(t, release.deployment(t), &rbacv1.ClusterRoleBinding{ObjectMeta: named("", release.find("ClusterRoleBinding").GetName())})
		builtIn := &v1beta1.ComponentDefinition{ObjectMeta: named(releaseNamespace, "webservice")}
		c.checkKept(t, app, workload, ownTrait, builtIn, &corev1.Namespace{ObjectMeta: named("", releaseNamespace)})
	})
	step(t, "a new release takes up the Applications of the old", func(t *testing.T) {
		c.startPod(t, c.install(t, settings{"webhookService.port": port}))
		testenv.Must(t, c.Client.Delete(t.Context(), app))
		c.WaitGone(t, workload, app)
	})
}

// step runs a subtest that the later ones build on.
func step(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	if !t.Run(name, test) {
		t.FailNow()
	}
}

func (c cluster) checkRestricted(t *testing.T, r rendered) {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: named(releaseNamespace, "trial"), Spec: r.deployment(t).Spec.Template.Spec}
	lax := pod.DeepCopy()
	testenv.Must(t, c.Client.Create(t.Context(), pod, client.DryRunAll))

	lax.Spec.SecurityContext = nil
	if err := c.Client.Create(t.Context(), lax, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		t.Errorf("the level is not being enforced: a pod without a security context gives %v", err)
	}
}

func (c cluster) checkKept(t *testing.T, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		if err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			t.Error(err)
		} else if object.GetDeletionTimestamp() != nil {
			t.Errorf("%T %s is being deleted", object, object.GetName())
		}
	}
}
