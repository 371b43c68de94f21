package gitops_test

import (
	"fmt"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"mizzen.dev/mizzen/test/testenv"
)

func TestHeldSpecsAndUnhealthyComponents(t *testing.T) {
	const (
		waiting  = status.InProgressStatus
		ready    = `{type: Ready, status: "True"}`
		approval = `{type: Ready, status: "False", reason: Progressing, message: awaiting approval}`
		broken   = `{type: Ready, status: "False", reason: Unhealthy, message: web is down}`
		failed   = `{type: Ready, status: "False", reason: WorkflowFailed, message: a step has failed}`
		held     = `, {type: SpecHeld, status: "True", reason: Unpublished, message: the edit is held}`
		up       = `{name: db, healthy: true}`
		down     = up + `, {name: web, cluster: eu, healthy: false, message: "Ready:0/2"}`
	)
	for name, tc := range map[string]struct {
		phase, conditions, services string
		want                        expected
	}{
		"nothing is held":                 {"running", ready, up, expected{"Healthy", "", status.CurrentStatus}},
		"an edit is held":                 {"running", ready + held, up, expected{"Suspended", "the edit is held", waiting}},
		"an outage outranks a held edit":  {"unhealthy", broken + held, down, expected{"Degraded", "web is down", waiting}},
		"a failure outranks a held edit":  {"workflowFailed", failed + held, up, expected{"Degraded", "a step has failed", status.FailedStatus}},
		"an approval":                     {"workflowSuspending", approval, up, expected{"Suspended", "awaiting approval", waiting}},
		"an outage during an approval":    {"workflowSuspending", approval, down, expected{"Degraded", `component "web" in cluster eu is not healthy: Ready:0/2`, waiting}},
		"an outage with no message":       {"workflowSuspending", approval, "{name: web, healthy: false}", expected{"Degraded", `component "web" is not healthy`, waiting}},
		"a rollout has unready workloads": {"runningWorkflow", approval, down, expected{"Progressing", "", waiting}},
	} {
		t.Run(name, func(t *testing.T) {
			app := testenv.Objects(t, fmt.Sprintf(`---
{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: shop, generation: 2},
  status: {observedGeneration: 2, status: %s, conditions: [%s], services: [%s]}}`, tc.phase, tc.conditions, tc.services))[0]
			tc.want.check(t, name, app)
		})
	}
}
