package manager

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/process/version"
	"mizzen.dev/mizzen/test/testenv"
)

func everything(testenv.Request) bool { return true }

// waitPace waits for requests that a flag repeats quickly, until five fit into the pause that is its default.
func (s site) waitPace(t *testing.T, match testenv.Match, byDefault time.Duration) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint("five requests within ", byDefault), func() error {
		if seen := s.Requests().Filter(match); len(seen) < 5 || seen[len(seen)-1].At.Sub(seen[len(seen)-5].At) >= byDefault {
			return fmt.Errorf("there were:\n%s", seen)
		}
		return nil
	})
}

// join registers a member in the site's namespace, and returns the flags with which a manager finds it.
func (s site) join(t *testing.T, member *testenv.Proxy) []string {
	t.Helper()
	secret := &corev1.Secret{ObjectMeta: s.meta("edge"), Data: map[string][]byte{
		cluster.KeyEndpoint: []byte(member.Config.Host), cluster.KeyCA: member.Config.CAData, cluster.KeyToken: []byte(member.Config.BearerToken),
	}}
	secret.Labels = map[string]string{cluster.LabelCredentialType: cluster.CredentialToken}
	testenv.Must(t, env.Client.Create(t.Context(), secret))
	return []string{"--enable-cluster-gateway", "--system-definition-namespace=" + s.namespace}
}

func TestProbesAndMetricsHaveAnAddressEach(t *testing.T) {
	t.Parallel()
	probes, metrics := testenv.FreeAddr(t), testenv.FreeAddr(t)
	cmd := exec.CommandContext(t.Context(), env.CoreBinary(t), "--health-addr="+probes, "--metrics-addr="+metrics)
	cmd.Env = append(testenv.Environ(), "KUBECONFIG="+testenv.Kubeconfig(t, newSite(t).Config))
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	waitAnswer(t, probes, "/healthz", http.StatusOK)
	waitAnswer(t, probes, "/metrics", http.StatusNotFound)
	contains(t, waitAnswer(t, metrics, "/metrics", http.StatusOK), "go_goroutines")
	waitAnswer(t, metrics, "/healthz", http.StatusNotFound)
}

func TestTheWebhooksBindOnlyTheirHost(t *testing.T) {
	t.Parallel()
	a := newAdmission(t)
	_, port, _ := net.SplitHostPort(a.address)
	neighbour, err := net.Listen("tcp", net.JoinHostPort("127.0.0.2", port))
	if err != nil {
		t.Skipf("there is no second loopback address: %v", err)
	}
	defer neighbour.Close()
	trust := a.mount(t)
	newSite(t).start(t, a.flags()...)
	testenv.Must(t, a.handshake(trust))
}

func TestTheRetryPeriodAndTheRenewDeadlinePaceALeader(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	m := s.start(t, s.electing("--leader-election-renew-deadline=3s", "--leader-election-lease-duration=1h")...)
	s.waitPace(t, writing("leases"), 2*time.Second)
	since := s.Record()
	s.Fail(t, http.StatusServiceUnavailable, on("leases"))
	fails(t, m, "leader election lost")
	tries := since().Filter(on("leases"))
	if took := tries[len(tries)-1].At.Sub(tries[0].At); took > 8*time.Second {
		t.Errorf("it went on trying for %s", took)
	}
}

func TestAListThatHangsNamesItsTimeout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Hold(t, on("externalproviders"))
	s.start(t, "--controller-client-long-running-request-timeout=2s").WaitLog(t, "within 2s (--controller-client-long-running-request-timeout)")
}

func TestAVersionCanBeRequiredOfEachApplication(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	plain := s.createApp(t, "plain")
	marked := s.createApp(t, "marked", func(app *v1beta1.Application) {
		app.Annotations = map[string]string{oam.AnnotationControllerVersion: version.Version}
	})
	m := s.start(t, s.electing("--ignore-app-without-controller-version")...)
	waitRunning(t, marked)
	m.WaitIdle(t, 1)
	testenv.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(plain), plain))
	if plain.Status.Phase != "" || len(plain.Finalizers) > 0 {
		t.Errorf("the other is %s, with the finalizers %q", plain.Status.Phase, plain.Finalizers)
	}
	var leases coordinationv1.LeaseList
	testenv.Must(t, env.Client.List(t.Context(), &leases, client.InNamespace(s.namespace)))
	contains(t, leases.Items[0].Name, "kubevela-v")
}

func TestLeastPrivilegeKeepsItsKeyWhereToldAndDeliversNothingUnsealed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start(t, "--least-privilege", "--identity-key-secret="+s.namespace+"/seals")
	key := &corev1.Secret{ObjectMeta: s.meta("seals")}
	env.WaitFor(t, key, "a key", func() bool { return len(key.Data["key"]) > 0 })
	app := s.createApp(t, "note")
	env.WaitFor(t, app, "a verdict", func() bool { return app.Status.Phase != "" })
	contains(t, app.Status.Conditions.Get(v1beta1.ConditionReady).Message, "seal")
	if writes := s.Requests().Filter(writing("configmaps")); len(writes) > 0 {
		t.Errorf("it wrote:\n%s", writes)
	}
}

func TestClustersAreMeasuredAndProbedAtTheirOwnPace(t *testing.T) {
	t.Parallel()
	s, member := newSite(t), testenv.NewProxy(t, env.Config)
	member.Hold(t, everything)
	m := s.start(t, append(s.join(t, member), "--cluster-probe-timeout=700ms", "--enable-cluster-metrics", "--cluster-metrics-interval=100ms")...)
	m.WaitLog(t, "no answer within 700ms")
	s.waitPace(t, on("nodes"), 15*time.Second)
}

func TestAGatewayOfAnotherCAIsRefused(t *testing.T) {
	t.Parallel()
	s, gateway, caFile := newSite(t), testenv.NewProxy(t, env.Config), filepath.Join(t.TempDir(), "ca.crt")
	another, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testenv.Must(t, errors.Join(err, os.WriteFile(caFile, another, 0o600)))
	m := s.start(t, append(s.join(t, gateway), "--cluster-gateway-url="+gateway.Config.Host, "--cluster-gateway-ca-file="+caFile)...)
	m.WaitLog(t, "certificate signed by unknown authority")
}
