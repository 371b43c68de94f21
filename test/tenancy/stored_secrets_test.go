package tenancy_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/store/encryption"
	"mizzen.dev/mizzen/internal/store/tracker"
	"mizzen.dev/mizzen/test/testenv"
)

const firstRecord = "sh.helm.release.v1.shop.v1"

func token(namespace, name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, stringData: {word: %s}}", namespace, name, value)
}

func (s *scene) companionsOf(name string) []corev1.Secret {
	var secrets corev1.SecretList
	s.must(s.Client.List(s.Context(), &secrets, client.InNamespace(s.home), client.MatchingLabels{oam.LabelAppName: name}))
	return slices.DeleteFunc(secrets.Items, func(secret corev1.Secret) bool { return secret.Type != oam.MizzenDomain+"/manifest" })
}

// waitDigests waits for the first reconcile after the upgrade.
func (s *scene) waitDigests(name string) {
	s.Helper()
	testenv.Eventually(s, "the digests of "+name, func() error {
		for _, stored := range s.trackers(s.app(name)) {
			entries, err := tracker.EntriesOf(&stored, 1<<20)
			s.must(err)
			for _, entry := range entries {
				if inventory.HasCompanion(entry) && inventory.MetadataOf(entry).Digest == "" {
					return fmt.Errorf("%s has none", entry.Name)
				}
			}
		}
		return nil
	})
}

func deliverAsAccountOfElsewhere(s *scene) {
	const account = "annotations: {" + oam.AnnotationServiceAccount + ": deployer}"
	s.grant(s.Env, s.vault, s.deployer().subject())
	server := testenv.NewChartServer(s, false, nil)
	server.Publish(s, "shop", "1.0.0", map[string]string{"templates/shop.yaml": token(s.vault, "shop", "letmein")})
	s.admin.create(
		application("token", account, objects(token(s.vault, "token", "letmein"))),
		application("chart", account, fmt.Sprintf(`components: [{name: shop, type: helmchart, properties: {chart: {source: shop, repoURL: %q}}}],
			policies: [{name: there, type: topology, properties: {namespace: %s}}]`, server.URL, s.vault)))
	s.waitRunning(s.app("token"))
	s.waitRunning(s.app("chart"))
}

func companionsNeedNoRightOfTheAccount(s *scene) {
	for _, name := range []string{"token", "chart"} {
		app := s.app(name)
		s.waitDigests(name)
		companions := s.companionsOf(name)
		if len(companions) == 0 || slices.ContainsFunc(companions, func(c corev1.Secret) bool { return !encryption.IsEncrypted(&c) }) {
			s.Errorf("%s should have companions, all encrypted: %v", name, companions)
		}
		s.bob.writeStatus(app, func(*v1beta1.ApplicationStatus) {})
		s.waitRunning(app)
		if app.Status.Conditions.Get("StateKeep").Status == corev1.ConditionFalse {
			s.Errorf("%s has no drift, and says %v", name, app.Status.Conditions)
		}
	}
	s.must(s.Client.Delete(s.Context(), s.app("chart")))
	s.WaitGone(s, s.app("chart"), secret(s.vault, "shop"), secret(s.vault, firstRecord))

	app, delivered := s.app("token"), secret(s.vault, "token")
	s.admin.patch(app, annotate(renew))
	s.requireRepaired(s.Env, delivered)
	s.admin.patch(app, "spec: {"+objects(token(s.vault, "token", "later"))+"}")
	s.WaitFor(s, delivered, "the next run", func() bool { return string(delivered.Data["word"]) == "later" })
	s.waitRunning(app)
	s.must(s.Client.Delete(s.Context(), app))
	s.WaitGone(s, app, delivered)
	if left := append(s.companionsOf("token"), s.companionsOf("chart")...); len(left) > 0 {
		s.Errorf("companion %s is left", left[0].Name)
	}
	for _, write := range s.proxy.Requests().Filter(testenv.Request.IsWrite) {
		if write.Namespace == s.vault && write.User != s.deployer().name {
			s.Errorf("this was not the account's: %s", write)
		}
	}
}

func deliverTokens(s *scene) {
	s.waitRunning(s.alice.submit("near", objects(token(s.home, "token", "letmein"))))
	s.waitRunning(s.alice.submit("far", objects(token(s.vault, "token", "letmein"))))
}

// Bob gives each companion the plain form, with a key of his own.
func anEditedCompanionIsRenderedAgain(s *scene) {
	for name, namespace := range map[string]string{"near": s.home, "far": s.vault} {
		app, delivered := s.app(name), secret(namespace, "token")
		s.waitDigests(name)
		s.alice.patch(app, annotate(renew))
		s.requireRepaired(s.Env, delivered)
		versions, err := kubernetes.NewForConfigOrDie(s.Config).CoreV1().Secrets(namespace).Watch(s.Context(), metav1.SingleObject(delivered.ObjectMeta))
		s.must(err)
		companion := &s.companionsOf(name)[0]
		rest, err := json.Marshal(metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: delivered.Name, Labels: delivered.Labels},
		})
		s.must(err)
		companion.Annotations, companion.Data = map[string]string{oam.MizzenDomain + "/manifest": string(rest)}, map[string][]byte{"his": []byte("word")}
		s.must(s.bob.client.Update(s.Context(), companion))

		testenv.Eventually(s, "the companion to be written again", func() error {
			if now := s.companionsOf(name); len(now) != 1 || now[0].Data["his"] != nil {
				return errors.New("it has Bob's key")
			}
			return nil
		})
		// Rendering again adds the annotations of the author whom the seal has recorded, so that write is the last.
		ctx, cancel := context.WithTimeout(s.Context(), testenv.Timeout)
		_, err = watchtools.UntilWithoutRetry(ctx, versions, func(event watch.Event) (bool, error) {
			version, isSecret := event.Object.(*corev1.Secret)
			if !isSecret || len(version.Data) != 1 || string(version.Data["word"]) != "letmein" {
				return false, fmt.Errorf("the Secret of %s became %v", name, event.Object)
			}
			return version.Annotations[oam.AnnotationUsername] == s.alice.name, nil
		})
		cancel()
		s.must(err)
		s.requireRepaired(s.Env, delivered)
		if len(delivered.Data) != 1 || string(delivered.Data["word"]) != "letmein" {
			s.Errorf("the Secret of %s was repaired to %q", name, delivered.Data)
		}
	}
}

// editRelease has Bob change a release's record, or the plain companion of one.
func (s *scene) editRelease(stored *corev1.Secret, change func(*releasev1.Release)) {
	s.waitExists(stored)
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored.Data["release"])))
	s.must(err)
	var release releasev1.Release
	s.must(json.NewDecoder(zipped).Decode(&release))
	change(&release)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	s.must(errors.Join(json.NewEncoder(writer).Encode(release), writer.Close()))
	stored.Data["release"] = base64.StdEncoding.AppendEncode(nil, packed.Bytes())
	s.must(s.bob.client.Update(s.Context(), stored))
}

func anAddedDeleteHookDoesNotRun(s *scene) {
	app, record := s.app("app"), secret(s.home, firstRecord)
	s.must(s.Client.Delete(s.Context(), app))
	s.waitSays(app, "the delete hooks of Helm release shop cannot run", needsAuthor)
	s.editRelease(record, func(release *releasev1.Release) {
		release.Hooks = append(release.Hooks, &releasev1.Hook{
			Name: s.home, Events: []releasev1.HookEvent{releasev1.HookPreDelete}, Manifest: administratorBinding(s.home, s.bob),
		})
	})
	s.admin.patch(app, annotate(renew))
	s.waitSays(app, "its record is not as it was delivered", "mizzen.dev/delete-hooks=skip")
	s.admin.patch(record, annotate("mizzen.dev/delete-hooks: skip"))
	s.WaitGone(s, app, record)
	s.requireAbsent(configMap(s.home, "farewell"))
	for _, write := range s.proxy.Requests().Filter(testenv.Request.IsWrite) {
		if write.Resource == "clusterrolebindings" && write.Name == s.home {
			s.Errorf("Bob's hook ran: %s", write)
		}
	}
}

// Bob edits the companion, which repair copies to the record.
func anEditedRecordIsNotDeliveredAgain(s *scene) {
	app, record, companions := s.app("app"), secret(s.home, firstRecord), s.companionsOf("app")
	companion := &companions[slices.IndexFunc(companions, func(c corev1.Secret) bool { return c.Data["release"] != nil })]
	s.waitDigests("app")
	s.editRelease(companion, func(release *releasev1.Release) {
		release.Manifest += "\n---\n" + administratorBinding(s.home, s.bob)
	})
	s.WaitFor(s, record, "Bob's manifest", func() bool { return bytes.Equal(record.Data["release"], companion.Data["release"]) })
	s.admin.patch(app, annotate(renew+", "+oam.AnnotationRestartWorkflow+`: "true"`))
	next := secret(s.home, "sh.helm.release.v1.shop.v2")
	s.WaitFor(s, next, "a new revision", func() bool { return next.Labels["status"] == "deployed" })
	s.waitRunning(app)
	s.requireAbsent(&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: s.home}})
}
