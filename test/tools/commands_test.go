package tools_test

import (
	"strings"

	"mizzen.dev/mizzen/hack/localchart"
)

func (s *site) testCommands() {
	member := s.startCluster("member")
	s.vela("cluster", "join", member.Kubeconfig, "--name=east", "-y")
	// Addons go to every member, and this one ends with the test.
	defer s.vela("cluster", "detach", "east")
	s.create(`
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop, namespace: default}
spec:
  components:
    - {name: web, type: webservice, properties: {image: example/web, ports: [{port: 8080, expose: true}]}}
  policies:
    - {name: both, type: topology, properties: {clusters: [local, east]}}`)
	s.awaitRunning("default", "shop")

	manager := "kubevela-vela-core"
	if s.setup == localchart.OwnChart {
		manager = localchart.Name
	}
	for command, want := range map[string][]string{
		"status shop --pod":      {"local", "east", "web-", "Running"},
		"status shop --endpoint": {"local", "east", "http://web.default:8080"},
		"status shop --tree":     {"east", "Deployment/web", "Service/web"},
		"ql --query component-service-view{appName=shop,appNs=default,cluster=east}.status": {`"cluster": "east"`, `"kind": "Service"`},
		"revision list shop":                 {"shop-v1", "Succeeded"},
		"revision get shop-v1":               {"shop-v1", "Succeeded"},
		"revision get shop-v1 -d webservice": {"kind: ComponentDefinition"},
		"system info":                        {manager, "vela-system"},
		"cluster list":                       {"local", "east"},
		"cluster probe east":                 {"successfully"},
	} {
		s.run(command, func(s *site) { s.requireText(s.vela(strings.Fields(command)...), want...) })
	}

	s.vela("delete", "shop", "--namespace=default", "-y")
	s.awaitGone(application("default", "shop"))
}
