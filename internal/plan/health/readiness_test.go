package health_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/health"
)

const (
	deployment  = "apps/v1 Deployment"
	statefulSet = "apps/v1 StatefulSet"
	daemonSet   = "apps/v1 DaemonSet"
	job         = "batch/v1 Job"
	pod         = "v1 Pod"

	twoReplicas = `"replicas":2,"progressDeadlineSeconds":600`
	noneReady   = `"observedGeneration":2,"replicas":2,"updatedReplicas":2`
	oneReady    = noneReady + `,"readyReplicas":1,"availableReplicas":1`
	allReady    = noneReady + `,"readyReplicas":2,"availableReplicas":2,"currentReplicas":2,"fullyLabeledReplicas":2`
	onlyOldPods = `"observedGeneration":2,"replicas":2,"readyReplicas":2,"availableReplicas":2`
	oneNode     = `"observedGeneration":2,"desiredNumberScheduled":1,"currentNumberScheduled":1`

	available   = `{"type":"Available","status":"True"}`
	unavailable = `{"type":"Available","status":"False"}`
	rolledOut   = `{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}`
	podNotReady = `{"type":"Ready","status":"False"}`
)

var waitsForWorkloads = snippets{HealthPolicy: "isHealth: context.workloads.ready", CustomStatus: "message: context.workloads.message"}

func withObjects(component snippets, objects ...json.RawMessage) health.Input {
	in := input(component, snippets{})
	in.Objects = in.Objects[:1]
	for i, o := range objects {
		in.Objects = append(in.Objects, health.Object{Trait: oam.AuxiliaryWorkload, Key: string(rune('a' + i)), JSON: o})
	}
	return in
}

func TestWorkloadStates(t *testing.T) {
	// An object is ready if its case has no message, and a definition without a health policy is unhealthy only if it is failing.
	const failing, notFailing = true, false
	for name, tc := range map[string]struct {
		object  json.RawMessage
		failing bool
		message string
	}{
		"a Deployment without status":  {object(deployment, twoReplicas, ""), notFailing, "Deployment web is not ready"},
		"a rollout that is over":       {object(deployment, twoReplicas, allReady+","+conditions(available, rolledOut)), notFailing, ""},
		"a rollout that goes on":       {object(deployment, twoReplicas, onlyOldPods+","+conditions(available)), notFailing, "Deployment web is not ready"},
		"ready counts alone":           {object(deployment, twoReplicas, allReady), notFailing, ""},
		"unready counts alone":         {object(deployment, twoReplicas, oneReady), notFailing, "Deployment web is not ready"},
		"no pod is ready":              {object(deployment, twoReplicas, noneReady), failing, "Deployment web has no ready pod"},
		"too few are available":        {object(deployment, twoReplicas, oneReady+","+conditions(unavailable)), failing, "Deployment web is not available"},
		"new pods are refused":         {object(deployment, twoReplicas, onlyOldPods+","+conditions(overQuota)), failing, "Deployment web cannot create or delete its pods"},
		"a rollout that has timed out": {object(deployment, twoReplicas, onlyOldPods+","+conditions(timedOut)), failing, "Deployment web has exceeded its progress deadline"},
		"scaled to zero":               {object(deployment, `"replicas":0`, `"observedGeneration":2`), notFailing, ""},
		"an unseen scale-up from zero": {object(deployment, twoReplicas, `"observedGeneration":1`), notFailing, "Deployment web is not ready"},
		"an unseen edit in an outage":  {object(deployment, twoReplicas, `"observedGeneration":1,"replicas":2`), failing, "Deployment web has no ready pod"},
		"a paused rollout":             {object(deployment, twoReplicas+`,"paused":true`, onlyOldPods), notFailing, ""},

		"a ready StatefulSet":            {object(statefulSet, twoReplicas, allReady), notFailing, ""},
		"a StatefulSet that starts":      {object(statefulSet, twoReplicas, oneReady), notFailing, "StatefulSet web is not ready"},
		"a StatefulSet without pods":     {object(statefulSet, twoReplicas, `"observedGeneration":2`), failing, "StatefulSet web has no ready pod"},
		"a DaemonSet that fits no node":  {object(daemonSet, "", `"observedGeneration":2,"desiredNumberScheduled":0`), notFailing, ""},
		"a DaemonSet with no ready pod":  {object(daemonSet, "", oneNode), failing, "DaemonSet web has no ready pod"},
		"a DaemonSet with an old pod":    {object(daemonSet, "", oneNode+`,"numberReady":1`), notFailing, "DaemonSet web is not ready"},
		"the same, updated on deletion":  {object(daemonSet, `"updateStrategy":{"type":"OnDelete"}`, oneNode+`,"numberReady":1`), notFailing, ""},
		"a ready ReplicaSet":             {object("apps/v1 ReplicaSet", twoReplicas, allReady), notFailing, ""},
		"a ReplicationController starts": {object("v1 ReplicationController", twoReplicas, oneReady), notFailing, "ReplicationController web is not ready"},

		"a Job without status": {object(job, "", ""), notFailing, "Job web is not ready"},
		"a Job that runs":      {object(job, "", `"active":1,"failed":1`), notFailing, ""},
		"a suspended Job":      {object(job, `"suspend":true`, ""), notFailing, ""},
		"a failed Job":         {object(job, "", conditions(jobFailed)), failing, "Job web has failed"},

		"a new Pod":       {object(pod, "", `"phase":"Pending"`), notFailing, "Pod web is not ready"},
		"an unready Pod":  {object(pod, "", `"phase":"Running",`+conditions(podNotReady)), failing, "Pod web is not ready"},
		"a ready Pod":     {object(pod, "", `"phase":"Running",`+conditions(`{"type":"Ready","status":"True"}`)), notFailing, ""},
		"a completed Pod": {object(pod, "", `"phase":"Succeeded",`+conditions(podNotReady)), notFailing, ""},
		"a failed Pod":    {object(pod, "", `"phase":"Failed"`), failing, "Pod web has failed"},
		"a Pod that fits no node": {
			object(pod, "", `"phase":"Pending",`+conditions(`{"type":"PodScheduled","status":"False","reason":"Unschedulable"}`)), failing, "Pod web cannot be scheduled",
		},

		"an unbound claim":  {object("v1 PersistentVolumeClaim", "", `"phase":"Pending"`), notFailing, ""},
		"a custom resource": {object("example.com/v1 Deployment", twoReplicas, noneReady+","+conditions(podNotReady)), notFailing, ""},
		"an exempt workload": {
			bytes.Replace(object(deployment, twoReplicas, noneReady), []byte(`"name"`), []byte(`"annotations":{"app.oam.dev/disable-health-check":""},"name"`), 1), notFailing, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := check(t, withObjects(waitsForWorkloads, tc.object))
			if got.Healthy != (tc.message == "") || got.Message != tc.message {
				t.Errorf("a policy that waits: got %t, %q; want the message %q", got.Healthy, got.Message, tc.message)
			}
			want := ""
			if tc.failing {
				want = tc.message
			}
			got = check(t, withObjects(snippets{}, tc.object))
			if got.Healthy == tc.failing || got.Message != want {
				t.Errorf("no policy: got %t, %q; want %t, %q", got.Healthy, got.Message, !tc.failing, want)
			}
		})
	}
}

func TestTheMessageNamesAFailingWorkloadWhateverTheOrder(t *testing.T) {
	objects := []json.RawMessage{object(deployment, twoReplicas, ""), object(statefulSet, twoReplicas, noneReady), object(job, "", conditions(jobFailed))}
	for range 2 {
		if got := check(t, withObjects(waitsForWorkloads, objects...)).Message; got != "Job web has failed" {
			t.Errorf("got %q", got)
		}
		slices.Reverse(objects)
	}
}

func TestAFailingWorkloadBesideSnippets(t *testing.T) {
	failing := object(deployment, twoReplicas, noneReady)
	for name, tc := range map[string]struct {
		snippets snippets
		healthy  bool
		message  string
	}{
		"a health policy has the last word": {snippets{HealthPolicy: "isHealth: true"}, true, ""},
		"a policy can ask":                  {snippets{HealthPolicy: "isHealth: !context.workloads.failing"}, false, ""},
		"a message alone is no policy": {
			snippets{CustomStatus: `message: "healthy: \(context.status.healthy)"`}, false, "healthy: false; Deployment web has no ready pod",
		},
	} {
		if got := check(t, withObjects(tc.snippets, failing)); got.Healthy != tc.healthy || got.Message != tc.message {
			t.Errorf("%s: got %t, %q; want %t, %q", name, got.Healthy, got.Message, tc.healthy, tc.message)
		}
	}
}

func TestAFailingWorkloadOfATrait(t *testing.T) {
	in := input(snippets{}, snippets{})
	in.Component.Traits = []v1beta1.Trait{{Type: "t"}}
	in.Objects = append(in.Objects, health.Object{Trait: "t", Key: "backup", JSON: object(job, "", conditions(jobFailed)), Sensitive: true})
	got := check(t, in)
	if got.Healthy || !got.WorkloadHealthy || got.Message != "Job web has failed" {
		t.Errorf("got %+v; want a healthy workload in an unhealthy component, with the trait's message", got)
	}
}
