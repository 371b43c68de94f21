package tools_test

import (
	"strings"

	"mizzen.dev/mizzen/hack/localchart"
)

func (s *site) testCommands() {
	// Through the gateway, the commands are asked about a member.
	cluster := "local"
	if s.hasGateway {
		cluster = "east"
		s.vela("cluster", "join", s.startCluster("member").Kubeconfig, "--name=east", "-y")
		// Addons go to every member, and the nodes of this one end with the test.
		defer s.vela("cluster", "detach", "east")
		s.requireText(s.vela("cluster", "list"), "local", "east")
	}
	s.create(`
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop, namespace: default}
spec:
  components:
    - {name: web, type: webservice, properties: {image: example/web, ports: [{port: 8080, expose: true}]}}
  policies:
    - {name: there, type: topology, properties: {clusters: [` + cluster + `]}}`)
	s.awaitRunning("default", "shop")

	manager := "kubevela-vela-core"
	if s.setup == localchart.OwnChart {
		manager = localchart.Name
	}
	for command, want := range map[string][]string{
		"status shop --pod":      {cluster, "web-", "Running"},
		"status shop --endpoint": {cluster, "http://web.default:8080"},
		"status shop --tree":     {cluster, "Deployment/web", "Service/web"},
		"ql --query component-service-view{appName=shop,appNs=default}.status": {`"kind": "Service"`},
		"revision list shop":                 {"shop-v1", "Succeeded"},
		"revision get shop-v1":               {"shop-v1", "Succeeded"},
		"revision get shop-v1 -d webservice": {"kind: ComponentDefinition"},
		"system info":                        {manager, "vela-system"},
	} {
		s.run(command, func(s *site) { s.requireText(s.vela(strings.Fields(command)...), want...) })
	}

	s.vela("delete", "shop", "--namespace=default", "-y")
	s.awaitGone(application("default", "shop"))
}
