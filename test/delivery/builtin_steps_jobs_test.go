package delivery_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// jobOfStep waits until a step waits for its Job, whose name ends in the step's ID.
func (s *scene) jobOfStep(app *v1beta1.Application, step, namespace, prefix string) *batchv1.Job {
	s.Helper()
	id := s.waitStep(app, step, v1beta1.StepRunning).ID
	return read(s, &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: prefix + id}})
}

// endStepJob stands in for the Job controller.
func (s *scene) endStepJob(job *batchv1.Job, succeeded bool) {
	s.Helper()
	env.UpdateStatus(s, job, func() {
		now := metav1.Now()
		job.Status = batchv1.JobStatus{StartTime: &now, Failed: 4}
		conditions := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
		if succeeded {
			job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1}
			conditions = []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
		}
		for _, condition := range conditions {
			job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: condition, Status: corev1.ConditionTrue})
		}
	})
}

// kubectlArguments runs a Job's command with a kubectl that only prints its arguments.
func (s *scene) kubectlArguments(job *batchv1.Job) []string {
	s.Helper()
	dir := s.TempDir()
	s.must(os.WriteFile(filepath.Join(dir, "stub"), []byte(`kubectl() { printf '%s\n' "$@"; }`+"\n"), 0o600))
	container := job.Spec.Template.Spec.Containers[0]
	arguments := slices.Concat(container.Command[1:], container.Args)
	arguments[1] = ". ./stub && " + arguments[1]
	command := exec.CommandContext(s.Context(), container.Command[0], arguments...)
	command.Dir = dir
	printed, err := command.Output()
	s.must(err)
	return strings.Split(strings.TrimSpace(string(printed)), "\n")
}

func TestBuiltInStepsOfJobs(t *testing.T) {
	s := newScene(t)
	s.run("vela-cli", func(s *scene) {
		app := s.submitSteps(nil, `{name: good, type: vela-cli, properties: {command: [vela, AWKWARD], serviceAccountName: viewer, storage: {
			secret: [{name: keys, secretName: login, mountPath: /a, subPath: one}, {name: keys, secretName: login, mountPath: /b}],
			hostPath: [{name: data, path: /srv, mountPath: /c}]}}}`,
			`{name: bad, type: vela-cli, properties: {command: [vela, ls]}}`)
		job := s.jobOfStep(app, "good", s.namespace, "app-good-")
		pod := job.Spec.Template.Spec
		s.equal("the command and account", []string{"vela", awkward, "viewer"}, append(pod.Containers[0].Command, pod.ServiceAccountName))
		s.equal("the mounts", `[{"name":"secret-keys","mountPath":"/a","subPath":"one"},{"name":"secret-keys","mountPath":"/b"},{"name":"hostpath-data","mountPath":"/c"}]`,
			s.json(pod.Containers[0].VolumeMounts))
		s.equal("the volumes", `[{"name":"secret-keys","secret":{"secretName":"login","defaultMode":420}},{"name":"hostpath-data","hostPath":{"path":"/srv","type":"Directory"}}]`,
			s.json(pod.Volumes))
		s.endStepJob(job, true)
		s.endStepJob(s.jobOfStep(app, "bad", "vela-system", "app-bad-"), false)
		s.requireStepFails(app, "Job vela-system/app-bad-", "failed")
	})
	s.run("restart-workflow", func(s *scene) {
		app := s.submitSteps(nil, `{name: at, type: restart-workflow, properties: {at: "2099-01-31T02:00:00Z"}}`,
			`{name: every, type: restart-workflow, properties: {every: 2d}}`, `{name: after, type: restart-workflow, properties: {after: 1000d}}`,
			`{name: both, type: restart-workflow, properties: {every: 1h, after: 1h}}`)
		annotationOf := func(step string) string {
			job := s.jobOfStep(app, step, "vela-system", "app-restart-workflow-")
			defer s.endStepJob(job, true)
			arguments := s.kubectlArguments(job)
			s.equal("the arguments", []string{"annotate", "application", "app", "--namespace", s.namespace, "--overwrite"}, arguments[:6])
			return strings.TrimPrefix(arguments[6], "app.oam.dev/restart-workflow=")
		}
		s.equal("a time", "2099-01-31T02:00:00Z", annotationOf("at"))
		s.equal("a period", "172800s", annotationOf("every"))
		when, err := time.Parse(time.RFC3339, annotationOf("after"))
		s.must(err)
		s.equal("the delay", 1000*24*time.Hour, time.Until(when).Round(24*time.Hour))
		s.requireStepFails(app, "exactly one of at, after and every")
	})
	s.run("build-push-image", func(s *scene) {
		app := s.submitSteps(nil, `{name: git, type: build-push-image, properties: {image: "shop:1", context: {git: "git://example.com/shop"},
			platform: linux/arm64, buildArgs: [AWKWARD], credentials: {git: {name: forge, key: token}, image: {name: registry}}}}`,
			`{name: plain, type: build-push-image, properties: {image: "shop:1", context: "dir:///src"}}`)
		build := func(step string, phase corev1.PodPhase) corev1.PodSpec {
			pod := &corev1.Pod{ObjectMeta: s.meta("app-" + s.waitStep(app, step, v1beta1.StepRunning).ID + "-kaniko")}
			env.UpdateStatus(s, pod, func() { pod.Status.Phase = phase })
			return pod.Spec
		}
		pod := build("git", corev1.PodSucceeded)
		s.equal("the arguments", []string{
			"--dockerfile=./Dockerfile", "--context=git://example.com/shop#refs/heads/master", "--destination=shop:1", "--verbosity=info",
			"--customPlatform=linux/arm64", "--build-arg=" + awkward,
		}, pod.Containers[0].Args)
		s.equal("the token", `[{"name":"GIT_TOKEN","valueFrom":{"secretKeyRef":{"name":"forge","key":"token"}}}]`, s.json(pod.Containers[0].Env))
		s.equal("the login", `{"secretName":"registry","items":[{"key":".dockerconfigjson","path":"config.json"}],"defaultMode":420}`, s.json(pod.Volumes[0].Secret))
		s.equal("a plain context", "--context=dir:///src", build("plain", corev1.PodFailed).Containers[0].Args[1])
		s.requireStepFails(app, "The build failed")
	})
	s.run("clean-jobs", func(s *scene) {
		const pod = "{restartPolicy: Never, containers: [{name: c, image: i}]}"
		for name, label := range map[string]string{"own": "workflow.oam.dev/name: app", "picked": "purpose: old", "kept": "purpose: new"} {
			metadata := fmt.Sprintf("{name: %s, labels: {%s}}", name, label)
			s.createAll("{apiVersion: v1, kind: Pod, metadata: " + metadata + ", spec: " + pod + "}")
			s.createAll("{apiVersion: batch/v1, kind: Job, metadata: " + metadata + ", spec: {template: {spec: " + pod + "}}}")
		}
		s.finishSteps(`{type: clean-jobs}`, `{type: clean-jobs, properties: {labelselector: {purpose: old}}}`)
		for _, name := range []string{"own", "picked", "kept"} {
			for _, object := range []client.Object{&corev1.Pod{ObjectMeta: s.meta(name)}, &batchv1.Job{ObjectMeta: s.meta(name)}} {
				s.equal(fmt.Sprintf("%T %s stays", object, name), name == "kept", s.exists(object) && object.GetDeletionTimestamp() == nil)
			}
		}
	})
}
