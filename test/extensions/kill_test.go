package extensions_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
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
//
// With several scenes, each is held at its next step until all have come to one, so that one kill serves them all.
type killer struct {
	*testing.T
	proxy *testenv.Proxy
	flags []string

	mu      sync.Mutex
	manager *testenv.Manager
	// progress is by the scene's namespace.
	progress map[string]*progress
	// killed is closed at the next kill.
	killed chan struct{}
}

type progress struct {
	met            map[string]bool
	kills          int
	held, finished bool
}

func newKiller(t *testing.T, namespaces ...string) *killer {
	k := &killer{T: t, proxy: testenv.NewProxy(t, env.Config), flags: plainFlags, progress: map[string]*progress{}, killed: make(chan struct{})}
	for _, namespace := range namespaces {
		k.progress[namespace] = &progress{met: map[string]bool{}}
	}
	k.guard(k.proxy)
	return k
}

// stepMarks tell the writes of one kind apart.
var stepMarks = strings.Fields(`"finalizers" "deletionTimestamp" "claim" "id" "token" "appliedHash" "observedHash" "Deleting" "True"
	"Migrating" "Saved" "Preparing" "Restoring" "Done" "migrate" "wait-for-state" "restore"`)

func (k *killer) guard(proxy *testenv.Proxy) {
	proxy.Drop(k, func(r testenv.Request) bool {
		if !r.IsWrite() || r.DryRun || k.progress[r.Namespace] == nil || r.Resource == "events" {
			return false
		}
		step := fmt.Sprint(r.Verb, " ", r.Resource, "/", r.Subresource)
		for _, mark := range stepMarks {
			if strings.Contains(string(r.Body), mark) {
				step += " " + mark
			}
		}
		return k.reach(r.Namespace, step)
	})
}

// reach returns at once from a step that the scene has met before, and otherwise after the kill.
func (k *killer) reach(namespace, step string) (isNew bool) {
	k.mu.Lock()
	p, killed := k.progress[namespace], k.killed
	isNew = !p.met[step]
	if isNew {
		p.met[step], p.held = true, true
		p.kills++
		k.killIfAllAreHeld()
	}
	k.mu.Unlock()
	if isNew {
		select {
		case <-killed:
		case <-k.Context().Done():
		}
	}
	return isNew
}

// killIfAllAreHeld does not wait for a scene that has finished. The caller has the lock.
func (k *killer) killIfAllAreHeld() {
	anyHeld := false
	for _, p := range k.progress {
		if !p.held && !p.finished {
			return
		}
		anyHeld = anyHeld || p.held
	}
	if !anyHeld {
		return
	}
	k.manager.Kill()
	for _, p := range k.progress {
		p.held = false
	}
	close(k.killed)
	k.killed = make(chan struct{})
}

func (k *killer) hasMet(namespace, resource, mark string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	for step := range k.progress[namespace].met {
		if strings.Contains(step, resource) && strings.Contains(step, mark) {
			return true
		}
	}
	return false
}

func (k *killer) kills(namespace string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.progress[namespace].kills
}

// drive starts managers until something holds in each scene. Each step is fatal once more.
func (k *killer) drive(what string, holds func(namespace string) bool) {
	k.Helper()
	k.mu.Lock()
	for _, p := range k.progress {
		clear(p.met)
		p.finished = false
	}
	k.mu.Unlock()
	allHold := func() bool {
		all := true
		for namespace, p := range k.progress {
			finished := holds(namespace)
			all = all && finished
			k.mu.Lock()
			p.finished = finished
			k.killIfAllAreHeld()
			k.mu.Unlock()
		}
		return all
	}
	for !allHold() {
		k.mu.Lock()
		if k.manager == nil || !k.manager.Running() {
			k.manager = env.LaunchManager(k, k.proxy.Config, k.flags...)
		}
		manager := k.manager
		k.mu.Unlock()
		testenv.Eventually(k, what+", or the next kill", func() error {
			if manager.Running() && !allHold() {
				return errors.New("neither has come")
			}
			return nil
		})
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
	scenes, styles := map[string]*azureScene{}, map[string]string{}
	for _, style := range pollingStyles {
		s := newAzureScene(t)
		scenes[s.namespace], styles[s.namespace] = s, style
	}
	k := newKiller(t, slices.Collect(maps.Keys(scenes))...)
	for namespace, s := range scenes {
		account, id := s.account("assets"), s.arm.id("assets")
		s.arm.with(func() {
			s.arm.style = styles[namespace]
			s.arm.after = func(c armCall) { k.reach(namespace, fmt.Sprint(c.method, c.isPoll(), s.arm.resources[id] != nil)) }
		})
		account.Spec.Outputs = &extensions.Outputs{SecretName: "out", Values: []extensions.Output{{Key: "key", Action: "listKeys", Pointer: "/keys/0/value"}}}
		s.create(account)
	}
	k.drive("them to be ready", func(namespace string) bool { return scenes[namespace].isAvailable(scenes[namespace].account("assets")) })
	for _, s := range scenes {
		s.waitKey("out", "key", "first key")
	}
	k.manager.Kill() // or it would begin the deletions before drive has made each step fatal again
	for _, s := range scenes {
		s.delete(s.account("assets"))
	}
	k.drive("them to go", func(namespace string) bool { return scenes[namespace].isGone(scenes[namespace].account("assets")) })
	for namespace, s := range scenes {
		id, style := s.arm.id("assets"), styles[namespace]
		s.expect(style+": creations", s.arm.created(id), 1)
		s.expect(style+": the account exists", s.arm.has(id), false)
		s.expect(style+": kills are many", k.kills(namespace) >= 10, true)
		t.Logf("%s: the manager was killed at %d steps", style, k.kills(namespace))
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
	k, groups := newKiller(t, s.namespace), s.nodeGroup(s.vcenter.vms[0][:2]...)
	created := `patch externalresources/status "claim" "id" "appliedHash"`
	s.vcenter.setAfter(func(call string) {
		k.mu.Lock()
		if call == createModule {
			met := k.progress[s.namespace].met
			met[created], met[call] = true, true
		}
		k.mu.Unlock()
		k.reach(s.namespace, call)
	})
	s.create(groups)
	k.drive("it to be available", func(string) bool { return s.isAvailable(groups) })
	s.waitModules(s.vcenter.vms[0][:2])
	s.delete(groups)
	k.drive("it to go", func(string) bool { return s.isGone(groups) })
	s.waitModules()
	s.expect("kills are many", k.kills(s.namespace) >= 10, true)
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
