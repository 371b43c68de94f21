package delivery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/test/testenv"
)

func claimNamed(name string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ` + name + `}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
}

// live reads the object of a fixture.
func (s *scene) live(manifest string) *unstructured.Unstructured {
	s.Helper()
	return read(s, s.manifest(manifest))
}

// waitHeld waits until status lists just those deletions, each given as "Kind/name Reason".
func (s *scene) waitHeld(app *v1beta1.Application, want ...string) {
	s.Helper()
	slices.Sort(want)
	s.waitStatus(app, fmt.Sprintf("the held deletions %q", want), func() bool {
		s.reportReady()
		var got []string
		for _, held := range policy.HeldIn(&app.Status).Objects {
			got = append(got, fmt.Sprintf("%s/%s %s", held.Kind, held.Name, held.Reason))
		}
		slices.Sort(got)
		isHeld := app.Status.Conditions.Get(v1beta1.ConditionDeletionHeld).Status == corev1.ConditionTrue
		return slices.Equal(want, got) && isHeld == (len(want) > 0)
	})
}

// waitDeleted waits until each object's deletion has begun. No controller here takes a claim's or a namespace's finalizer off.
func (s *scene) waitDeleted(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		testenv.Eventually(s, "the deletion of "+object.GetName(), func() error {
			if s.exists(object) && object.GetDeletionTimestamp() == nil {
				return fmt.Errorf("%s is still there", object.GetName())
			}
			return nil
		})
	}
}

func TestDroppedDataWaitsForConfirmation(t *testing.T) {
	s := newScene(t)

	s.run("a renamed claim", func(s *scene) {
		app := s.deliver("app", objects("data", claimNamed("old")), note("dropped", ""))
		old, renamed := s.live(claimNamed("old")), objects("data", claimNamed("new"))
		s.diff(1, s.manifestFile(s.app("app", renamed))).
			prints(`delete PersistentVolumeClaim \S+/old \(no longer rendered; held until that is confirmed, because it holds data\)`).complains("1 of them held")
		s.edit(app, renamed)
		env.WaitGone(s, s.configMap("dropped"))
		s.settle()
		s.requireKept(old)
		s.waitHeld(app, "PersistentVolumeClaim/old HoldsData")
		s.equal("Ready", corev1.ConditionTrue, ready(app).Status)
		s.waitEvent(app, corev1.EventTypeWarning, "DeletionHeld", "mizzen confirm app", "it holds data")
		s.mizzen("status", "app", "--wait").exits(0).prints("DeletionHeld")

		s.release(app, renamed, note("later", ""))
		s.waitHeld(app, "PersistentVolumeClaim/old HoldsData")
		s.mizzen("confirm", "app").exits(1).prints(`^local +PersistentVolumeClaim +\S+ +old +it holds data$`).complains("nothing was confirmed")
		s.requireUntouched(old)
		s.mizzen("confirm", "app", "--yes").exits(0).prints(`PersistentVolumeClaim \S+/old confirmed`)
		s.waitDeleted(old)
		s.waitHeld(app)
		s.mizzen("confirm", "app", "--yes").exits(0).complains("no deletion")
	})

	risky := func(s *scene) []string {
		env.NeedKubernetes(s, 27, "a StatefulSet that owns its claims")
		return []string{
			`{apiVersion: v1, kind: Namespace, metadata: {name: ` + s.namespace + `-made}}`,
			`{apiVersion: v1, kind: PersistentVolume, metadata: {name: ` + s.namespace + `}, spec: {
				accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}}`,
			crd(s.namespace+".example.com", ""),
			`{apiVersion: extensions.mizzen.dev/v1alpha1, kind: ExternalResource, metadata: {name: cloud, labels: {` + labelScene + `: ` + s.id + `}}, spec: {providerRef: none, parameters: {}}}`,
			`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: child, labels: {` + labelScene + `: ` + s.id + `}}, spec: {components: []}}`,
			// Nothing here reports a StatefulSet's status, so it is exempt from the health check.
			strings.NewReplacer("Deployment", "StatefulSet", "metadata: {name: db}", `metadata: {name: db, annotations: {app.oam.dev/disable-health-check: "true"}}`,
				"spec: {\n", `spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},
				volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],`,
			).Replace(deployment("db", "containers: [{name: db, image: db}]")),
		}
	}
	liveAll := func(s *scene, manifests []string) (all []client.Object) {
		for _, manifest := range manifests {
			all = append(all, s.live(manifest))
		}
		return all
	}
	s.run("every kind that takes others along, with one answer", func(s *scene) {
		app := s.deliver("app", objects("all", risky(s)...))
		all := liveAll(s, risky(s))
		s.release(app, note("note", ""))
		s.settle()
		s.requireKept(all...)
		s.waitHeld(app, "Namespace/"+s.namespace+"-made DeletesOthers", "PersistentVolume/"+s.namespace+" HoldsData", "StatefulSet/db OwnsClaims",
			"CustomResourceDefinition/widgets."+s.namespace+".example.com DeletesOthers", "ExternalResource/cloud CloudResource", "Application/child DeletesOthers")
		var out transcript
		command := cli.NewCommand()
		command.SetArgs([]string{"confirm", "app", "-n", s.namespace, "--kubeconfig", testenv.Kubeconfig(s, env.Config)})
		command.SetIn(strings.NewReader("Y\r\n"))
		command.SetOut(&out)
		command.SetErr(&out)
		if code := cli.Execute(s.Context(), command); code != 0 {
			s.Fatalf("mizzen confirm exits with %d:\n%s", code, &out)
		}
		s.waitDeleted(all...)
	})
	s.run("deletionProtection covers the same kinds when the Application is deleted", func(s *scene) {
		app := s.deliverUnder(policyOf("release", "{deletionProtection: true}"), objects("all", risky(s)...), note("note", ""))
		all := liveAll(s, risky(s))
		s.delete(app)
		env.WaitGone(s, s.configMap("note"))
		s.settle()
		s.requireKept(all...)
		s.waitMessage(app, "6 objects wait for confirmation")
		s.mizzen("confirm", "app", "-y").exits(0)
		s.waitDeleted(all...)
	})

	s.run("a custom resource that owns a claim", func(s *scene) {
		group := s.namespace + ".example.com"
		widget := func(name string) string {
			return `{apiVersion: ` + group + `/v1, kind: Widget, metadata: {name: ` + name + `}}`
		}
		kind := objects("kind", crd(group, "size: {type: integer}"))
		app := s.deliver("app", kind, after(objects("widgets", widget("db"), widget("plain")), "kind"))
		db, claim := s.live(widget("db")), s.manifest(claimNamed("db-1"))
		claim.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: db.GetAPIVersion(), Kind: "Widget", Name: "db", UID: db.GetUID()}})
		s.create(claim)
		s.release(app, kind)
		env.WaitGone(s, s.manifest(widget("plain")))
		s.requireKept(db)
		s.waitHeld(app, "Widget/db OwnsClaims")

		resized := strings.TrimSuffix(widget("db"), "}") + ", spec: {size: 2}}"
		s.rewrite(app, []v1beta1.ApplicationPolicy{ruleFor(resourceUpdate, "db", "strategy: {recreateFields: [spec.size]}")}, kind, objects("widgets", resized))
		s.waitStep(app, "widgets", v1beta1.StepFailed)
		s.waitHeld(app, "Widget/db OwnsClaims")
		s.requireKept(db)
	})

	s.run("a rollback", func(s *scene) {
		app := s.deliver("app", web("web", "web:1"))
		s.rewrite(app, []v1beta1.ApplicationPolicy{policyOf("release", `{deadline: 1s, rollback: true}`), ruleFor(gc, "scratch", "strategy: onAppUpdate")},
			web("web", "web:typo"), objects("data", claimNamed("data"), claimNamed("scratch")))
		s.waitMessage(app, "Rolled back")
		s.waitDeleted(s.manifest(claimNamed("scratch")))
		s.requireKept(s.live(claimNamed("data")))
		s.waitHeld(app, "PersistentVolumeClaim/data HoldsData")
	})
	s.run("a recreation", func(s *scene) {
		recreate := ruleFor(resourceUpdate, "data", "strategy: {recreateFields: [spec.storageClassName]}")
		app := s.deliverUnder(recreate, volumeClaim("slow"))
		claim := s.readClaim()
		s.diff(1, s.manifestFile(withPolicies(s.app("app", volumeClaim("fast")), recreate))).prints("recreate PersistentVolumeClaim.*held until that is confirmed")
		s.edit(app, volumeClaim("fast"))
		s.waitHeld(app, "PersistentVolumeClaim/data HoldsData")
		s.requireKept(claim)
		s.mizzen("confirm", "app", "--yes").exits(0)
		s.waitDeleted(claim)
	})

	s.run("a garbage-collect rule is consent", func(s *scene) {
		app := s.deliverUnder(ruleFor(gc, "scratch", "strategy: onAppUpdate"), objects("data", claimNamed("scratch")))
		s.edit(app, note("note", ""))
		s.waitDeleted(s.manifest(claimNamed("scratch")))
	})
	s.run("deleting the Application is consent, also for what was held", func(s *scene) {
		app := s.deliver("app", objects("data", claimNamed("old")))
		s.release(app, objects("data", claimNamed("new")))
		s.waitHeld(app, "PersistentVolumeClaim/old HoldsData")
		s.delete(app)
		s.waitDeleted(s.manifest(claimNamed("old")), s.manifest(claimNamed("new")))
	})
	s.run("a list that may be out of date is not confirmed", func(s *scene) {
		app := s.deliver("app", objects("data", claimNamed("old")))
		s.release(app, note("note", ""))
		s.waitHeld(app, "PersistentVolumeClaim/old HoldsData")
		old := s.live(claimNamed("old"))
		s.edit(app, objects("data", claimNamed("old")), component("other", "mistyped", "{}"))
		s.waitPhase(app, v1beta1.PhaseRendering)
		s.mizzen("confirm", "app", "--yes").exits(1).complains("may be out of date")
		s.requireUntouched(old)
	})
	s.run("a confirmation ends when a run wants the object", func(s *scene) {
		app := s.deliver("app", objects("data", claimNamed("old")))
		old := s.live(claimNamed("old"))
		s.patch(old, `{"metadata":{"annotations":{"mizzen.dev/confirm-deletion":"`+string(old.GetUID())+`"}}}`)
		s.settle()
		s.release(app, objects("data", claimNamed("old")), note("note", ""))
		s.release(app, note("note", ""))
		s.requireKept(old)
		s.waitHeld(app, "PersistentVolumeClaim/old HoldsData")
	})
	s.run("a hook's claim outlasts an upgrade", func(s *scene) {
		hook := strings.Replace(claimNamed("cache"), "{name: cache}", `{name: cache, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} }`, 1)
		server := s.serveShop(map[string]string{"templates/cache.yaml": strings.ReplaceAll(hook, "}}", "} }")})
		app := s.deliver("app", shopRelease(server, "1.0.0", ""))
		claim := s.live(claimNamed("cache"))
		s.release(app, shopRelease(server, "1.0.0", "values: {changed: true}"))
		s.waitHelmHistory("1 superseded", "2 deployed")
		s.requireKept(claim)
	})
	s.run("a dropped namespace is not offered for deletion while a rule keeps an object in it", func(s *scene) {
		made := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-made"}}
		app := s.deliverUnder(ruleFor(gc, "kept", "strategy: never"), objects("all", risky(s)[0], configMapIn(made.Name, "kept")))
		read(s, made)
		s.release(app, note("note", ""))
		s.waitHeld(app)
		s.requireReleased(made)
	})
	s.run("the last sharer to leave honours the protections of those before it", func(s *scene) {
		shared := ruleFor("shared-resource", "kept, data", "")
		careful := s.deliverApp(withPolicies(s.app("careful", note("kept", "one"), volumeClaim("slow")),
			shared, ruleFor(gc, "kept", "strategy: never"), policyOf("release", "{deletionProtection: true}")))
		careless := s.deliverApp(withPolicies(s.app("careless", note("kept", "two"), volumeClaim("slow")), shared))
		kept, claim := read(s, s.configMap("kept")), s.readClaim()
		s.delete(careful)
		env.WaitGone(s, careful)
		s.release(careless, note("kept", "three"), volumeClaim("slow"))
		s.delete(careless)
		s.waitPhase(careless, v1beta1.PhaseDeleting)
		s.requireReleased(kept)
		s.requireKept(claim)
		s.waitHeld(careless, "PersistentVolumeClaim/data DeletionProtection")
	})
	s.run("a namespace stays with an object that a rule keeps", func(s *scene) {
		made := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-made"}}
		app := s.deliverUnder(ruleFor(gc, "kept", "strategy: never"), objects("all", risky(s)[0], configMapIn(made.Name, "kept")))
		read(s, made)
		s.delete(app)
		env.WaitGone(s, app)
		s.requireReleased(made)
	})
}

func TestARunThatDeliversNothingPrunesNothing(t *testing.T) {
	s := newScene(t)
	for name, empty := range map[string]func(*scene, *v1beta1.Application){
		"no components":  func(_ *scene, app *v1beta1.Application) { app.Spec.Components = []v1beta1.Component{} },
		"a skipped step": func(_ *scene, app *v1beta1.Application) { inSteps(app, `{name: deploy, type: deploy, if: "false"}`) },
		"no cluster": func(_ *scene, app *v1beta1.Application) {
			withPolicies(app, policyOf("topology", "{clusterLabelSelector: {tier: none}, allowEmpty: true}"))
		},
		"only a step's object": func(s *scene, app *v1beta1.Application) {
			inSteps(app, s.stepApplying("other", configMap("other", "{}")))
		},
		"in an order, and despite a rule": func(_ *scene, app *v1beta1.Application) {
			withPolicies(app, policyOf(gc, "{order: dependency, rules: [{selector: {componentNames: [web]}, strategy: onAppUpdate}]}"), policyOf("override", "{selector: []}"))
		},
	} {
		s.run(name, func(s *scene) {
			app := s.deliver("app", note("base", ""), after(web("web", "web:1"), "base"))
			all := []client.Object{read(s, s.deployment("web")), read(s, s.service("web")), read(s, s.configMap("base"))}
			env.Update(s, app, func() { empty(s, app) })
			s.waitRunning(app)
			s.requireKept(all...)
			s.waitHeld(app, "Deployment/web EmptyRun", "Service/web EmptyRun", "ConfigMap/base EmptyRun")
			s.mizzen("confirm", "app", "--yes").exits(0)
			env.WaitGone(s, all...)
			s.waitHeld(app)
		})
	}
	s.run("putting the component back loses nothing", func(s *scene) {
		app := s.deliver("app", web("web", "web:1"))
		deployment := read(s, s.deployment("web"))
		s.diff(1, s.manifestFile(s.app("app", []v1beta1.Component{}...))).prints("delete Deployment.*because the run delivered nothing")
		s.release(app, []v1beta1.Component{}...)
		s.release(app, web("web", "web:2"))
		s.waitHeld(app)
		s.requireKept(deployment)
	})

	app := s.deliver("app", note("note", ""))
	s.release(app, []v1beta1.Component{}...)
	s.requireQuiet()
	s.waitHeld(app, "ConfigMap/note EmptyRun")
}

func TestAClusterThatJoinsBeforeItHasItsLabelsIsNotPruned(t *testing.T) {
	s := newScene(t, withMembers)
	a, b := s.join("a", map[string]string{"tier": "prod"}), s.join("b", map[string]string{"tier": "prod"})
	apps := map[string]*v1beta1.Application{}
	for _, name := range []string{"labelled", "released", "confirmed"} {
		apps[name] = s.deliverApp(withPolicies(s.app(name, note(name, "one")), namedPolicy("prod", "topology", `{clusterLabelSelector: {tier: prod}}`)))
	}
	uid := readOn(b, s.configMap("labelled")).UID

	s.delete(b.secret)
	for name, app := range apps {
		s.waitMessage(app, b.name+" is not a member")
		s.edit(app, note(name, "two"))
		a.waitText(name, "two")
		s.waitMessage(app, "cannot be removed")
	}
	s.whileStopped(func() {
		delete(b.secret.Labels, "tier")
		b.rejoin()
	})
	for name, app := range apps {
		s.waitRunning(app)
		s.equal("whether "+name+" is still on the member", true, b.has(s.configMap(name)))
		s.waitHeld(app, "ConfigMap/"+name+" ClusterRejoined")
	}

	s.release(apps["released"], note("released", "three"))
	b.WaitGone(s, s.configMap("released"))
	s.mizzen("confirm", "confirmed", "--yes").exits(0).prints("in cluster " + b.name + " confirmed")
	b.WaitGone(s, s.configMap("confirmed"))

	s.patch(b.secret, `{"metadata":{"labels":{"tier":"prod"}}}`)
	b.waitText("labelled", "two")
	s.waitHeld(apps["labelled"])
	s.equal("the object's UID", uid, readOn(b, s.configMap("labelled")).UID)
}
