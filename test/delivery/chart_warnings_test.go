package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// widgetFiles gives a chart's CRD in crds/, and a Widget that sets each of its fields.
func (s *scene) widgetFiles(fields ...string) map[string]string {
	var schema, spec string
	for _, field := range fields {
		schema, spec = schema+field+": {type: string}, ", spec+field+": set, "
	}
	return map[string]string{
		"crds/widget.yaml":      strings.ReplaceAll(crd(s.namespace+".example.com", schema), "\t", " "),
		"templates/widget.yaml": fmt.Sprintf(`{apiVersion: %s.example.com/v1, kind: Widget, metadata: {name: w}, spec: {%s} }`, s.namespace, spec),
	}
}

// serveWidgets publishes a version 2.0.0 whose CRD has gained the field colour.
func (s *scene) serveWidgets() *testenv.ChartServer {
	server := s.serveShop(s.widgetFiles("size"))
	server.Publish(s, "shop", "2.0.0", shopChart(s.widgetFiles("size", "colour")))
	return server
}

func (s *scene) widgetCRD() *apiextensionsv1.CustomResourceDefinition {
	return read(s, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "widgets." + s.namespace + ".example.com"}})
}

func (s *scene) waitWidgetColour() {
	s.Helper()
	widget := &unstructured.Unstructured{}
	widget.SetAPIVersion(s.namespace + ".example.com/v1")
	widget.SetKind("Widget")
	widget.SetNamespace(s.namespace)
	widget.SetName("w")
	env.WaitFor(s, widget, "the new field", func() bool {
		colour, _, _ := unstructured.NestedString(widget.Object, "spec", "colour")
		return colour == "set"
	})
}

func TestChartsThatAreNotAsTheySeem(t *testing.T) {
	const replace, gap = "options: {crds: CreateReplace}", `the CRD widgets\.\S+ lacks the field spec\.colour in v1`
	s := newScene(t)
	s.run("a stale digest is installed, with a warning", func(s *scene) {
		server := s.serveShop(nil)
		server.Put("/files/shop-1.0.0.tgz", testenv.ChartArchive(s, "shop", "1.0.0", shopChart(map[string]string{"README.md": "packed again"})))
		server.Publish(s, "shop", "2.0.0", shopChart(nil))
		app := s.deliver("app", shopRelease(server, "1.0.0", ""))
		s.waitCondition(app, v1beta1.ConditionChartWarning, v1beta1.ReasonStaleDigest, "/shop", "digest")
		s.waitEvent(app, corev1.EventTypeWarning, "StaleDigest")
		s.mizzen("status", "app", "--wait").exits(0).prints("ChartWarning: .*digest")
		s.diff(1, s.manifestFile(s.app("app", shopRelease(server, "1.0.0", "values: {text: new}")))).complains("warning: .*digest")
		s.release(app, shopRelease(server, "2.0.0", ""))
		s.waitCondition(app, v1beta1.ConditionChartWarning, "")
	})
	s.run("an outdated CRD shows, and the option upgrades it with no new revision", func(s *scene) {
		server := s.serveWidgets()
		app := s.deliver("app", shopRelease(server, "1.0.0", ""))
		s.waitCondition(app, v1beta1.ConditionChartWarning, "")
		before := s.widgetCRD()
		s.diff(1, s.manifestFile(s.app("app", shopRelease(server, "2.0.0", "")))).complains("warning: .*" + gap + ".*CreateReplace").omits("update CustomResourceDefinition")
		s.release(app, shopRelease(server, "2.0.0", ""))
		s.waitCondition(app, v1beta1.ConditionChartWarning, v1beta1.ReasonOutdatedCRDs, "spec.colour", "CreateReplace")
		s.mizzen("status", "app").exits(0).prints(gap)
		s.equal("the CRD's generation", before.Generation, s.widgetCRD().Generation)

		s.diff(1, s.manifestFile(s.app("app", shopRelease(server, "2.0.0", replace)))).prints("update CustomResourceDefinition", `^\+ +colour:$`, `^\+ +colour: set$`).omits(gap)
		s.release(app, shopRelease(server, "2.0.0", replace))
		s.waitWidgetColour()
		s.waitCondition(app, v1beta1.ConditionChartWarning, "")
		s.equal("history", []string{"1 superseded", "2 deployed"}, s.helmHistory())
		s.remove(app)
		s.requireKept(before)
	})
	s.run("the option upgrades a CRD that Helm has created", func(s *scene) {
		s.helmInstallShop(s.widgetFiles("size"))
		app := s.app("app", shopRelease(s.serveWidgets(), "2.0.0", replace))
		before := s.widgetCRD()
		s.diff(1, s.manifestFile(app)).prints("update CustomResourceDefinition", `^\+ +colour: set$`)
		s.deliverApp(app)
		s.waitWidgetColour()
		s.remove(app)
		s.requireKept(before)
	})
	s.run("another Application's CRD stays, and a restart notices when it is upgraded", func(s *scene) {
		server := s.serveWidgets()
		definition := func(version string) v1beta1.Component {
			return objects("crd", s.widgetFiles(strings.Fields(version)...)["crds/widget.yaml"])
		}
		owner := s.deliver("owner", definition("size"))
		app := s.deliver("app", shopRelease(server, "2.0.0", replace))
		s.waitCondition(app, v1beta1.ConditionChartWarning, v1beta1.ReasonOutdatedCRDs, "belongs to the Application "+s.namespace+"/owner")
		s.release(owner, definition("size colour"))
		s.mizzen("workflow", "restart", "app").exits(0)
		s.waitCondition(app, v1beta1.ConditionChartWarning, "")
	})
}
