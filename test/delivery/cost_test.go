package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestACreationCostsAtMost20RequestsAndAnUpdate16(t *testing.T) {
	s := newScene(t)
	s.waitEvent(s.deliver("warm-up", store("warm-up", "front:1")...), corev1.EventTypeNormal, "Deployed")
	// A new API server may put off the first list of these kinds, and their controllers then start a moment later.
	testenv.Eventually(s, "the last controllers to start", func() error {
		for _, resource := range []string{"externalresources", "externalproviders", "vsphereantiaffinities"} {
			if len(s.proxy.Open().Filter(to(resource))) == 0 {
				return errors.New("there is no watch of " + resource)
			}
		}
		return nil
	})
	s.settle()

	var app *v1beta1.Application
	for i, change := range []func(){
		func() { app = s.submit("store", store("store", "front:1")...) },
		func() { s.edit(app, store("store", "front:2")...) },
	} {
		revision, requests := fmt.Sprint("store-v", i+1), s.record()
		change()
		// The workloads become ready one by one, as they do on a cluster, and not before the manager has looked.
		for _, name := range []string{"store-front", "store-mail"} {
			s.settle()
			env.SetDeploymentReady(s, s.namespace, name, true)
		}
		s.waitEvent(app, corev1.EventTypeNormal, "Deployed", revision)
		s.settle()

		// Pods are looked at only when a workload stays unready for seconds, as it can here on a busy machine.
		all := requests().Filter(func(r testenv.Request) bool { return r.Resource != "pods" })
		s.Logf("%s took %d requests:\n%s", revision, len(all), all)
		if most := []int{20, 16}[i]; len(all) > most {
			s.Errorf("%s took %d requests, want at most %d", revision, len(all), most)
		}
	}
}

// startAsTheChartDoes starts the manager with least privilege, and with webhooks for the Applications of the scene's namespace.
// It returns the client of an author, since admission seals nothing that the manager's own user writes.
func (s *scene) startAsTheChartDoes() client.Client {
	s.Helper()
	config := rest.CopyConfig(env.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "author", Groups: []string{"system:masters"}}
	author, err := client.New(config, client.Options{Scheme: env.Scheme, Mapper: env.Client.RESTMapper()})
	s.must(err)
	served := func(verb string) admissionv1.WebhookClientConfig {
		return admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Path: new(verb + "-core-oam-dev-v1beta1-applications")}}
	}
	name, own := metav1.ObjectMeta{Name: s.namespace}, &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}}
	none, versions := new(admissionv1.SideEffectClassNone), []string{"v1"}
	rules := []admissionv1.RuleWithOperations{{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{v1beta1.GroupVersion.Group}, APIVersions: []string{"*"}, Resources: []string{"applications"}},
	}}
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: name, Webhooks: []admissionv1.MutatingWebhook{{
		Name: "mutating.test.dev", ClientConfig: served("mutating"), Rules: rules, NamespaceSelector: own, SideEffects: none, AdmissionReviewVersions: versions,
	}}}
	validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: name, Webhooks: []admissionv1.ValidatingWebhook{{
		Name: "validating.test.dev", ClientConfig: served("validating"), Rules: rules, NamespaceSelector: own, SideEffects: none, AdmissionReviewVersions: versions,
	}}}
	options := envtest.WebhookInstallOptions{
		MutatingWebhooks: []*admissionv1.MutatingWebhookConfiguration{mutating}, ValidatingWebhooks: []*admissionv1.ValidatingWebhookConfiguration{validating},
		LocalServingHost: "127.0.0.1", MaxTime: testenv.Timeout,
	}
	s.must(options.Install(env.Config))
	s.Cleanup(func() {
		s.must(errors.Join(options.Cleanup(), env.Client.Delete(context.Background(), mutating), env.Client.Delete(context.Background(), validating)))
	})
	s.start("--least-privilege", "--identity-key-secret="+s.namespace+"/key", "--use-webhook", "--webhook-host="+options.LocalServingHost,
		fmt.Sprint("--webhook-port=", options.LocalServingPort), "--webhook-cert-dir="+options.LocalServingCertDir)
	testenv.Eventually(s, "both webhooks to answer", func() error {
		sound := s.app("probe", note("probe", ""))
		if err := author.Create(s.Context(), sound, client.DryRunAll); err != nil || sound.Annotations[oam.AnnotationUsername] == "" {
			return fmt.Errorf("a sound Application gets no author (%w)", err)
		}
		if author.Create(s.Context(), s.app("probe", component("probe", "mistyped", "{}")), client.DryRunAll) == nil {
			return errors.New("an unknown type is admitted")
		}
		return nil
	})
	return author
}

func TestAReleaseIsRenderedOnceAndOnlyItsChangesAreTried(t *testing.T) {
	s := newStoppedScene(t)
	author := s.startAsTheChartDoes()
	rollOut := func(name string) *v1beta1.Application {
		app := s.app(name, store(name, "front:1")...)
		s.must(author.Create(s.Context(), app))
		s.waitStatus(app, "the health of all three components", func() bool { return len(app.Status.Services) == 3 })
		env.SetDeploymentReady(s, s.namespace, app.Name+"-front", true)
		env.SetDeploymentReady(s, s.namespace, app.Name+"-mail", true)
		s.waitPhase(app, v1beta1.PhaseRunning)
		return app
	}
	evaluations := func() float64 { return s.manager.Metrics(s).Sum("mizzen_evaluations_total") }
	rollOut("warm-up") // workloads in the same state share the answers of their health policies

	before := evaluations()
	app := rollOut("store")
	s.equal("evaluations for three components", 3.0, evaluations()-before)

	requests := s.record()
	edit := client.MergeFrom(app.DeepCopy())
	app.Spec.Components = store("store", "front:2")
	s.must(author.Patch(s.Context(), app, edit))
	s.waitImage("store-front", "front:2")
	s.waitStatus(app, "the second run to apply all", func() bool {
		return app.Status.ObservedGeneration == app.Generation && stepOf(app, "store-base").Phase == v1beta1.StepSucceeded
	})
	var tried []string
	for _, r := range requests().Filter(func(r testenv.Request) bool { return r.DryRun }) {
		tried = append(tried, r.Resource+"/"+r.Name)
	}
	s.equal("dry runs", []string{"deployments/store-front"}, slices.Compact(tried))
	s.equal("the revision of an unchanged object", "store-v2", read(s, s.configMap("store-base")).Labels[oam.LabelAppRevision])
}

func TestSettledApplicationCostsNoWrite(t *testing.T) {
	s := newScene(t)
	app := s.deliver("store", store("store", "front:1")...)
	s.release(app, store("store", "front:2")...)
	s.requireQuiet()
}

func TestResyncOfASettledApplicationCostsNoRequest(t *testing.T) {
	s := newScene(t, "--application-re-sync-period=200ms")
	s.waitEvent(s.deliver("store", store("store", "front:1")...), corev1.EventTypeNormal, "Deployed")

	resyncs := func() float64 {
		return s.manager.Metrics(s).Sum("controller_runtime_reconcile_total", "controller=application", "result=requeue_after")
	}
	// On a busy machine such a manager is never seen to be idle, so there is no waiting for it to settle first.
	testenv.Eventually(s, "ten resyncs in a row without a request", func() error {
		requests, want := s.record(), resyncs()+10
		testenv.Eventually(s, "ten resyncs", func() error { return atLeast(resyncs(), want) })
		if sent := requests(); len(sent) > 0 {
			return fmt.Errorf("it has sent:\n%s", sent)
		}
		return nil
	})
}

func TestObjectsThatMatchAreNotReadAfterARestart(t *testing.T) {
	s := newScene(t)
	s.deliver("store", store("store", "front:1")...)
	s.stop()
	requests := s.record()
	s.start()
	s.settle()
	s.requireNone("request for a single object", requests().Filter(
		to("deployments", "services", "configmaps", "serviceaccounts"), func(r testenv.Request) bool { return r.Name != "" }))
}

func TestAfterARestartAnEditGoesAheadOfWatchesThatAreFilling(t *testing.T) {
	s := newScene(t, "--concurrent-reconciles=1")
	s.deliver("dormant", note("dormant", "kept"))
	edited := s.deliver("edited", note("edited", "old"))
	s.stop()
	s.setText("dormant", "drifted")
	held, requests := s.proxy.Hold(s, watchesOf("configmaps")), s.record()
	s.start(s.flags...)

	s.release(edited, note("edited", "new"))
	s.equal("unchecked Applications", 1.0, s.manager.Metrics(s).Sum("mizzen_unchecked_applications"))
	s.requireNone("request for the dormant object", requests().Filter(func(r testenv.Request) bool { return r.Name == "dormant" }))
	held.Lift()
	s.waitText("dormant", "kept")
}
