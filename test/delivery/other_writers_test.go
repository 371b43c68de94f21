package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/test/testenv"
)

// takeOver creates a manifest as kubectl would, and has an Application adopt it.
func (s *scene) takeOver(manifest string) *v1beta1.Application {
	s.Helper()
	s.create(s.manifest(manifest), client.FieldOwner("kubectl-client-side-apply"))
	return s.deliverUnder(policyOf("take-over", "{rules: [{selector: {componentNames: [it]}}]}"), objects("it", manifest))
}

func container(fields string) string { return "containers: [{name: main, image: web, " + fields + "}]" }

func TestWhatARelease(t *testing.T) {
	s := newScene(t)
	const two, one = "env: [{name: A, value: a}, {name: B, value: b}]", "env: [{name: A, value: a}]"
	variables := func(s *scene) []corev1.EnvVar { return mainContainer(read(s, s.deployment("web"))).Env }
	s.run("drops goes, whoever else has written it", func(s *scene) {
		app := s.takeOver(deployment("web", container(two)))
		web := s.deployment("web")
		env.Update(s, web, func() { mainContainer(web).Env = append(mainContainer(web).Env, corev1.EnvVar{Name: "THEIRS"}) })
		next := withPolicies(s.app("app", objects("it", deployment("web", container(one)))), app.Spec.Policies...)
		s.diff(1, s.manifestFile(next)).changesOnly("-- name: B", "-value: b")
		s.rollOut(app, next)
		s.equal("the variables", []corev1.EnvVar{{Name: "A", Value: "a"}, {Name: "THEIRS"}}, variables(s))
		s.equal("the generation, which counts rollouts", web.Generation+1, read(s, s.deployment("web")).Generation)
	})
	s.run("drops goes after a restore without managed fields", func(s *scene) {
		app := s.deliver("app", objects("it", deployment("web", container(two))))
		s.patch(s.deployment("web"), `{"metadata": {"managedFields": [{}]}}`)
		s.release(app, objects("it", deployment("web", container(one))))
		s.equal("the variables", []corev1.EnvVar{{Name: "A", Value: "a"}}, variables(s))
	})
	s.run("drops goes when repair makes up for its failed write", func(s *scene) {
		app := s.takeOver(deployment("web", container(two)))
		var failed atomic.Bool
		s.proxy.Fail(s, http.StatusInternalServerError, func(r testenv.Request) bool { return changesTo("deployments")(r) && !failed.Swap(true) })
		s.release(app, objects("it", deployment("web", container(one))))
		s.equal("whether a write has failed", true, failed.Load())
		s.equal("the variables", []corev1.EnvVar{{Name: "A", Value: "a"}}, variables(s))
	})
	s.run("drops goes by its old name too", func(s *scene) {
		app := s.deliver("app", web("web", "web:1", trait("service-account", "{name: robot}")))
		s.release(app, web("web", "web:1"))
		s.equal("the service account", "", read(s, s.deployment("web")).Spec.Template.Spec.ServiceAccountName)
	})
	s.run("has added goes with a rollback", func(s *scene) {
		app := s.deliverUnder(policyOf("release", "{rollback: true}"), web("web", "web:1"))
		s.edit(app, web("web", "web:2", trait("service-account", "{name: robot}")))
		s.waitImage("web", "web:2")
		s.mizzen("workflow", "suspend", "app").exits(0)
		env.UpdateStatus(s, app, func() {
			run := app.Status.Workflow
			run.Phase, run.Finished, run.Suspend = v1beta1.WorkflowFailed, true, false
		})
		s.equal("the service account", "", s.waitImage("web", "web:1").Spec.Template.Spec.ServiceAccountName)
	})
	s.run("turns into a placeholder keeps only what others have put there", func(s *scene) {
		app := s.deliver("app", objects("it", secret("keys", "stringData: {renewed: ours, blanked: ours}")))
		keys := s.secret("keys")
		env.Update(s, app, func() { app.Labels[oam.LabelPause] = "true" })
		s.settle()
		s.patch(keys, `{"metadata": {"managedFields": [{}]}, "stringData": {"renewed": "theirs"}}`)
		s.edit(app, objects("it", secret("keys", `stringData: {renewed: "", blanked: ""}`)))
		env.Update(s, app, func() { delete(app.Labels, oam.LabelPause) })
		s.waitRunning(app)
		s.equal("the data", `{"blanked":"","renewed":"dGhlaXJz"}`, s.json(read(s, s.secret("keys")).Data))
	})
	s.run("switches in two unions goes out", func(s *scene) {
		app := s.takeOver(deployment("web", container("livenessProbe: {httpGet: {port: 80}}")))
		web := s.deployment("web")
		env.Update(s, web, func() { mainContainer(web).LivenessProbe.PeriodSeconds = 77 })
		s.release(app, objects("it", strings.Replace(deployment("web", container("livenessProbe: {tcpSocket: {port: 80}}")), "spec: {", "spec: {strategy: {type: Recreate}, ", 1)))
		probe := mainContainer(read(s, web)).LivenessProbe
		s.equal("the strategy", appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, web.Spec.Strategy)
		s.equal("whether the probe is TCP's alone", true, probe.TCPSocket != nil && probe.HTTPGet == nil)
		s.equal("someone else's field of the probe", int32(77), probe.PeriodSeconds)
	})
	s.run("drops goes although someone has chosen another member of its union", func(s *scene) {
		app := s.deliver("app", objects("it", deployment("web", container("livenessProbe: {httpGet: {port: 80}}"))))
		web := s.deployment("web")
		env.Update(s, app, func() { app.Labels[oam.LabelPause] = "true" })
		s.settle()
		env.Update(s, web, func() {
			mainContainer(web).LivenessProbe.ProbeHandler = corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}
		})
		s.edit(app, objects("it", deployment("web", container(""))))
		env.Update(s, app, func() { delete(app.Labels, oam.LabelPause) })
		s.waitRunning(app)
		s.equal("whether the probe has gone", true, mainContainer(read(s, s.deployment("web"))).LivenessProbe == nil)
	})
	s.run("hands to the autoscaler of a later step keeps its count", func(s *scene) {
		app := s.deliver("app", web("web", "web:1", trait("scaler", "{replicas: 8}")))
		s.release(app, web("web", "web:1"), after(objects("scaling", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
			spec: {minReplicas: 8, maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`), "web"))
		s.equal("replicas", 8, s.replicas("web"))
	})
	s.run("hands to an autoscaler keeps its count", func(s *scene) {
		app := s.deliver("app", web("web", "web:1", trait("scaler", "{replicas: 8}")))
		for _, image := range []string{"web:2", "web:3"} {
			s.release(app, web("web", image, trait("hpa", "{min: 8, max: 10}")))
			s.equal("replicas with "+image, 8, s.replicas("web"))
		}
		s.release(app, web("web", "web:4"))
		s.release(app, web("web", "web:5"))
		s.equal("replicas without the autoscaler", 1, s.replicas("web"))
	})
}

func TestWhatRepairUndoes(t *testing.T) {
	s := newScene(t)
	s.run("a NetworkPolicy that is opened", func(s *scene) {
		s.deliver("app", objects("it", "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}, ingress: []}}"))
		deny := &networkingv1.NetworkPolicy{ObjectMeta: s.meta("deny")}
		for _, opening := range []string{`{"ingress": [{}]}`, `{"podSelector": {"matchLabels": {"no": "pod"}}}`} {
			s.patch(deny, `{"spec": `+opening+`}`)
			env.WaitFor(s, deny, "the policy to deny all", func() bool { return len(deny.Spec.Ingress)+len(deny.Spec.PodSelector.MatchLabels) == 0 })
		}
	})
	s.run("but a loss of the managed fields recreates nothing", func(s *scene) {
		s.deliverUnder(ruleFor("resource-update", "web", "strategy: {recreateFields: [spec.template]}"),
			objects("it", deployment("web", container(`resources: {limits: {cpu: "0.5"}}`))))
		web := s.deployment("web")
		s.patch(web, `{"metadata": {"managedFields": [{}]}}`)
		s.settle()
		s.requireKept(web)
	})
	s.run("another source in place of emptyDir", func(s *scene) {
		s.deliver("app", objects("it", deployment("web", "nodeSelector: {}, volumes: [{name: data, emptyDir: {}}], "+container(""))))
		web := s.deployment("web")
		env.Update(s, web, func() {
			web.Spec.Template.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}
		})
		env.WaitFor(s, web, "the emptyDir", func() bool { return web.Spec.Template.Spec.Volumes[0].EmptyDir != nil })
		s.settle() // the empty nodeSelector, which the server omits, is no drift
	})
	s.run("another member of a union", func(s *scene) {
		s.deliver("app", objects("it", deployment("web", "volumes: [{name: data, emptyDir: {}}], "+container(
			"env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}], lifecycle: {preStop: {httpGet: {port: 80}}}"))))
		web := read(s, s.deployment("web"))
		want := web.Spec.Template.DeepCopy()
		env.Update(s, web, func() {
			mainContainer(web).Env[0] = corev1.EnvVar{Name: "A", Value: "by hand"}
			mainContainer(web).Lifecycle.PreStop = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}
			web.Spec.Template.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "other"}}
		})
		env.WaitFor(s, web, "the pod as it was", func() bool { return equality.Semantic.DeepEqual(want, &web.Spec.Template) })
	})
}

// asVelaCoreLeavesIt makes a delivered object again, with vela-core's hash and field manager.
func (s *scene) asVelaCoreLeavesIt(object client.Object) {
	s.Helper()
	s.delete(read(s, object))
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	object.GetLabels()[oam.LabelRenderHash] = "another"
	s.create(object, client.FieldOwner(live.KubeVelaManager))
}

func TestWhatRepairLeaves(t *testing.T) {
	newScene(t).together(cases{
		"an added key after an upgrade, until the next run": func(s *scene) {
			placed := func(more string) v1beta1.Component {
				return objects("it", deployment("placed", "nodeSelector: {disk: ssd}, "+container(more)))
			}
			app, live := s.deliver("app", placed("")), s.deployment("placed")
			const addKey = `{"spec": {"template": {"spec": {"nodeSelector": {"zone": "a"}}}}}`
			s.whileStopped(func() {
				s.patch(&s.trackers(app)[0], `{"metadata": {"annotations": {"mizzen.dev/format": null}}}`)
				s.patch(live, addKey)
			})
			s.settle()
			s.equal("keys after the upgrade", 2, len(read(s, live).Spec.Template.Spec.NodeSelector))

			s.release(app, placed("args: [next]"))
			s.patch(live, addKey)
			testenv.Eventually(s, "the key to go", func() error {
				return atLeast(1, float64(len(read(s, s.deployment("placed")).Spec.Template.Spec.NodeSelector)))
			})
		},
		"the pods after a swap": func(s *scene) {
			s.deliver("app", objects("it", deployment("plain", container("")), deployment("placed", "nodeSelector: {disk: ssd}, "+container(""))))
			var requests func() testenv.Requests
			s.whileStopped(func() {
				s.asVelaCoreLeavesIt(s.deployment("plain"))
				s.asVelaCoreLeavesIt(s.deployment("placed"))
				s.patch(s.deployment("placed"), `{"spec": {"template": {"spec": {"nodeSelector": {"zone": "a"}}}}}`)
				requests = s.record()
			})
			s.settle()
			s.requireNone("change that restarts pods", requests().Filter(changesTo("deployments")))
			s.requireNone("search for an autoscaler", requests().Filter(to("horizontalpodautoscalers")))
		},
		"a placeholder that has been filled": func(s *scene) {
			placeholders := func(release string) []v1beta1.Component {
				return []v1beta1.Component{note("card", release), objects("it",
					`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: `+s.namespace+`}, webhooks: [{
				name: unused.test.dev, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1", caBundle: Cg==}}]}`,
					`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+s.namespace+`}, rules: [],
				aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: `+s.namespace+`}}]}}`,
					secret("tls", `data: {tls.crt: "", fixed: eA==}`),
					`{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}, imagePullSecrets: [], secrets: []}`)}
			}
			app := s.deliver("app", placeholders("one")...)
			webhook := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
			role, robot, tls := &rbacv1.ClusterRole{ObjectMeta: webhook.ObjectMeta}, &corev1.ServiceAccount{ObjectMeta: s.meta("robot")}, s.secret("tls")
			env.Update(s, webhook, func() { webhook.Webhooks[0].ClientConfig.CABundle = []byte("injected") })
			env.Update(s, role, func() { role.Rules = []rbacv1.PolicyRule{{Verbs: []string{"get"}, NonResourceURLs: []string{"/"}}} })
			env.Update(s, robot, func() { robot.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "registry"}} })
			env.Update(s, tls, func() { tls.Data["tls.crt"] = []byte("issued") })
			requireFilled := func() {
				s.Helper()
				s.equal("what was filled in", []any{"injected", 1, 1, "issued"}, []any{
					string(read(s, webhook).Webhooks[0].ClientConfig.CABundle), len(read(s, role).Rules), len(read(s, robot).ImagePullSecrets), string(read(s, tls).Data["tls.crt"])})
			}
			s.requireQuiet()
			requireFilled()
			s.release(app, placeholders("two")...)
			requireFilled()

			s.patch(tls, `{"data": {"fixed": "eQ=="}}`)
			env.WaitFor(s, tls, "the other key to be repaired", func() bool { return string(tls.Data["fixed"]) == "x" })
			requireFilled()
			s.remove(app)
		},
		"an object that is no longer ours": func(s *scene) {
			app := s.deliver("app", note("note", "ours"))
			theirs := s.configMap("note")
			s.patch(theirs, `{"metadata":{"labels":{"app.oam.dev/name":"heir"}},"data":{"text":"theirs"}}`)
			s.waitMessage(app, "is managed by other application "+s.namespace+"/heir")
			s.requireUntouched(theirs)
		},
	})
}

// widgets installs the kind Widget in a group of the scene's own, with the field spec.size and that version.
func (s *scene) widgets(version string) *apiextensionsv1.CustomResourceDefinition {
	s.Helper()
	group := s.namespace + ".test.dev"
	s.create(s.manifest(strings.Replace(crd(group, "size: {type: integer}"), "name: v1,", "name: "+version+",", 1)))
	definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "widgets." + group}}
	s.Cleanup(func() { s.must(env.Client.Delete(context.Background(), definition)) })
	return definition
}

func (s *scene) widget(version, spec string) string {
	return fmt.Sprintf("{apiVersion: %s.test.dev/%s, kind: Widget, metadata: {name: it}, spec: %s}", s.namespace, version, spec)
}

func (s *scene) waitWidget(version, spec string) {
	s.Helper()
	want, widget := s.json(s.manifest(s.widget(version, spec)).Object["spec"]), s.manifest(s.widget(version, "{}"))
	testenv.Eventually(s, "the Widget to have "+spec, func() error {
		if err := env.Client.Get(s.Context(), client.ObjectKeyFromObject(widget), widget); err != nil || s.json(widget.Object["spec"]) == want {
			return err
		}
		return fmt.Errorf("it has %v", widget.Object["spec"])
	})
}

func TestFieldsThatTheServerDrops(t *testing.T) {
	newScene(t).together(cases{
		"a pruned one arrives once its CRD has it": func(s *scene) {
			definition := s.widgets("v1")
			app := s.deliver("app", objects("it", s.widget("v1", "{size: 1, colour: red}")))
			s.waitCondition(app, v1beta1.ConditionFieldsIgnored, v1beta1.ReasonDroppedField, "spec.colour")
			s.requireQuiet()
			env.Update(s, definition, func() {
				definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["colour"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
			})
			s.waitWidget("v1", "{size: 1, colour: red}")
			s.waitCondition(app, v1beta1.ConditionFieldsIgnored, "")
		},
		// The CRD's schema does not prune metadata, yet the server drops the field.
		"one that no CRD can keep is not repaired": func(s *scene) {
			s.widgets("v1")
			requests := s.record()
			app := s.deliver("app", objects("it", strings.Replace(s.widget("v1", "{size: 1}"), "name: it", "name: it, label: misspelt", 1)))
			s.waitCondition(app, v1beta1.ConditionFieldsIgnored, v1beta1.ReasonDroppedField, "metadata.label")
			s.settle()
			s.equal("writes of the Widget", 1, len(requests().Filter(changesTo("widgets")).Filter(func(r testenv.Request) bool { return r.Code < 300 })))
		},
		"one is still reported after a restart": func(s *scene) {
			app := s.deliver("app", objects("web", deployment("web", "nodeSelecter: {disk: ssd}, "+oneContainer)))
			s.waitCondition(app, v1beta1.ConditionFieldsIgnored, v1beta1.ReasonDroppedField, "nodeSelecter")
			s.requireQuiet()
		},
	})
}

func TestManagedFieldsOfALostVersionDoNoHarm(t *testing.T) {
	s := newScene(t)
	definition := s.widgets("v1beta1")
	app := s.deliver("app", objects("it", s.widget("v1beta1", "{size: 1}")))
	s.patch(s.manifest(s.widget("v1beta1", "{}")), `{"metadata": {"annotations": {"theirs": "x"}}}`)

	env.Update(s, definition, func() {
		old := &definition.Spec.Versions[0]
		definition.Spec.Versions = append(definition.Spec.Versions, *old)
		definition.Spec.Versions[0].Storage, definition.Spec.Versions[1].Name = false, "v1"
	})
	testenv.Eventually(s, "the Widget to be stored as v1", func() error {
		return env.Client.Patch(s.Context(), s.manifest(s.widget("v1", "{}")), mergePatch(`{"metadata": {"annotations": {"migrated": "x"}}}`))
	})
	env.UpdateStatus(s, definition, func() { definition.Status.StoredVersions = []string{"v1"} })
	env.Update(s, definition, func() { definition.Spec.Versions = definition.Spec.Versions[1:] })
	testenv.Eventually(s, "the old version to be gone", func() error {
		old := s.manifest(s.widget("v1beta1", "{}"))
		if env.Client.Get(s.Context(), client.ObjectKeyFromObject(old), old) == nil {
			return errors.New("it is served")
		}
		return nil
	})

	next := s.app("app", objects("it", s.widget("v1", "{size: 2}")))
	s.diff(1, s.manifestFile(next)).changesOnly("-size: 1", "+size: 2")
	s.rollOut(app, next)
	s.waitWidget("v1", "{size: 2}")
	s.patch(s.manifest(s.widget("v1", "{}")), `{"spec": {"size": 3}}`)
	s.waitWidget("v1", "{size: 2}")
}
