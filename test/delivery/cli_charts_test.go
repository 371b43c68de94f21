package delivery_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestCLIWithCharts(t *testing.T) {
	s := newScene(t)
	s.run("diff shows a chart's objects and installs nothing", func(s *scene) {
		server := s.serveShop(nil)
		first := s.app("app", shopRelease(server, "1.0.0", "values: {text: one}"))
		s.diff(1, s.manifestFile(first)).
			foresees("create ConfigMap shop-helm-release", "create Secret shop", "create ConfigMap shop", "create ConfigMap shop-extra").omits(`sh\.helm\.release`)
		s.equal("history", []string{}, s.helmHistory())
		app := s.deliverApp(first)
		s.release(app, shopRelease(server, "1.0.0", "values: {text: two}"))

		s.diff(1, s.manifestFile(s.app("app", shopRelease(server, "1.0.0", "values: {text: two}"), note("other", "")))).foresees("create ConfigMap other")
		s.diff(1, s.manifestFile(s.app("app", shopRelease(server, "1.0.0", "values: {text: three, extra: false}")))).
			foresees("update ConfigMap shop-helm-release", "update Secret shop", "update ConfigMap shop", "delete ConfigMap shop-extra").prints(`^-  text: two\n\+  text: three$`)

		server.Publish(s, "shop", "2.0.0", shopChart(map[string]string{"templates/hook.yaml": hookJob("migrate", "pre-upgrade", "")}))
		s.diff(1, s.manifestFile(s.app("app", shopRelease(server, "2.0.0", "values: {text: two}")))).complains("runs hooks")
		s.equal("whether the hook exists", false, s.exists(s.hook("migrate")))

		// The Application is reached by the definition of its other component, and is not among the files.
		s.define("greeting", greeting("hello"))
		s.release(app, shopRelease(server, "1.0.0", "values: {text: two}"), greet("you"))
		fetches := server.Requests()
		s.diff(1, s.textFile("greeting.cue", "greeting: type: \"component\"\ntemplate: {\n"+greeting("welcome")+"}\n")).
			foresees("update ConfigMap card").complains(`component "shop" are not known`)
		s.equal("requests for the chart", fetches, server.Requests())
	})

	values := &corev1.Secret{ObjectMeta: s.meta("values"), StringData: map[string]string{"values.yaml": "text: first-value"}}
	s.create(values)
	server := s.serveShop(nil)
	fromSecret := func(more string) *v1beta1.Application {
		return s.app("app", shopRelease(server, "1.0.0", "valuesFrom: [{kind: Secret, name: values}], "+more))
	}
	s.diff(1, s.manifestFile(fromSecret(""))).omits("first-value").prints(`^\+  text: '\*\*\*'$`)
	s.deliverApp(fromSecret(""))
	s.mizzen("status", "app", "--wait").exits(0)
	s.diff(1, s.manifestFile(fromSecret("values: {text: open}"))).omits("first-value").prints(`^\+  text: '\*\*\* \(after\)'$`)

	s.whileStopped(func() {
		s.patch(values, `{"stringData":{"values.yaml":"text: second-value"}}`)
		s.mizzen("status", "app", "--wait", "--timeout=1ms").exits(2).complains("the change of a chart's values")
	})
	s.mizzen("status", "app", "--wait").exits(0)
	s.equal("the text", "second-value", s.text("shop"))
}
