package shards

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

func TestWavesAndWindowsGoOnInAnotherShard(t *testing.T) {
	t.Parallel()
	s := newScene(t, brisk...)
	builtIn, err := definitions.Objects("")
	s.must(err)
	for _, definition := range builtIn {
		if definition.GetName() == workflow.TypeDeploy {
			definition.SetNamespace(s.namespace)
			definition.SetLabels(map[string]string{labelScene: s.namespace})
			s.must(env.Client.Create(t.Context(), definition))
		}
	}
	one, first := s.lead("s1"), s.lead(master)
	s.waitMetric(first, 2, "mizzen_shard_live")
	freeze := &extensions.DeliveryWindow{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: extensions.DeliveryWindowSpec{
		Type: extensions.WindowDeny, Until: "2100-01-01T00:00:00Z",
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}},
	}}
	s.must(env.Client.Create(t.Context(), freeze))
	one.WaitLog(t, `window="`+freeze.Name+`"`)
	first.WaitLog(t, `window="`+freeze.Name+`"`)
	app := s.create("app", in("s1"), func(app *v1beta1.Application) {
		s.must(yaml.Unmarshal([]byte(`[{name: here, type: topology, properties: {clusters: [local]}},
			{name: waves, type: waves, properties: {waves: [{upTo: 1, approval: true, soak: 1h}]}}]`), &app.Spec.Policies))
	})
	waitWaves := func(phase waves.Phase, soaked time.Duration) {
		t.Helper()
		var steps []waves.Progress
		env.WaitFor(t, app, string(phase), func() bool {
			steps = waves.Entry.In(&app.Status).Steps
			return len(steps) == 1 && steps[0].Phase == phase && steps[0].Soaked.Duration >= soaked
		})
	}
	move := func(to string) {
		t.Helper()
		s.label("app", oam.LabelShard, to)
		s.waitOwned(map[string]string{"app": to})
	}
	waitWaves(waves.AwaitingApproval, 0)
	env.UpdateStatus(t, app, func() { s.must(workflow.Resume(app.Status.Workflow, "")) })
	waitWaves(waves.Held, 0)

	move(master)
	first.WaitIdle(t, 1)
	if len(s.notes()) > 0 {
		t.Fatal("the release has passed the window")
	}
	s.must(env.Client.Delete(t.Context(), freeze))
	waitWaves(waves.Soaking, 0) // with no second approval

	// The soak is nearly over when the Application moves again.
	env.UpdateStatus(t, app, func() {
		all := waves.Entry.In(&app.Status)
		all.Steps[0].Soaked.Duration, all.Steps[0].Checked = time.Hour-5*time.Second, metav1.NowMicro()
		waves.Entry.Set(&app.Status, all)
	})
	move("s1")
	waitWaves(waves.Done, time.Hour)
}
