package extensions_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/test/testenv"
)

// killer ends the manager the first time that it comes to each step: before a write reaches the API server, and after a
// call has been carried out by the outside system. Between those, a death leaves the same state.
type killer struct {
	*scene
	proxy *testenv.Proxy
	flags []string

	mu      sync.Mutex
	manager *testenv.Manager
	met     map[string]bool
	kills   int
}

func newKiller(s *scene) *killer {
	k := &killer{scene: s, proxy: testenv.NewProxy(s, env.Config), flags: plainFlags, met: map[string]bool{}}
	k.guard(k.proxy)
	s.Cleanup(func() { s.Logf("the manager was killed %d times", k.kills) })
	return k
}

// stepMarks tell the writes of one kind apart.
var stepMarks = strings.Fields(`"finalizers" "deletionTimestamp" "claim" "id" "token" "appliedHash" "observedHash" "Deleting" "True"
	"Migrating" "Saved" "Preparing" "Restoring" "Done" "migrate" "wait-for-state" "restore"`)

func (k *killer) guard(proxy *testenv.Proxy) {
	proxy.Drop(k, func(r testenv.Request) bool {
		if !r.IsWrite() || r.DryRun || r.Namespace != k.namespace || r.Resource == "events" {
			return false
		}
		step := fmt.Sprint(r.Verb, " ", r.Resource, "/", r.Subresource)
		for _, mark := range stepMarks {
			if strings.Contains(string(r.Body), mark) {
				step += " " + mark
			}
		}
		return k.reach(step)
	})
}

func (k *killer) reach(step string) (killed bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.met[step] {
		return false
	}
	k.met[step] = true
	k.kills++
	k.manager.Kill()
	return true
}

func (k *killer) hasMet(resource, mark string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	for step := range k.met {
		if strings.Contains(step, resource) && strings.Contains(step, mark) {
			return true
		}
	}
	return false
}

// drive starts managers until something holds. Each step is fatal once more.
func (k *killer) drive(what string, holds func() bool) {
	k.Helper()
	k.mu.Lock()
	clear(k.met)
	k.mu.Unlock()
	for !holds() {
		k.mu.Lock()
		if k.manager == nil || !k.manager.Running() {
			k.manager = env.LaunchManager(k, k.proxy.Config, k.flags...)
		}
		manager := k.manager
		k.mu.Unlock()
		k.until(what+", or the next kill", func() bool { return holds() || !manager.Running() })
	}
}

func (s *scene) isAvailable(object client.Object) bool {
	testenv.Must(s, env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
	return conditionOf(object).Reason == extensions.ReasonSucceeded && conditionOf(object).ObservedGeneration == object.GetGeneration()
}

func (s *scene) isGone(object client.Object) bool {
	return apierrors.IsNotFound(env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
}

func TestKilledAtEachStepOnAzure(t *testing.T) {
	for _, style := range pollingStyles {
		t.Run(style, func(t *testing.T) {
			s := newAzureScene(t)
			k, account, id := newKiller(s.scene), s.account("assets"), s.arm.id("assets")
			s.arm.with(func() {
				s.arm.style = style
				s.arm.after = func(c armCall) { k.reach(fmt.Sprint(c.method, c.isPoll(), s.arm.resources[id] != nil)) }
			})
			account.Spec.Outputs = &extensions.Outputs{SecretName: "out", Values: []extensions.Output{{Key: "key", Action: "listKeys", Pointer: "/keys/0/value"}}}
			s.create(account)
			k.drive("it to be ready", func() bool { return s.isAvailable(account) })
			s.waitKey("out", "key", "first key")
			s.delete(account)
			k.drive("it to go", func() bool { return s.isGone(account) })
			s.expect("creations", s.arm.created(id), 1)
			s.expect("the account exists", s.arm.has(id), false)
			s.expect("kills are many", k.kills >= 10, true)
		})
	}
}

func TestAnOperationIsResumedAfterARestart(t *testing.T) {
	manager := env.StartManager(t, env.Config, plainFlags...)
	var scenes []*azureScene
	for _, style := range pollingStyles {
		scenes = append(scenes, newAzureScene(t))
		scenes[len(scenes)-1].startOperation(style)
	}
	manager.Kill()
	env.StartManager(t, env.Config, plainFlags...)
	for _, s := range scenes {
		s.setStyle(atOnce, false)
	}
	for _, s := range scenes {
		s.waitReady(s.account("assets"))
		s.expect("PUTs", s.arm.count(put), 1)
	}
}

func TestAResourceWhoseCreationWasNeverAnsweredIsStillDeleted(t *testing.T) {
	s, manager := newAzureScene(t), env.StartManager(t, env.Config, plainFlags...)
	s.arm.with(func() {
		s.arm.after = func(c armCall) {
			if c.method == put {
				manager.Kill()
			}
		}
	})
	account := s.account("assets")
	s.create(account)
	s.until("the kill", func() bool { return !manager.Running() })
	s.delete(account)
	env.StartManager(t, env.Config, plainFlags...)
	env.WaitGone(t, account)
	s.expect("creations", s.arm.created(s.arm.id("assets")), 1)
	s.expect("the account exists", s.arm.has(s.arm.id("assets")), false)
}

// A kill between a module's creation and the record of its ID is the subject of the next test.
func TestKilledAtEachStepOnVSphere(t *testing.T) {
	s := newVSphereScene(t)
	k, groups := newKiller(s.scene), s.nodeGroup(s.vcenter.vms[0][:2]...)
	created := `patch externalresources/status "claim" "id" "appliedHash"`
	s.vcenter.setAfter(func(call string) {
		k.mu.Lock()
		if call == createModule {
			k.met[created], k.met[call] = true, true
		}
		k.mu.Unlock()
		k.reach(call)
	})
	s.create(groups)
	k.drive("it to be available", func() bool { return s.isAvailable(groups) })
	s.waitModules(s.vcenter.vms[0][:2])
	s.delete(groups)
	k.drive("it to go", func() bool { return s.isGone(groups) })
	s.waitModules()
	s.expect("kills are many", k.kills >= 10, true)
}

func TestTheOneLeakOfAModuleIsReported(t *testing.T) {
	s, manager := newVSphereScene(t), env.StartManager(t, env.Config, plainFlags...)
	s.vcenter.setAfter(func(call string) {
		if call == createModule {
			manager.Kill()
		}
	})
	groups := s.nodeGroup(s.vcenter.vms[0][0])
	s.create(groups)
	s.until("the kill", func() bool { return !manager.Running() })
	env.StartManager(t, env.Config, plainFlags...)
	s.waitWarning("PossibleOrphan")
	s.waitModules(nil, s.vcenter.vms[0][:1])
	s.remove(groups)
	s.waitModules(nil)
	for id := range s.vcenter.modules() {
		s.vcenter.ask(http.MethodDelete, "/"+id, "", nil)
	}
}
