package delivery_test

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/version"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// patientProbes keeps a loaded machine from passing for a dead member.
const patientProbes = "--probe-timeout=1m"

// clusterCommand runs `mizzen cluster` on Secrets in the scene's namespace, which no manager sees.
func (s *scene) clusterCommand(args ...string) *invocation {
	return s.mizzen(append([]string{"cluster", patientProbes, "--system-definition-namespace=" + s.namespace}, args...)...)
}

func TestTheCommandLineJoinsAndLabelsClusters(t *testing.T) {
	s := newStoppedScene(t)
	eu, other := s.newMember("eu", nil), testenv.NewProxy(t, env.Config)
	byToken, byCertificate := testenv.Kubeconfig(s, eu.proxy.Config), testenv.Kubeconfig(s, eu.Config)
	dataOf := func(s *scene, name string) map[string][]byte { return read(s, s.secret(name)).Data }

	s.run("a Secret in KubeVela's format", func(s *scene) {
		s.clusterCommand("join", byToken, "--name=eu", "--alias=Europe", "--labels=stage=live,region=eu").exits(0).
			prints(`\Acluster/eu joined\n\z`).omits(eu.proxy.Config.BearerToken)
		secret := read(s, s.secret("eu"))
		s.equal("the type", corev1.SecretTypeOpaque, secret.Type)
		s.equal("the data", map[string][]byte{
			"endpoint": []byte(eu.proxy.Config.Host), "ca.crt": eu.proxy.Config.CAData, "token": []byte(eu.proxy.Config.BearerToken),
		}, secret.Data)
		s.equal("the labels", map[string]string{"cluster.core.oam.dev/cluster-credential-type": "ServiceAccountToken", "stage": "live", "region": "eu"}, secret.Labels)
		var stored version.Info
		s.must(json.Unmarshal([]byte(secret.Annotations["cluster.core.oam.dev/cluster-version"]), &stored))
		s.clusterCommand("list", "-l", "stage=live", "-o", "wide").exits(0).
			prints(`\ANAME .*\neu +Europe +reachable +` + stored.GitVersion + ` +<none> +region=eu,stage=live +https://\S+ +ServiceAccountToken\n\z`)
		s.clusterCommand("list", "-o", "yaml").exits(0).prints(`name: local`, `alias: Europe`).omits(eu.proxy.Config.BearerToken)
		s.clusterCommand("join", byToken, "--name=eu").exits(0).prints(`unchanged`)
		s.clusterCommand("join", byToken, "--name=twin").exits(0).complains(`cluster eu has the same address`)
	})

	s.run("nothing is overwritten by accident", func(s *scene) {
		s.create(s.secret("password"))
		s.clusterCommand("join", byToken, "--name=password", "--replace", "--move").exits(1).complains(`is not a cluster's`)
		s.clusterCommand("label", "password", "a=b").exits(1).complains(`there is no cluster "password"`)
		s.clusterCommand("detach", "password").exits(1)
		s.equal("the other Secret's labels", 0, len(read(s, s.secret("password")).Labels))

		s.clusterCommand("join", byCertificate, "--name=eu", "--alias=Europe", "--labels=stage=live").exits(0)
		before := dataOf(s, "eu")
		s.clusterCommand("join", testenv.Kubeconfig(s, other.Config), "--name=eu", "--replace").exits(1).complains(`is a member at .*--move`)
		renewed := testenv.Kubeconfig(s, eu.User(s, "renewed"))
		s.clusterCommand("join", renewed, "--name=eu").exits(1).complains(`--replace`)
		wrong := s.textFile("token", "not-a-token\n")
		s.clusterCommand("join", renewed, "--name=eu", "--replace", "--token-file", wrong).exits(1).complains(`does not accept the credentials`).omits("not-a-token")
		s.equal("the data after refusals", before, dataOf(s, "eu"))

		s.clusterCommand("join", renewed, "--name=eu", "--replace").exits(0).prints(`cluster/eu updated`)
		if string(dataOf(s, "eu")["tls.key"]) == string(before["tls.key"]) {
			s.Error("the key is the old one")
		}
		s.clusterCommand("join", byToken, "--name=eu", "--replace", "--move").exits(0)
		s.equal("the data of the other type", accessThrough(eu.proxy), dataOf(s, "eu"))
		s.clusterCommand("list").exits(0).prints(`^eu +Europe +reachable .* stage=live$`)
	})

	s.run("an address that only the controller can reach", func(s *scene) {
		inside := testenv.NewProxy(s, eu.Config)
		inside.Fail(s, 502, func(testenv.Request) bool { return true })
		s.clusterCommand("join", testenv.Kubeconfig(s, inside.Config), "--name=eu").exits(1).complains(`not joined: .*502`, `--skip-check`)
		s.equal("a Secret exists", false, s.exists(s.secret("eu")))
		s.clusterCommand("join", byToken, "--name=eu", "--endpoint", inside.Config.Host).exits(0).complains(`was checked at ` + eu.proxy.Config.Host)
		s.equal("the endpoint", inside.Config.Host, string(dataOf(s, "eu")["endpoint"]))
		s.clusterCommand("join", testenv.Kubeconfig(s, inside.Config), "--name=unchecked", "--skip-check").exits(0)
		s.clusterCommand("list").exits(0).prints(`^eu +unreachable +v1\.\S+ `, `^unchecked +unreachable +<none> .*502`)
	})

	s.run("the name in the certificate", func(s *scene) {
		s.clusterCommand("join", byToken, "--name=eu", "--tls-server-name=wrong.test").exits(1).complains(`not wrong.test`)
		s.clusterCommand("join", byToken, "--name=eu", "--tls-server-name=example.com").exits(0)
	})

	s.run("an exec plugin is never run", func(s *scene) {
		text, err := os.ReadFile(byToken)
		s.must(err)
		trace := s.TempDir() + "/ran"
		file := s.textFile("config", strings.Replace(string(text), "token: "+eu.proxy.Config.BearerToken,
			"exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: touch, args: ["+trace+"]}", 1))
		s.clusterCommand("join", file, "--name=eu").exits(1).complains(`exec plugin`, `--token-file`)
		s.clusterCommand("join", file, "--name=eu", "--token-file", s.textFile("token", eu.proxy.Config.BearerToken+"\n")).exits(0)
		s.equal("the data", accessThrough(eu.proxy), dataOf(s, "eu"))
		if _, err := os.Stat(trace); err == nil {
			s.Error("the plugin has run")
		}
	})

	s.run("labels", func(s *scene) {
		s.clusterCommand("join", byToken, "--name=europe", "--labels=stage=test,canary=yes").exits(0)
		s.clusterCommand("label", "cluster/europe", "stage=live", "example.com/tier=", "canary-", "never-").exits(0).prints(`updated`).complains(`no label never`)
		s.clusterCommand("label", "europe", "stage=live").exits(0).prints(`unchanged`)
		s.clusterCommand("label", "europe", "a=b", cluster.LabelCredentialType+"-").exits(1).complains(`reserved`)
		s.clusterCommand("label", "europa", "a=b").exits(1).complains(`did you mean "europe"`)
		labels := read(s, s.secret("europe")).Labels
		maps.DeleteFunc(labels, func(key, _ string) bool { return key == cluster.LabelCredentialType })
		s.equal("the labels", map[string]string{"stage": "live", "example.com/tier": ""}, labels)
	})
}
