package health_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mizzen.dev/mizzen/internal/plan/health"
)

const (
	overQuota = `{"type":"ReplicaFailure","status":"True","reason":"FailedCreate","message":"exceeded quota: small"}`
	timedOut  = `{"type":"Progressing","status":"False","reason":"ProgressDeadlineExceeded","message":"web-1 has timed out"}`
	jobFailed = `{"type":"Failed","status":"True","reason":"BackoffLimitExceeded","message":"too many tries"}`
)

// object makes an object named web at generation 2. Its kind is given as "apiVersion Kind".
func object(kind, spec, status string) json.RawMessage {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":"web","generation":2},"spec":{%s},"status":{%s}}`, apiVersion, kind, spec, status)
}

func conditions(list ...string) string { return `"conditions":[` + strings.Join(list, ",") + "]" }

func TestCause(t *testing.T) {
	const observed = `"observedGeneration":2,`
	for name, tc := range map[string]struct{ kind, status, want string }{
		"pods cannot be created":         {deployment, observed + conditions(overQuota), "FailedCreate: exceeded quota: small"},
		"a time-out keeps the cause":     {deployment, observed + conditions(timedOut, overQuota), "FailedCreate: exceeded quota: small"},
		"the rollout has timed out":      {deployment, observed + conditions(timedOut), "ProgressDeadlineExceeded: web-1 has timed out"},
		"an earlier rollout timed out":   {deployment, `"observedGeneration":1,` + conditions(timedOut), ""},
		"nothing is reported":            {deployment, "", ""},
		"a ReplicaSet lacks pods":        {"apps/v1 ReplicaSet", conditions(overQuota), "FailedCreate: exceeded quota: small"},
		"a Job has failed":               {"batch/v1 Job", conditions(jobFailed), "BackoffLimitExceeded: too many tries"},
		"a Pod was evicted":              {"v1 Pod", `"phase":"Failed","reason":"Evicted","message":"low on memory"`, "Evicted: low on memory"},
		"a Pod has failed without words": {"v1 Pod", `"phase":"Failed"`, "Failed"},
		"another group's kind":           {"example.com/v1 Job", conditions(jobFailed), ""},
	} {
		t.Run(name, func(t *testing.T) {
			workload := object(tc.kind, "", tc.status)
			if got := health.Cause(workload, false); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			reason, _, _ := strings.Cut(tc.want, ":")
			if got := health.Cause(workload, true); got != reason {
				t.Errorf("if sensitive: got %q, want %q", got, reason)
			}
		})
	}
}
