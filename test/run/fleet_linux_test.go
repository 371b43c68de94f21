package run_test

import (
	"regexp"
	"syscall"
	"testing"
)

func TestAFleetRollsOutInStages(t *testing.T) {
	// The flag spares the run the revisions and schemas of the definitions, which TestFromStartToCtrlC has.
	s := makeRun(t, t.TempDir(), "CLUSTERS=3", "ARGS=--ignore-definition-without-controller-version", "KUBECONFIG="+untouchableCluster(t))
	s.awaitOutput(t, isUp)
	user := newTerminal(t, s)
	const replicas = " get deployment shop --ignore-not-found -o jsonpath={.status.readyReplicas}"
	user.await(t, "mizzen cluster list -o name", "cluster/local cluster/production cluster/staging")
	user.await(t, "kubectl --context mizzen-staging"+replicas, "3")
	user.await(t, "kubectl --context mizzen-production get deployments -o name", "")
	user.run(t, "mizzen status shop | grep 'wave 2 of 2 (production).*awaiting approval'")

	printed := regexp.MustCompile(`(?m)^  (mizzen|kubectl) .*$`).FindAllString(s.output(t), -1)
	if len(printed) == 0 {
		t.Fatal("no next step is printed")
	}
	for _, command := range printed {
		user.run(t, command)
	}
	user.await(t, "kubectl --context mizzen-production"+replicas, "3")
	user.await(t, "kubectl get deployments -o name", "")
	user.run(t, "mizzen diff -f ../../examples/staged-rollout.yaml --probe-timeout=30s")

	user.run(t, "mizzen cluster detach production 2>&1 | grep default/shop")
	user.run(t, "kubectl delete application shop --timeout=1m")
	user.await(t, "kubectl --context mizzen-production get deployments,services -l app.oam.dev/name=shop -o name", "")
	user.await(t, "mizzen cluster detach production", "cluster/production detached")

	s.signalFromTerminal(t, syscall.SIGINT)
	s.awaitEnd(t)
}
