package extensions_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/simulator"
	_ "github.com/vmware/govmomi/vapi/cluster/simulator"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vim25/types"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	modulesPath = "/rest/vcenter/cluster/modules"

	createModule, deleteModule, listModules = "POST module", "DELETE module", "GET module"
	readMembers, changeMembers              = "GET members", "POST members"
	soapCall                                = "POST /sdk"
)

// vcenter is govmomi's simulator, with two compute clusters and a standalone host, behind a proxy that can fail.
type vcenter struct {
	*httptest.Server
	t     *testing.T
	model *simulator.Model
	admin *rest.Client
	// vms has those of each compute cluster, and then those of the standalone host.
	vms      [3][]vm
	clusters [2]string

	// mu also guards the simulator's modules, which have no lock of their own.
	mu      sync.Mutex
	calls   []string
	failing map[string]int
	after   func(call string)
}

type vm struct{ id, bios, host string }

func newVCenter(t *testing.T, version string) *vcenter {
	v := &vcenter{t: t, model: simulator.VPX(), failing: map[string]int{}}
	v.model.Cluster, v.model.Machine, v.model.ServiceContent.About.Version = 2, 4, version
	testenv.Must(t, v.model.Create())
	t.Cleanup(v.model.Remove)
	v.model.Service.TLS, v.model.Service.RegisterEndpoints = &tls.Config{}, true
	v.model.Service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword("mizzen", "the password")}
	simulated := v.model.Service.NewServer()
	t.Cleanup(simulated.Close)

	soap, err := govmomi.NewClient(t.Context(), simulated.URL, true)
	testenv.Must(t, err)
	v.admin = rest.NewClient(soap.Client)
	testenv.Must(t, v.admin.Login(t.Context(), simulated.URL.User))
	v.survey()

	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: simulated.URL.Host})
	forward.Transport, forward.ErrorHandler = soap.DefaultTransport(), func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	v.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { v.serve(w, r, forward) }))
	t.Cleanup(v.Close)
	return v
}

func (v *vcenter) survey() {
	for _, entity := range v.model.Map().All("VirtualMachine") {
		machine, place := entity.(*simulator.VirtualMachine), 2
		if _, rest, clustered := strings.Cut(machine.Name, "_C"); clustered {
			place = int(rest[0] - '0')
			v.clusters[place] = v.model.Map().Get(*machine.Runtime.Host).(*simulator.HostSystem).Parent.Value
		}
		v.vms[place] = append(v.vms[place], vm{id: machine.Self.Value, bios: machine.Config.Uuid, host: machine.Runtime.Host.Value})
	}
}

// setInstanceUUID does what CAPV does when it clones a VM.
func (v *vcenter) setInstanceUUID(of vm, uuid string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.model.Map().Get(types.ManagedObjectReference{Type: "VirtualMachine", Value: of.id}).(*simulator.VirtualMachine).Config.InstanceUuid = uuid
}

func (v *vcenter) serve(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	v.mu.Lock()
	defer v.mu.Unlock()
	call, ofModules := r.Method+" "+r.URL.Path, strings.HasPrefix(r.URL.Path, modulesPath)
	if strings.HasSuffix(r.URL.Path, "/members") {
		call = r.Method + " members"
	} else if ofModules {
		call = r.Method + " module"
	}
	v.calls = append(v.calls, call)
	if v.failing[call] != 0 {
		w.WriteHeader(v.failing[call])
		return
	}
	answer := httptest.NewRecorder()
	forward.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context())))
	if ofModules && v.after != nil {
		v.after(call)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// fail answers a call with a status, or with 0 lets it through again.
func (v *vcenter) fail(call string, status int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.failing[call] = status
}

func (v *vcenter) setAfter(after func(call string)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.after = after
}

func (v *vcenter) count(calls ...string) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(v.calls), func(call string) bool { return !slices.Contains(calls, call) }))
}

// ask calls the API of modules as another administrator would.
func (v *vcenter) ask(method, path, body string, into any) {
	v.t.Helper()
	v.mu.Lock()
	defer v.mu.Unlock()
	testenv.Must(v.t, v.askLocked(method, path, body, into))
}

func (v *vcenter) askLocked(method, path, body string, into any) error {
	path, action, _ := strings.Cut(path, "?")
	resource := v.admin.Resource(strings.TrimPrefix(modulesPath, rest.Path) + path)
	if action != "" {
		resource = resource.WithParam("action", action)
	}
	request := resource.Request(method)
	if body != "" {
		request = resource.Request(method, json.RawMessage(body))
	}
	return v.admin.Do(context.Background(), request, into)
}

func (v *vcenter) newModule(computeCluster string) (id string) {
	v.ask(http.MethodPost, "", fmt.Sprintf(`{"spec": {"cluster": %q}}`, computeCluster), &id)
	return id
}

// modules returns the sorted members of each.
func (v *vcenter) modules() map[string][]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	var list struct{ Summaries []struct{ Module string } }
	testenv.Must(v.t, v.askLocked(http.MethodGet, "", "", &list))
	modules := map[string][]string{}
	for _, summary := range list.Summaries {
		var members struct{ VMs []string }
		testenv.Must(v.t, v.askLocked(http.MethodGet, "/vm/"+summary.Module+"/members", "", &members))
		modules[summary.Module] = slices.Sorted(slices.Values(members.VMs))
	}
	return modules
}
