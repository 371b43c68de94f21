package delivery_test

import (
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (s *scene) scale(name string, replicas int32, manager string) {
	s.Helper()
	scale := &autoscalingv1.Scale{ObjectMeta: s.meta(name), Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
	s.must(env.Client.SubResource("scale").Update(s.Context(), s.deployment(name), client.WithSubResourceBody(scale), client.FieldOwner(manager)))
}

func (s *scene) replicas(name string) int {
	s.Helper()
	return int(*read(s, s.deployment(name)).Spec.Replicas)
}

func TestReplicas(t *testing.T) {
	newScene(t).together(cases{
		"an autoscaler keeps them": func(s *scene) {
			scaler, autoscaler := trait("scaler", `{replicas: 2}`), trait("cpuscaler", `{}`)
			app := s.deliver("app", web("web", "web:1", scaler, autoscaler))
			s.release(app, web("web", "web:2", scaler, autoscaler))
			s.equal("replicas before the autoscaler acts", 2, s.replicas("web"))

			s.scale("web", 9, "kube-controller-manager")
			s.settle()
			s.equal("replicas after scaling", 9, s.replicas("web"))
			s.release(app, web("web", "web:3", scaler, autoscaler))
			live := s.waitImage("web", "web:3")
			s.equal("replicas after a release", 9, s.replicas("web"))

			env.Update(s, live, func() { mainContainer(live).Image = "stray:1" })
			s.waitImage("web", "web:3")
			s.requireQuiet()
			s.equal("replicas after a repair and a restart", 9, s.replicas("web"))

			s.release(app, web("web", "web:3", scaler))
			env.WaitFor(s, live, "the scaler's count once the autoscaler is gone", func() bool { return *live.Spec.Replicas == 2 })
		},
		"scaling by hand is undone": func(s *scene) {
			s.deliver("app", web("web", "web:1", trait("scaler", `{replicas: 2}`)), web("other", "web:1", trait("cpuscaler", `{}`)))
			s.scale("web", 9, "kubectl")
			live := s.deployment("web")
			env.WaitFor(s, live, "the scaler's count", func() bool { return *live.Spec.Replicas == 2 })
		},
	})
}
