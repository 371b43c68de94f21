package e2e_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestMizzensChart(t *testing.T) {
	c := newCluster(t, "mizzen")
	c.step("install", func() {
		c.helm("install", append([]string{ourChart(), promptly, c.imageValues("image", ourImage())}, c.ourValues()...)...)
		c.awaitController("mizzen", ourImage())
	})
	c.step("deliver", c.deliverShop)
	c.check("status names the cause of a crashing pod", c.checkCrash)
	c.checkVela("mizzen")
	c.check("vela cluster join, and the same commands on the member", c.joinItself)
	c.check("vela config create", c.denyShop)
	c.step("upgrade", func() {
		old := c.awaitRollout("mizzen").Generation
		c.applyCRDs()
		c.helm("upgrade", ourChart(), "--reset-then-reuse-values", "--set=concurrentReconciles=3")
		if c.awaitRollout("mizzen").Generation == old {
			c.Fatal("the upgrade has replaced no pod")
		}
		c.awaitController("mizzen", ourImage())
		c.requireRepair()
		c.requireUndisturbed()
	})
	c.step("uninstall", func() { c.uninstall("mizzen") })
}

func TestFromKubeVela(t *testing.T) {
	chart, theirImage := needs(t, testenv.VelaChartVariable), needs(t, velaImageVariable)
	c := newCluster(t, "kubevela")
	c.step("install KubeVela", func() {
		c.helm("install", append([]string{chart, promptly, c.imageValues("image", theirImage)}, valuesOf(velaValuesVariable)...)...)
		c.awaitController("kubevela-vela-core", theirImage)
	})
	c.step("deliver", c.deliverShop)
	c.step("swap to Mizzen", func() {
		c.swap(chart, ourImage())
		c.requireRepair()
		c.requireUndisturbed()
	})
	c.checkVela("kubevela-vela-core")
	c.check("vela cluster join, and the same commands on the member", c.joinItself)
	c.check("vela config create", c.denyShop)
	c.check("vela addon enable", func() { c.vela("addon", "enable", filepath.Join("testdata", "addon")) })
	c.step("swap back", func() {
		c.swap(chart, theirImage)
		c.requireUndisturbed()
	})
	c.step("swap again", func() {
		c.swap(chart, ourImage())
		c.requireUndisturbed()
	})
	c.step("hand over", c.handOver)
	c.checkVela("kubevela-mizzen")
	c.check("the member is still reached", c.checkMember)
	c.check("the deny list still holds", c.requireDenied)
	c.check("vela addon disable", func() {
		c.vela("addon", "disable", "e2e")
		c.env.WaitGone(c, &v1beta1.TraitDefinition{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: "from-addon"}})
	})
	c.step("a run with Mizzen's definitions keeps the pods", c.checkNextRun)
	c.step("uninstall", func() { c.uninstall("kubevela-mizzen") })
}

func (c *cluster) deliverShop() {
	c.deliver(c.application("shop", "{components: ["+webservice("shop", serve)+"]}"))
}

func (c *cluster) checkCrash() {
	// A pod without a readiness probe is ready between its start and its crash.
	component := strings.Replace(webservice("crash", "exit 3"), "ports:", "readinessProbe: {tcpSocket: {port: 8080}}, ports:", 1)
	app := c.application("crash", "{components: ["+component+"]}")
	c.create(app)
	c.env.WaitFor(c, app, "status to name the pod and its exit code", func() bool {
		return slices.ContainsFunc(app.Status.Services, func(status v1beta1.ComponentStatus) bool {
			return !status.Healthy && strings.Contains(status.Message, "pod crash-") && strings.Contains(status.Message, "CrashLoopBackOff: container crash exited with code 3")
		})
	})
	out := c.run(*mizzenCLI, "status", "crash", "-n", shop)
	c.Log(out)
	c.requireText(out, "pod crash-")
	c.remove(app)
	c.env.WaitGone(c, &appsv1.Deployment{ObjectMeta: inShop("crash")}, &corev1.Service{ObjectMeta: inShop("crash")})
}

// handOver follows docs/handover.md.
func (c *cluster) handOver() {
	before, values := c.records(), filepath.Join(c.TempDir(), "handover.yaml")
	out := c.run(*mizzenCLI, append([]string{"handover", c.release, ourChart(), "-n", system, "--write-values", values}, c.ourValues()...)...)
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "leave ") {
			c.Errorf("nothing was edited, and yet it says: %s", line)
		}
	}
	c.helm("upgrade", ourChart(), "-f", values)
	c.awaitController("kubevela-mizzen", ourImage())
	c.requireRepair()
	c.requireUndisturbed()
	c.requireRecords(before)
}

// records returns the definitions and revisions, by UID.
func (c *cluster) records() map[types.UID]string {
	c.Helper()
	found := map[types.UID]string{}
	for _, kind := range []string{"ComponentDefinition", "TraitDefinition", "PolicyDefinition", "WorkflowStepDefinition", "DefinitionRevision", "ApplicationRevision"} {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "core.oam.dev/v1beta1", "kind": kind + "List"}}
		c.must(c.env.Client.List(c.Context(), list))
		for _, object := range list.Items {
			// The garbage collector may not have got to those of deleted Applications yet.
			if app := object.GetLabels()[oam.LabelAppName]; kind != "ApplicationRevision" && !strings.HasPrefix(object.GetName(), "from-addon-v") || c.revisions[app] != "" {
				found[object.GetUID()] = kind + " " + object.GetName()
			}
		}
	}
	return found
}

func (c *cluster) requireRecords(before map[types.UID]string) {
	c.Helper()
	now := c.records()
	for uid, name := range before {
		if now[uid] == "" {
			c.Errorf("%s is lost", name)
		}
	}
}

// checkNextRun gives the Application shop an author, and a run that changes nothing in its pods.
func (c *cluster) checkNextRun() {
	app := &v1beta1.Application{ObjectMeta: inShop("shop")}
	c.env.Update(c, app, func() { metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationIdentitySeal, "renew") })
	c.requireRepair()
	c.requireUndisturbed()
	c.must(c.env.Client.Patch(c.Context(), app, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op": "add", "path": "/spec/components/0/traits", "value": [{"type": "scaler", "properties": {"replicas": 1}}]}]`))))
	c.awaitRunning(app)
	c.revisions["shop"] = runOf(app)
	c.requireText(c.revisions["shop"], "shop-v2")
	c.requireUndisturbed()
}

// uninstall takes the name of the controller's Deployment.
func (c *cluster) uninstall(deployment string) {
	before := c.records()
	c.helm("uninstall")
	c.env.WaitGone(c, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: deployment}}, gatewayAPI())
	c.requireRecords(before)
	c.requireUndisturbed()
}
