package realcharts_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

const controllerUser = "mizzen"

// cluster is a control plane that admits objects as a real one does, webhooks aside, and logs what is created.
type cluster struct {
	*testenv.Env
	auditLog string
	// kubeconfigs has a path for each user.
	kubeconfigs map[string]string
}

func newCluster(t *testing.T, wire tripwire, options testenv.Options) *cluster {
	c := &cluster{auditLog: filepath.Join(t.TempDir(), "audit.log"), kubeconfigs: map[string]string{}}
	options.APIServerFlags = map[string]string{
		"audit-log-path": c.auditLog, "audit-log-maxsize": "0", "audit-policy-file": writeFile(t, "audit.yaml", []byte(auditPolicy)),
		// No pod runs that could answer a webhook. Unlike other tests, these keep the plugin ServiceAccount.
		"disable-admission-plugins": "MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
		// A Service is then reached by its endpoints, of which it has none, and not by its cluster IP.
		"enable-aggregator-routing":   "true",
		"egress-selector-config-file": writeFile(t, "egress.yaml", []byte(wire.egressConfiguration())),
	}
	c.Env = testenv.New(t, options)
	c.RunControllers(t, "clusterrole-aggregation", "serviceaccount", "garbagecollector", "pvc-protection", "pv-protection")
	for _, user := range []string{clusterAdmin, namespaceAdmin} {
		c.kubeconfigs[user] = testenv.Kubeconfig(t, c.User(t, user))
	}
	testenv.Must(t, c.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "test-" + clusterAdmin},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: clusterAdmin}},
	}))
	return c
}

func writeFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	testenv.Must(t, os.WriteFile(path, content, 0o600))
	return path
}

// createNamespace returns once the namespace's admin may work in it.
func (c *cluster) createNamespace(t *testing.T, name string) {
	testenv.Must(t, c.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	testenv.Must(t, c.Client.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "test-" + namespaceAdmin},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: namespaceAdmin}},
	}))
	// The role admin is aggregated from three others, and each of these rights comes from one.
	for _, right := range []authorizationv1.ResourceAttributes{
		{Verb: "create", Group: rbacv1.GroupName, Resource: "rolebindings"}, {Verb: "create", Resource: "secrets"}, {Verb: "get", Resource: "configmaps"},
	} {
		right.Namespace = name
		testenv.Eventually(t, "the namespace's admin to have rights", func() error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: namespaceAdmin, ResourceAttributes: &right}}
			if err := c.Client.Create(t.Context(), review); err != nil || review.Status.Allowed {
				return err
			}
			return errors.New("there is none on " + right.Resource)
		})
	}
}

// runWorkloads stands in for the workload controllers and the kubelet, once. Whatever is meant to end succeeds, and the rest is ready.
func (c *cluster) runWorkloads(t *testing.T) {
	report := func(object client.Object, change func()) {
		before := client.MergeFrom(object.DeepCopyObject().(client.Object))
		change()
		testenv.Must(t, client.IgnoreNotFound(c.Client.Status().Patch(t.Context(), object, before)))
	}
	jobs, pods, now := &batchv1.JobList{}, &corev1.PodList{}, metav1.Now()
	testenv.Must(t, errors.Join(c.Client.List(t.Context(), jobs), c.Client.List(t.Context(), pods)))
	for _, job := range jobs.Items {
		if job.Status.CompletionTime != nil {
			continue
		}
		report(&job, func() {
			job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: *job.Spec.Parallelism, Conditions: []batchv1.JobCondition{
				{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
			}}
		})
	}
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodPending {
			continue
		}
		report(&pod, func() {
			pod.Status.Phase = corev1.PodSucceeded
			if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
				pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			}
		})
	}
	c.ReportWorkloadsReady(t, metav1.NamespaceAll)
}

// recordsOf returns the names of the Secrets that hold a release's history.
func (c *cluster) recordsOf(t *testing.T, r release) (names []string) {
	secrets := &corev1.SecretList{}
	testenv.Must(t, c.Client.List(t.Context(), secrets, client.InNamespace(r.namespace), client.MatchingLabels{"owner": "helm"}))
	for _, secret := range secrets.Items {
		names = append(names, secret.Name)
	}
	return names
}
