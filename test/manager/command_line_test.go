package manager

import (
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/process/version"
	"mizzen.dev/mizzen/test/testenv"
)

// runToEnd runs mizzen-core where it can find no cluster.
func runToEnd(t *testing.T, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errs strings.Builder
	cmd := exec.CommandContext(t.Context(), env.CoreBinary(t), args...)
	cmd.Env = append(testenv.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "absent"))
	cmd.Stdout, cmd.Stderr = &out, &errs
	err = cmd.Run()
	return out.String(), errs.String(), err
}

func TestHelpComesInSections(t *testing.T) {
	t.Parallel()
	help, _, err := runToEnd(t, "--concurrent-reconciles=0", "-h")
	testenv.Must(t, err)
	_, section, _ := strings.Cut(help, "\nLeader election flags:\n")
	section, _, _ = strings.Cut(section, " flags:\n")
	contains(t, section, "--enable-leader-election", "(default 15s)")
	lacks(t, section, "--kube-api-qps")
	contains(t, help, "\nKlog flags:\n", "\nCompatibility flags:\n", "ApplyOnce (default false)")
}

func TestVersion(t *testing.T) {
	t.Parallel()
	stdout, _, err := runToEnd(t, "--version")
	testenv.Must(t, err)
	contains(t, stdout, "mizzen-core "+version.Version+" (commit ")
}

func TestBadValuesStopStartUpTogether(t *testing.T) {
	t.Parallel()
	_, stderr, err := runToEnd(t, "--kube-api-qps=fast", "--concurrent-reconciles=0", "--feature-gates=ApplyTwice=true", "--webhook-cert-secret=name")
	requireExitCode1(t, err)
	contains(t, stderr, "--kube-api-qps", "--concurrent-reconciles is 0; use more than 0", `no gate "ApplyTwice"`)
	contains(t, stderr, "use NAMESPACE/NAME", "use the name of the webhook configurations, which --webhook-cert-secret")
	lacks(t, stderr, "Starting", "Usage:")
}

func TestWithNoKubeconfigItSaysWhatToSet(t *testing.T) {
	t.Parallel()
	_, stderr, err := runToEnd(t)
	requireExitCode1(t, err)
	contains(t, stderr, "absent", "set --kubeconfig or KUBECONFIG")
}

func TestTheKubeconfigFlagBeatsTheEnvironment(t *testing.T) {
	t.Parallel()
	named, other := newSite(t), newSite(t)
	other.start(t, "--kubeconfig="+testenv.Kubeconfig(t, named.Config))
	if len(named.Requests()) == 0 || len(other.Requests()) > 0 {
		t.Errorf("the flag's cluster got:\n%s\nKUBECONFIG's got:\n%s", named.Requests(), other.Requests())
	}
}

func TestAnAPIServerThatIsDownIsNotMistakenForMissingCRDs(t *testing.T) {
	t.Parallel()
	m := env.LaunchManager(t, &rest.Config{Host: "https://" + testenv.FreeAddr(t)})
	fails(t, m, "asking the API server for its kinds", "connection refused")
	lacks(t, m.Log(t), "kubectl apply")
}

func TestProfilesAreServedOnlyOnTheirOwnAddress(t *testing.T) {
	t.Parallel()
	address := testenv.FreeAddr(t)
	m := newSite(t).start(t, "--profiling-addr="+address)
	contains(t, waitAnswer(t, address, "/debug/pprof/goroutine?debug=1", http.StatusOK), "goroutine profile")
	waitAnswer(t, m.MetricsAddr, "/debug/pprof/", http.StatusNotFound)
	waitAnswer(t, m.HealthAddr, "/debug/pprof/", http.StatusNotFound)
}

func TestAnAddressInUseNamesItsFlag(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer func() { testenv.Must(t, taken.Close()) }()
	fails(t, newSite(t).launch(t, "--profiling-addr="+taken.Addr().String()), "--profiling-addr: ", "address already in use")
}

func TestTheArgumentsOfKubeVelasChartStartIt(t *testing.T) {
	t.Parallel()
	s, admission := newSite(t), newAdmission(t)
	admission.mount(t)
	args := slices.Concat(admission.flags(), strings.Fields(`
		--enable-leader-election --optimize-mark-with-prob=0.1 --optimize-disable-component-revision
		--application-revision-limit=2 --definition-revision-limit=2 --application-re-sync-period=5m
		--enable-cluster-gateway --cluster-gateway-url=127.0.0.1:1 --cluster-gateway-ca-file=/absent/ca
		--concurrent-reconciles=4 --kube-api-qps=400 --kube-api-burst=600 --dev-logs=false
		--feature-gates=ZstdResourceTracker=true --feature-gates=ZstdApplicationRevision=true
		--feature-gates=AuthenticateApplication=false --feature-gates=DisableWorkflowContextConfigMapCache=true
		--feature-gates=ComponentSLIs=true --from-a-later-release=3 --system-definition-namespace=`+s.namespace))
	m := s.start(t, args...)
	waitRunning(t, s.createApp(t, "note"))
	s.waitLeader(t, "kubevela") // Outside a pod, the Lease is beside the definitions.
	m.Stop(t)
	contains(t, m.Log(t),
		"Flag --from-a-later-release is unknown",
		"Flag --optimize-mark-with-prob is set. It has no effect",
		"Feature gate ComponentSLIs is set. It has no effect: Kubernetes has dropped it")
	lacks(t, m.Log(t), "AuthenticateApplication")
}
