package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func rolledBack(app *v1beta1.Application) v1beta1.Condition {
	return app.Status.Conditions.Get(v1beta1.ConditionRolledBack)
}

// failToPull stands in for a kubelet that cannot pull the image of a Deployment's pod.
func (s *scene) failToPull(name, image string) {
	s.Helper()
	template := s.waitImage(name, image).Spec.Template
	pod := &corev1.Pod{ObjectMeta: s.meta(name + "-pod"), Spec: template.Spec}
	pod.Labels = template.Labels
	s.create(pod)
	env.UpdateStatus(s, pod, func() {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: name, State: corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "Back-off pulling image " + image},
		}}}
	})
}

func TestAWaitNamesThePodsReason(t *testing.T) {
	s := newScene(t)
	requests := s.record()
	app := s.submit("app", web("web", "web:typo"))
	s.failToPull("web", "web:typo")
	s.waitStatus(app, "the reason in the step", func() bool { return strings.Contains(stepOf(app, "web").Message, "pod web-pod: ImagePullBackOff") })
	s.waitMessage(app, `component "web" is not healthy`, "Back-off pulling image web:typo")

	pod := &corev1.Pod{ObjectMeta: s.meta("web-pod")}
	env.UpdateStatus(s, pod, func() {
		pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	})
	s.waitMessage(app, "container web runs, but does not pass its readiness or startup probe")

	s.delete(pod)
	s.waitStatus(app, "the reason to go with its pod", func() bool { return stepOf(app, "web").Message == "wait healthy" })

	// A server that cannot begin a watch with a list refuses the first, and gets a list and a second watch.
	ofPods := requests().Filter(to("pods"), func(r testenv.Request) bool { return r.Query.Get("limit") != "1" })
	if streamed := len(ofPods) == 1 && ofPods[0].IsWatch(); !streamed && (len(ofPods) != 3 || ofPods[0].Code == http.StatusOK) {
		s.Errorf("want one watch of pods for all of that, got:\n%s", ofPods)
	}
	env.SetDeploymentReady(s, s.namespace, "web", true)
	testenv.Eventually(s, "that watch to end", func() error {
		if open := s.proxy.Open().Filter(to("pods")); len(open) > 0 {
			return fmt.Errorf("still open:\n%s", open)
		}
		return nil
	})
}

func TestRollbackReturnsToTheLastGoodRevisionOnce(t *testing.T) {
	all := cases{
		"a first run that passes its deadline has none to return to": func(s *scene) {
			app := withPolicies(s.app("app", web("web", "web:typo"), after(note("later", ""), "web")), policyOf("release", `{deadline: 1s, rollback: true}`))
			s.create(app)
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, `step "web" failed`, "deadline of 1s")
			s.equal("the waiting step", v1beta1.StepReasonTimeout, stepOf(app, "web").Reason)
			s.equal("the step after it", v1beta1.StepSkipped, stepOf(app, "later").Phase)
			s.equal("a first run's rollback", v1beta1.ReasonNoGoodRevision, rolledBack(app).Reason)
			s.equal("objects", []string{"Deployment/web", "Service/web"}, s.owned(app))

			env.Update(s, app, func() { app.Spec.Policies = []v1beta1.ApplicationPolicy{policyOf("release", `{deadline: soon}`)} })
			s.waitMessage(app, `policy "release"`, `deadline "soon"`)
			env.Update(s, app, func() { app.Spec.Policies = []v1beta1.ApplicationPolicy{policyOf("release", `{rolback: true}`)} })
			s.waitMessage(app, `policy "release"`, "rolback")
		},
	}
	for name, publish := range map[string]bool{"plain": false, "with publishVersion": true} {
		all[name] = func(s *scene) {
			good := []v1beta1.Component{web("web", "web:1"), objects("key", secret("key", `stringData: {key: old}`)), note("dropped", "kept")}
			app := s.deliverApp(withPolicies(s.app("app", good...), policyOf("release", `{deadline: 1h, rollback: true}`)))
			deployment, dropped := read(s, s.deployment("web")), read(s, s.configMap("dropped"))

			env.Update(s, app, func() {
				app.Spec.Components = []v1beta1.Component{web("web", "web:typo"), objects("key", secret("key", `stringData: {key: new}`)), note("added", "")}
				app.Spec.Policies = []v1beta1.ApplicationPolicy{policyOf("release", `{deadline: 2s, rollback: true}`)}
				if publish {
					metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationPublishVersion, "second")
				}
			})
			s.waitMessage(app, "Rolled back from app-v2 to app-v1", "deadline of 2s")
			s.waitImage("web", "web:1")
			env.WaitGone(s, s.configMap("added"))
			s.waitStatus(app, "the good revision to be healthy", func() bool {
				s.reportReady()
				return len(app.Status.Services) == 3 && app.Status.Services[0].Healthy && len(s.trackers(app)) == 1
			})
			s.equal("the Secret", "old", string(read(s, s.secret("key")).Data["key"]))
			s.equal("phase", v1beta1.PhaseWorkflowFailed, app.Status.Phase)
			s.requireNotReady(app, v1beta1.ReasonWorkflowFailed)
			s.requireKept(deployment, dropped)
			s.equal("the tracker that vela-core would keep", "app-v1", s.waitTracked(app).Labels[oam.LabelAppRevision])
			s.requireQuiet()
			s.requireRecreated(s.service("web"))

			env.Update(s, app, func() {
				app.Spec.Components, app.Spec.Policies = []v1beta1.Component{web("web", "web:2")}, nil
				delete(app.Annotations, oam.AnnotationPublishVersion)
			})
			s.waitRunning(app)
			s.equal("the condition", corev1.ConditionStatus(""), rolledBack(app).Status)
			s.equal("objects", []string{"Deployment/web", "Service/web"}, s.owned(app))
			s.remove(app)
		}
	}
	newScene(t).together(all)
}
