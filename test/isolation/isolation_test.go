package isolation_test

import (
	"fmt"
	"strconv"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

func TestARepairGoesAheadOfEditsThatCameFirst(t *testing.T) {
	const edited = 20
	manager, namespace := startManager(t, "--concurrent-reconciles=1"), env.Namespace(t)
	apply(t, namespace, application, "neighbour", plainNote("neighbour"))
	waitReady(t, namespace, "neighbour", true)
	manager.WaitIdle(t, 1)

	manager.Signal(t, syscall.SIGSTOP)
	for i := range edited {
		name := fmt.Sprint("busy-", i)
		apply(t, namespace, application, name, plainNote(name))
	}
	testenv.Must(t, env.Client.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: meta(namespace, "neighbour")}))
	manager.Signal(t, syscall.SIGCONT)

	writtenAt := func(name string) int {
		object := &corev1.ConfigMap{ObjectMeta: meta(namespace, name)}
		env.WaitFor(t, object, "it to be written", func() bool { return true })
		version, err := strconv.Atoi(object.ResourceVersion)
		testenv.Must(t, err)
		return version
	}
	repairedAt, before := writtenAt("neighbour"), 0
	for i := range edited {
		if writtenAt(fmt.Sprint("busy-", i)) < repairedAt {
			before++
		}
	}
	if before > edited/2 {
		t.Errorf("the repair came after %d of %d releases", before, edited)
	}
}

// There is one worker, so the traps can all be full at once only if none of them holds it.
func TestStuckApplicationsHoldUpNoOther(t *testing.T) {
	manager := startManager(t, "--concurrent-reconciles=1")
	traps := setTraps(t, manager)
	for _, trap := range traps {
		testenv.Must(t, trap.fill(t, 2))
	}
	allAreFull := func() error {
		for name, trap := range traps {
			if trap.caught() == 0 {
				return fmt.Errorf("nothing waits for %s", name)
			}
		}
		return nil
	}
	testenv.Eventually(t, "Applications to be stuck in every way", allAreFull)

	// One neighbour is in a namespace whose other Applications are stuck.
	for _, namespace := range []string{env.Namespace(t), traps["a member"].namespace} {
		deliverWeb(t, namespace, "neighbour")
		service := &corev1.Service{ObjectMeta: meta(namespace, "neighbour")}
		testenv.Must(t, env.Client.Delete(t.Context(), service))
		testenv.Eventually(t, "the repair", func() error { return env.Client.Get(t.Context(), client.ObjectKeyFromObject(service), service) })
		env.SetDeploymentReady(t, namespace, "neighbour", false)
		waitReady(t, namespace, "neighbour", false)
	}
	testenv.Eventually(t, "the others to be stuck still", allAreFull)
}
