package delivery_test

import (
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestCrossNamespaceObjectsCanBeForbidden(t *testing.T) {
	s := newScene(t)
	elsewhere := s.in(t, env.Namespace(t))
	across := func(name string) v1beta1.Component {
		return objects(name, configMap(name+"-here", "{}"), configMapIn(elsewhere.namespace, name))
	}
	allowed := s.deliver("allowed", across("allowed"))
	s.equal("the object exists elsewhere", true, s.exists(elsewhere.configMap("allowed")))

	s.stop()
	s.start("--allow-cross-namespace-resource=false")
	refused := s.submit("refused", across("refused"))
	s.waitMessage(refused, elsewhere.namespace, "--allow-cross-namespace-resource")
	s.equal("objects", []string{}, s.owned(refused))
	s.deliver("local", note("local", "one"))
	s.remove(allowed)
}

func TestResourceTypesCanBeRestricted(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"whitelist:ConfigMap.v1,Deployment.v1.apps", "blacklist:ServiceAccount.v1,Job.v1.batch"} {
		t.Run(rule, func(t *testing.T) {
			s := newScene(t, "--allow-resource-types="+rule)
			s.deliver("allowed", note("note", "one"), component("worker", "worker", `{image: "worker:1"}`))
			refused := s.submit("refused", objects("mixed", configMap("mixed", "{}"), serviceAccount("mixed")))
			s.waitMessage(refused, "ServiceAccount", "--allow-resource-types")
			s.equal("objects", []string{}, s.owned(refused))
			s.remove(refused)
		})
	}
}
