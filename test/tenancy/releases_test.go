package tenancy_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/test/testenv"
)

func releasesAreGuarded(s *scene) {
	app := s.alice.submit("app", note(s.home, "one"))
	s.waitRunning(app)
	freeze := &extensions.DeliveryWindow{ObjectMeta: metav1.ObjectMeta{Name: s.home}, Spec: extensions.DeliveryWindowSpec{
		Type: extensions.WindowDeny, Until: "2100-01-01T00:00:00Z",
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.home}},
	}}
	s.must(s.Client.Create(s.Context(), freeze))
	// Each edit that gets through before the controller has heard of the window is followed by another.
	var name string
	testenv.Eventually(s, "the window to hold an edit", func() error {
		name = strings.ToLower(rand.Text())
		s.alice.patch(app, "spec: {"+note(s.home, name)+"}")
		s.WaitFor(s, app, "the edit to be held or released", func() bool {
			return app.Status.ObservedGeneration == app.Generation && (window.Entry.In(&app.Status).IsPaused() || app.Status.Phase == v1beta1.PhaseRunning)
		})
		if app.Status.Phase == v1beta1.PhaseRunning {
			return errors.New("it was released")
		}
		return nil
	})
	good := fmt.Sprint("app-v", app.Status.LatestRevision.Revision-1)
	override := annotate(fmt.Sprintf(`%s: '{"windows": [%q], "reason": "incident"}'`, oam.AnnotationOverride, freeze.Name))
	s.requireRefusal(s.alice.tryPatch(s.app("app"), override), "may not override")
	s.admin.patch(s.app("app"), override)
	s.waitExists(configMap(s.home, name))
	s.waitRunning(app)
	s.requireAuthor("app", s.alice)

	rollBack := func(app *v1beta1.Application, to string) {
		s.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			s.must(s.Client.Get(s.Context(), client.ObjectKeyFromObject(app), app))
			repair.RequestInstant(app, to, nil, metav1.Now())
			return s.bob.client.Status().Update(s.Context(), app)
		}))
	}
	rollBack(app, good)
	s.WaitGone(s, configMap(s.home, name))
	s.NeedKubernetes(s, 28, "the webhook for status")
	s.WaitFor(s, app, "the record of the rollback", func() bool {
		return slices.ContainsFunc(audit.Entry.In(&app.Status).Acts, func(act audit.Act) bool { return act.Verb == audit.RolledBack && act.Who() == s.bob.name })
	})
}

// Rendered again, one author's templates would run with another's rights.
func anInstantRollbackRendersNoOtherAuthorsRevision(s *scene) {
	app := s.bob.submit("app", note(s.home, "his"))
	s.waitRunning(app)
	s.alice.patch(app, "spec: {"+note(s.home, "hers")+"}")
	s.WaitGone(s, configMap(s.home, "his"))
	s.waitRunning(app)
	s.UpdateStatus(s, app, func() { repair.RequestInstant(app, "app-v1", nil, metav1.Now()) })
	s.waitSays(app, "The rollback is refused", "the present author did not write it")
	s.requireAbsent(configMap(s.home, "his"))
	s.waitExists(configMap(s.home, "hers"))
}
