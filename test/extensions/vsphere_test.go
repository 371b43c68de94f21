package extensions_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/test/testenv"
)

const setupFailed = extensions.ReasonClusterModuleSetupFailed

type vsphereScene struct {
	*scene
	vcenter *vcenter
}

func newVSphereScene(t *testing.T) *vsphereScene { return newScene(t).withVCenter("8.0.3") }

// withVCenter fails a test that leaves a module behind.
func (s *scene) withVCenter(version string) *vsphereScene {
	v := newVCenter(s.T, version)
	s.secret("login", "username", "mizzen", "password", "the password")
	s.grant(extensions.ExternalProviderSpec{Type: extensions.ProviderVSphere, VSphere: &extensions.VSphereProvider{
		Server: v.Listener.Addr().String(), CABundle: certificateOf(v.Server), SecretRef: extensions.SecretReference{Namespace: s.namespace, Name: "login"},
	}})
	s.Cleanup(func() { s.expect("modules that are left", len(v.modules()), 0) })
	return &vsphereScene{s, v}
}

func (s *vsphereScene) node(on vm) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-" + on.id, Labels: map[string]string{"pool": s.namespace}},
		Spec:       corev1.NodeSpec{ProviderID: "vsphere://" + on.bios},
	}
}

// nodeGroup creates the nodes, and returns an object that has yet to be created.
func (s *vsphereScene) nodeGroup(vms ...vm) *extensions.VSphereAntiAffinity {
	for _, on := range vms {
		s.create(s.node(on))
	}
	return &extensions.VSphereAntiAffinity{ObjectMeta: s.meta("spread"), Spec: extensions.VSphereAntiAffinitySpec{
		ProviderRef: s.namespace,
		NodeGroups:  []extensions.NodeGroup{{Name: "db", NodeSelector: metav1.LabelSelector{MatchLabels: map[string]string{"pool": s.namespace}}}},
	}}
}

func (s *vsphereScene) groupProperties() string {
	return fmt.Sprintf("nodeGroups: [{name: db, nodeSelector: {matchLabels: {pool: %s}}}]", s.namespace)
}

// waitModules waits until the vCenter has just those modules, with just those members.
func (s *vsphereScene) waitModules(modules ...[]vm) {
	s.Helper()
	var want []string
	for _, members := range modules {
		ids := sets.New[string]()
		for _, member := range members {
			ids.Insert(member.id)
		}
		want = append(want, fmt.Sprint(sets.List(ids)))
	}
	slices.Sort(want)
	testenv.Eventually(s, fmt.Sprint("the modules ", want), func() error {
		var got []string
		for _, members := range s.vcenter.modules() {
			got = append(got, fmt.Sprint(members))
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			return fmt.Errorf("they are %v", got)
		}
		return nil
	})
}

func (s *vsphereScene) waitAvailable(groups *extensions.VSphereAntiAffinity, modules ...[]vm) {
	s.Helper()
	s.waitModules(modules...)
	s.waitReason(groups, extensions.ReasonSucceeded, "")
}

func (s *vsphereScene) waitCalls(call string, more int) {
	s.Helper()
	enough := s.vcenter.count(call) + more
	s.until("more calls of "+call, func() bool { return s.vcenter.count(call) >= enough })
}

func TestVSphereFromAnApplication(t *testing.T) {
	manager := env.StartManager(t, env.Config, restlessFlags...)
	together(t, newVSphereScene, map[string]func(*vsphereScene){
		"create, update, drift and delete": func(s *vsphereScene) {
			vms := s.vcenter.vms[0]
			groups, app := s.nodeGroup(vms[:3]...), s.application("spread", "vsphere-anti-affinity", s.groupProperties())
			s.create(app)
			s.waitRunning(app)
			s.waitAvailable(groups, vms[:3])
			hosts, module := sets.New(vms[0].host, vms[1].host, vms[2].host).Len(), groups.Status.Modules[0]
			s.expect("status", s.json(groups.Status.Modules), fmt.Sprintf(
				`[{"kind":"NodeGroup","name":"db","computeCluster":%q,"moduleUUID":%q,"members":3,"hosts":%d}]`, s.vcenter.clusters[0], module.ModuleUUID, hosts))
			s.expectStatus(app, "VSphereAntiAffinity/spread: Succeeded", fmt.Sprintf("NodeGroup/db: 3 VMs on %d hosts", hosts), module.ModuleUUID)
			metrics := manager.Metrics(s)
			s.expect("the gauge of members", metrics.Sum("mizzen_vsphere_module_members", "namespace="+s.namespace, "group=NodeGroup/db"), 3)
			s.expect("the gauge of hosts", metrics.Sum("mizzen_vsphere_module_hosts", "namespace="+s.namespace), hosts)

			s.vcenter.ask(http.MethodPost, "/vm/"+module.ModuleUUID+"/members?remove", fmt.Sprintf(`{"vms": [%q]}`, vms[0].id), nil)
			s.vcenter.ask(http.MethodPost, "/vm/"+module.ModuleUUID+"/members?add", fmt.Sprintf(`{"vms": [%q]}`, vms[3].id), nil)
			s.waitAvailable(groups, vms[:3])
			s.vcenter.ask(http.MethodDelete, "/"+module.ModuleUUID, "", nil)
			s.waitAvailable(groups, vms[:3])

			s.edit(app, strings.Replace(s.groupProperties(), "name: db", "name: renamed", 1))
			env.WaitFor(s, groups, "the new group alone", func() bool { return len(groups.Status.Modules) == 1 && groups.Status.Modules[0].Name == "renamed" })
			s.waitAvailable(groups, vms[:3])
			s.remove(app)
			s.expect("lists of all modules", s.vcenter.count(listModules), 0)
		},
		"skip writes nothing, and detach-on-delete leaves the module": func(s *vsphereScene) {
			vms := s.vcenter.vms[0][:2]
			groups, app := s.nodeGroup(vms...), s.application("spread", "vsphere-anti-affinity", "policy: skip, "+s.groupProperties())
			s.create(app)
			s.waitUnhealthy(app, "the policy skip does not create it")
			s.waitModules()
			s.edit(app, "policy: detach-on-delete, "+s.groupProperties())
			s.waitRunning(app)
			s.waitAvailable(groups, vms)
			s.remove(app)
			s.waitModules(vms)
			s.vcenter.ask(http.MethodDelete, "/"+groups.Status.Modules[0].ModuleUUID, "", nil)
		},
		"a module is kept while its check fails, and until its deletion succeeds": func(s *vsphereScene) {
			vms := s.vcenter.vms[0][:1]
			groups := s.nodeGroup(vms...)
			s.create(groups)
			s.waitAvailable(groups, vms)
			before := groups.Status.Modules[0].ModuleUUID
			for _, call := range []string{readMembers, soapCall} {
				s.vcenter.fail(call, http.StatusInternalServerError)
				s.waitReason(groups, setupFailed, warning, "NodeGroup/db: ")
				s.waitCalls(call, 1)
				s.expect("the UUID", groups.Status.Modules[0].ModuleUUID, before)
				s.vcenter.fail(call, 0)
				s.waitAvailable(groups, vms)
			}
			s.expect("creations", s.vcenter.count(createModule), 1)

			s.vcenter.fail(deleteModule, http.StatusServiceUnavailable)
			s.delete(groups)
			s.waitReason(groups, setupFailed, warning, "503")
			s.vcenter.fail(deleteModule, 0)
			env.WaitGone(s, groups)
		},
		"a session that has ended is replaced": func(s *vsphereScene) {
			vms := s.vcenter.vms[0][:1]
			groups := s.nodeGroup(vms...)
			s.create(groups)
			s.waitAvailable(groups, vms)
			const login = "POST /rest/com/vmware/cis/session"
			s.waitCalls(readMembers, 2)
			s.expect("logins", s.vcenter.count(login), 1)
			s.vcenter.fail(readMembers, http.StatusUnauthorized)
			s.until("a second login", func() bool { return s.vcenter.count(login) > 1 })
			s.vcenter.fail(readMembers, 0)
			s.waitAvailable(groups, vms)
			s.remove(groups)
		},
	})
}

// No resync comes during these.
func TestNodeGroups(t *testing.T) {
	env.StartManager(t, env.Config, append(plainFlags, "--enable-cluster-gateway")...)
	together(t, newVSphereScene, map[string]func(*vsphereScene){
		"membership follows the nodes, with a module for each compute cluster": func(s *vsphereScene) {
			here, there := s.vcenter.vms[0], s.vcenter.vms[1]
			groups := s.nodeGroup()
			s.create(groups)
			env.WaitFor(s, groups, "no condition", func() bool { return groups.Status.ObservedGeneration == 1 && len(groups.Status.Conditions) == 0 })
			s.nodeGroup(here[0], here[1], there[0])
			s.waitAvailable(groups, here[:2], there[:1])
			node := s.node(here[1])
			env.Update(s, node, func() { node.Labels = nil })
			s.delete(s.node(there[0]))
			s.waitAvailable(groups, here[:1])
			s.remove(groups)
		},
		"nodes of a member, which keep their module while it cannot be asked": func(s *vsphereScene) {
			member, vms := env.Member(s, 0), s.vcenter.vms[0]
			proxy := testenv.NewProxy(s, member.Config)
			registration := clusterSecret("edge", proxy)
			groups := s.nodeGroup()
			groups.Spec.NodeGroups[0].Cluster = "edge"
			s.create(registration, groups)
			for i := range 2 {
				testenv.Must(s, member.Client.Create(s.Context(), s.node(vms[i])))
				s.waitAvailable(groups, vms[:i+1])
			}
			s.delete(registration)
			s.waitReason(groups, setupFailed, warning, "NodeGroup/db", "edge")
			s.waitModules(vms[:2])
			s.remove(groups)
		},
		"VMs that have all vanished keep their module": func(s *vsphereScene) {
			vms := s.vcenter.vms[0][:1]
			groups := s.nodeGroup(vms...)
			s.create(groups)
			s.waitAvailable(groups, vms)
			s.nodeGroup(vm{id: "hidden", bios: tenant})
			s.delete(s.node(vms[0]))
			s.waitReason(groups, setupFailed, warning, "none of its VMs")
			s.waitModules(vms)
			s.remove(groups)
		},
		"a vCenter before 7 is no error": func(s *vsphereScene) {
			s = newScene(s.T).withVCenter("6.5.0")
			groups := s.nodeGroup(s.vcenter.vms[0][0])
			s.create(groups)
			s.waitReason(groups, extensions.ReasonVCenterVersionIncompatible, info, "6.5.0")
			s.remove(groups)
		},
		"the certificate is always checked": func(s *vsphereScene) {
			vms, certificate := s.vcenter.vms[0][:1], s.vcenter.Certificate().Raw
			trust := func(thumbprint string) {
				env.Update(s, s.provider, func() { s.provider.Spec.VSphere.CABundle, s.provider.Spec.VSphere.Thumbprint = nil, thumbprint })
			}
			groups := s.nodeGroup(vms...)
			trust("")
			s.create(groups)
			s.waitReason(groups, setupFailed, warning, "certificate")
			trust(strings.Repeat("00", 32))
			s.waitReason(groups, setupFailed, warning, "thumbprint")
			s.expect("calls", s.vcenter.count(soapCall), 0)
			trust(strings.ReplaceAll(fmt.Sprintf("% X", sha1.Sum(certificate)), " ", ":"))
			s.waitAvailable(groups, vms)
			trust(fmt.Sprintf("%x", sha256.Sum256(certificate)))
			s.remove(groups)
		},
		"a wrong password is not tried again and again": func(s *vsphereScene) {
			s.setKey("login", "password", "wrong")
			vms := s.vcenter.vms[0][:1]
			groups, module := s.nodeGroup(vms...), s.resource("module", s.raw("{computeCluster: %s}", s.vcenter.clusters[0]))
			s.create(groups)
			s.waitReason(groups, setupFailed, warning, "password")
			calls := s.vcenter.count(soapCall)
			s.create(module)
			s.waitReason(module, "AuthenticationFailed", warning)
			s.expect("calls", s.vcenter.count(soapCall), calls)
			s.remove(module)
			s.setKey("login", "password", "the password")
			s.waitAvailable(groups, vms)
			s.remove(groups)
		},
		"a member that is refused is named, and keeps no other out": func(s *vsphereScene) {
			ours, foreign := s.vcenter.vms[1][0], s.vcenter.vms[0][0]
			module := s.resource("module", s.raw("{computeCluster: %s, members: [vm-0, %s, %s]}", s.vcenter.clusters[1], foreign.id, ours.id))
			s.create(module)
			s.waitReason(module, "MembersRefused", warning, "vm-0, "+foreign.id)
			s.waitModules([]vm{ours})
			s.remove(module)
		},
		"scopes hold, also against a UUID": func(s *vsphereScene) {
			env.Update(s, s.provider, func() { s.provider.Spec.VSphere.AllowedScopes = s.vcenter.clusters[:1] })
			theirs := s.vcenter.newModule(s.vcenter.clusters[1])
			outside := s.resource("outside", s.raw("{computeCluster: %s}", s.vcenter.clusters[1]))
			disguised := s.resource("disguised", s.raw("{computeCluster: %s, module: %s}", s.vcenter.clusters[0], theirs))
			disguised.Spec.Adopt = true
			s.create(outside, disguised)
			s.waitReason(outside, extensions.ReasonNotAllowed, fatal)
			s.waitReason(disguised, extensions.ReasonInvalidParameters, fatal, "is not in compute cluster")
			s.remove(outside, disguised)
			s.vcenter.ask(http.MethodDelete, "/"+theirs, "", nil)
		},
	})
}

// It runs alone, since the nodes of other tests would cause passes.
func TestAStandaloneHostIsNotRetried(t *testing.T) {
	proxy := testenv.NewProxy(t, env.Config)
	env.StartManager(t, proxy.Config, plainFlags...)
	s := newVSphereScene(t)
	groups := s.nodeGroup(s.vcenter.vms[2][0])
	s.create(groups)
	s.waitReason(groups, setupFailed, warning, "standalone host")
	// A failure of another kind is retried after 1 s, 2 s and 4 s, which serves as the clock.
	clock := newVSphereScene(s.T)
	clock.vcenter.fail(soapCall, http.StatusBadGateway)
	clock.create(clock.resource("module", clock.raw("{computeCluster: any}")))
	clock.waitCalls(soapCall, 3)
	passes := func() int {
		return len(proxy.Requests().Filter(func(r testenv.Request) bool {
			return r.Verb == "get" && r.Namespace == s.namespace && r.Name == "spread"
		}))
	}
	before := passes()
	clock.waitCalls(soapCall, 1)
	s.expect("passes", passes(), before)
}
