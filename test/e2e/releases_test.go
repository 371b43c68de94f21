package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/test/testenv"
)

// promptly takes half a minute off each rollout, in both charts.
const promptly = "--set=readinessProbe.initialDelaySeconds=1,readinessProbe.periodSeconds=2"

func ourChart() string { return filepath.Join(testenv.Root(), "charts", "mizzen") }

// helm runs a subcommand on the test's Helm release.
func (c *cluster) helm(subcommand string, args ...string) {
	c.Helper()
	c.run(testenv.Helm(c), append([]string{subcommand, c.release, "-n", system}, args...)...)
}

// imageValues takes the path of an image's values. Both charts join the repository and the tag with a colon.
func (c *cluster) imageValues(path, image string) string {
	c.Helper()
	folder := image[:strings.LastIndex(image, "/")+1]
	name, tag, hasTag := strings.Cut(image[len(folder):], ":")
	if !hasTag {
		c.Fatalf("the image %s has no tag", image)
	}
	values := map[string]any{}
	c.must(unstructured.SetNestedStringMap(values, map[string]string{"repository": folder + name, "tag": tag, "pullPolicy": "IfNotPresent"}, strings.Split(path, ".")...))
	text, err := yaml.Marshal(values)
	c.must(err)
	return "--values=" + c.file(string(text))
}

// valuesOf returns the flag for the file that a variable names, if it is set.
func valuesOf(variable string) []string {
	if file := os.Getenv(variable); file != "" {
		return []string{"--values=" + file}
	}
	return nil
}

// ourValues has the user's values for Mizzen's chart, and the gateway if there is an image of it.
func (c *cluster) ourValues() (flags []string) {
	c.Helper()
	if image := os.Getenv(gatewayVariable); image != "" {
		flags = []string{c.imageValues("multicluster.clusterGateway.image", image), "--values=" + c.file("multicluster: {clusterGateway: {enabled: true}}")}
	}
	return append(flags, valuesOf(valuesVariable)...)
}

// swap changes the image in KubeVela's Helm release, as docs/migrating.md says.
func (c *cluster) swap(chart, image string) {
	c.Helper()
	flags := []string{chart, "--reuse-values", c.imageValues("image", image)}
	if !strings.HasPrefix(c.run(testenv.Helm(c), "version", "--short"), "v3.") {
		flags = append(flags, "--server-side=false")
	}
	c.helm("upgrade", flags...)
	c.awaitController("kubevela-vela-core", image)
}

// awaitController waits until a pod of a Deployment leads, no other controller's pod is left, and an Application can be delivered.
func (c *cluster) awaitController(name, image string) {
	c.Helper()
	deployment := c.awaitRollout(name)
	if running := deployment.Spec.Template.Spec.Containers[0].Image; !strings.HasSuffix(running, image) {
		c.Fatalf("Deployment %s runs %s, want %s", name, running, image)
	}
	testenv.Eventually(c, "one of its pods to lead", func() error {
		var pods corev1.PodList
		c.must(c.env.Client.List(c.Context(), &pods, client.InNamespace(system)))
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: "kubevela"}}
		c.must(client.IgnoreNotFound(c.env.Client.Get(c.Context(), client.ObjectKeyFromObject(lease), lease)))
		holder, leads := ptr.Deref(lease.Spec.HolderIdentity, ""), false
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil && !strings.Contains(pod.Name, "gateway") {
				return fmt.Errorf("pod %s is still there", pod.Name)
			}
			leads = leads || strings.HasPrefix(pod.Name, name+"-") && strings.HasPrefix(holder, pod.Name)
		}
		if !leads {
			return fmt.Errorf("the Lease's holder is %q", holder)
		}
		return nil
	})
	probe := c.application("probe", `{components: [{name: probe, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap}]}}]}`)
	testenv.Eventually(c, "admission", func() error { return c.env.Client.Create(c.Context(), probe) })
	c.awaitRunning(probe)
	c.remove(probe)
}

func (c *cluster) awaitRollout(name string) *appsv1.Deployment {
	c.Helper()
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: name}}
	c.env.WaitFor(c, d, "the rollout", func() bool {
		want := *d.Spec.Replicas
		return d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == want && d.Status.UpdatedReplicas == want && d.Status.AvailableReplicas == want
	})
	return d
}

// awaitGateway skips the test if the Helm release has none.
func (c *cluster) awaitGateway() {
	c.Helper()
	service := gatewayAPI()
	if err := c.env.Client.Get(c.Context(), client.ObjectKeyFromObject(service), service); err != nil {
		c.must(client.IgnoreNotFound(err))
		c.Skipf("there is no gateway, since %s is not set", gatewayVariable)
	}
	c.env.WaitFor(c, service, "the gateway", func() bool {
		conditions, _, _ := unstructured.NestedSlice(service.Object, "status", "conditions")
		return len(conditions) == 1 && conditions[0].(map[string]any)["status"] == "True"
	})
}

// applyCRDs is `kubectl apply --server-side --force-conflicts`.
func (c *cluster) applyCRDs() {
	c.Helper()
	for _, crd := range testenv.Objects(c, c.run(testenv.Helm(c), "show", "crds", ourChart())) {
		c.must(c.env.Client.Apply(c.Context(), client.ApplyConfigurationFromUnstructured(crd), client.FieldOwner("kubectl"), client.ForceOwnership))
	}
}
