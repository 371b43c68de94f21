package delivery_test

import (
	"bytes"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/test/docs"
	"mizzen.dev/mizzen/test/testenv"
)

// fromGuides returns an object of docs/guides.md, for the scene.
func fromGuides[T client.Object](s *scene, name string, into T) T {
	s.Helper()
	for _, page := range docs.Pages(s) {
		for _, block := range page.Blocks {
			if page.Path == "docs/guides.md" && strings.Contains(block.Text, "metadata: {name: "+name+"}") {
				s.must(yaml.UnmarshalStrict([]byte(block.Text), into))
				into.SetNamespace(s.namespace)
				into.SetLabels(map[string]string{labelScene: s.id})
				return into
			}
		}
	}
	s.Fatalf("no guide has an object %q", name)
	return into
}

func (s *scene) windowFromGuides(name string) *extensions.DeliveryWindow {
	s.Helper()
	w := fromGuides(s, name, &extensions.DeliveryWindow{})
	w.Name, w.Namespace = name+"-"+s.namespace, ""
	s.create(w)
	s.manager.WaitLog(s, `window="`+w.Name+`"`)
	return w
}

func (s *scene) setImages(app *v1beta1.Application, from, to string) {
	s.Helper()
	env.Update(s, app, func() {
		for _, c := range app.Spec.Components {
			c.Properties.Raw = bytes.ReplaceAll(c.Properties.Raw, []byte(from), []byte(to))
		}
	})
}

func TestTheGuidesToReleases(t *testing.T) {
	s := newScene(t, withMembers)
	production := map[string]string{"stage": "production"}
	staging, eu, us := s.join("staging", map[string]string{"stage": "staging"}), s.join("eu", production), s.join("us", production)
	waitImage := func(m *member, image string) {
		s.Helper()
		deployment := s.deployment("web")
		m.WaitFor(s, deployment, image, func() bool { return mainContainer(deployment).Image == image })
	}
	rollOut := func(m *member, image string) {
		s.Helper()
		waitImage(m, image)
		m.SetDeploymentReady(s, s.namespace, "web", true)
	}
	app := fromGuides(s, "shop", &v1beta1.Application{})
	approve := func(image string) {
		s.Helper()
		rollOut(staging, image)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.mizzen("workflow", "resume", "shop").exits(0)
	}
	soak := app.Spec.Policies[2].Properties
	soak.Raw = bytes.Replace(soak.Raw, []byte("15m"), []byte("1s"), 1)
	s.create(app)
	approve("shop:1.0")
	waitImage(eu, "shop:1.0")
	s.equal("the second wave has begun", false, us.has(s.deployment("web")))
	rollOut(eu, "shop:1.0")
	rollOut(us, "shop:1.0")
	s.waitRunning(app)

	yearEnd := s.windowFromGuides("year-end")
	s.setImages(app, "1.0", "2.0")
	approve("shop:2.0")
	s.waitClosed(app, "on cluster "+eu.name+", with no opening in sight")
	s.mizzen("list", "-o", "wide").exits(0).prints(`^shop +progressing.*DeliveryWindow`)
	waitImage(eu, "shop:1.0")
	s.delete(yearEnd)
	waitImage(eu, "shop:2.0")

	role := fromGuides(s, "on-call", &rbacv1.Role{})
	s.create(role)
	s.create(&rbacv1.RoleBinding{
		ObjectMeta: s.meta(role.Name), Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "on-call"}},
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
	})
	onCall := env.User(s, "on-call")
	testenv.Eventually(s, "the role to take effect", func() error {
		reader, err := client.New(onCall, client.Options{Scheme: env.Scheme, Mapper: env.Client.RESTMapper()})
		s.must(err)
		return reader.Get(s.Context(), client.ObjectKeyFromObject(app), &v1beta1.Application{})
	})
	s.mizzenAs(onCall, "rollback", "shop", "--now").exits(0)
	waitImage(eu, "shop:1.0")
	waitImage(staging, "shop:1.0")
	s.waitRolledBackNow(app)
	s.mizzenAs(onCall, "status", "shop").exits(0).prints("Rolled back to shop-v1")
	s.mizzenAs(onCall, "history", "shop", "--diff").exits(0).prints(`^\+ +image: shop:2.0$`)
	s.setImages(app, "2.0", "1.0")
	approve("shop:1.0")
	rollOut(eu, "shop:1.0")
	s.waitWaves(app, waves.Done, 2)
}

func TestTheGuideToARestore(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", note("note", "one"))
	s.release(app, note("note", "two"))
	s.mizzen("rollback", "app", "--now").exits(0)
	s.waitText("note", "one")
	s.settle()
	saved := s.lose(app)
	hold := s.windowFromGuides("restore")
	app = s.restore(saved)
	s.waitRolledBackNow(app)
	s.equal("it still keeps runs from starting", true, repair.HoldsRuns(app))
	s.waitText("note", "one")
	s.edit(app, note("note", "three"))
	s.waitClosed(app, hold.Name)
	s.delete(hold)
	s.waitText("note", "three")
}

func TestTheGuidesToApplications(t *testing.T) {
	newScene(t).together(cases{
		"a migration Job": func(s *scene) {
			app := fromGuides(s, "orders", &v1beta1.Application{})
			s.create(app)
			const job = "orders-migrate"
			s.finishTask(job)
			s.waitRunning(app)
			s.setImages(app, "1.0", "2.0")
			s.waitJobOf(job, "orders:2.0")
			s.endHook(job, false)
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitImage("api", "orders:1.0")
			s.mizzen("workflow", "restart", "orders").exits(0)
			s.finishTask(job)
			s.waitImage("api", "orders:2.0")
		},
		"splitting": func(s *scene) {
			app := s.deliverApp(fromGuides(s, "store", &v1beta1.Application{}))
			cache := read(s, s.deployment("cache"))
			s.release(app, app.Spec.Components[0])
			s.requireReleased(cache)
			s.deliverApp(fromGuides(s, "store-cache", &v1beta1.Application{}))
			s.remove(app)
			s.requireKept(cache)
			s.equal("its owner", "store-cache", read(s, s.deployment("cache")).Labels[oam.LabelAppName])
		},
	})
}
