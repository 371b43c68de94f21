package helm

import (
	"testing"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/test/testenv"
)

const completeJob = `"status": {"conditions": [{"type": "Complete", "status": "True"}]}`

func objectOf(text string) *live.Object {
	if text == "" {
		return nil
	}
	return &live.Object{JSON: []byte(text)}
}

func TestOnlyAHookThatIsSeenToSucceedHasSucceeded(t *testing.T) {
	for name, tc := range map[string]struct {
		kind          schema.GroupKind
		object        string
		ended, failed bool
	}{
		"a Job runs":           {kind: jobKind, object: `{}`},
		"a Job is complete":    {kind: jobKind, object: `{` + completeJob + `}`, ended: true},
		"a Job has failed":     {kind: jobKind, object: `{"status": {"conditions": [{"type": "Failed", "status": "True"}]}}`, ended: true, failed: true},
		"a Job is gone":        {kind: jobKind, ended: true, failed: true},
		"a Job cannot be read": {kind: jobKind, object: `{"status": 1}`, ended: true, failed: true},
		"a Pod has succeeded":  {kind: podKind, object: `{"status": {"phase": "Succeeded"}}`, ended: true},
		"a Pod is gone":        {kind: podKind, ended: true, failed: true},
		"a Secret was made":    {kind: schema.GroupKind{Kind: "Secret"}, object: `{}`, ended: true},
	} {
		if ended, failure := outcomeOf(tc.kind, objectOf(tc.object)); ended != tc.ended || (failure != "") != tc.failed {
			t.Errorf("%s: ended is %t, and the failure %q", name, ended, failure)
		}
	}
}

// withDeleteHook gives a record whose pre-delete Job has that spec, and is deleted only if it succeeds.
func withDeleteHook(status common.Status, spec string) *Record {
	return &Record{stored: stored{Release: releasev1.Release{Info: &releasev1.Info{Status: status}, Hooks: []*releasev1.Hook{{
		Events: []releasev1.HookEvent{releasev1.HookPreDelete}, DeletePolicies: []releasev1.HookDeletePolicy{releasev1.HookSucceeded},
		Manifest: "{apiVersion: batch/v1, kind: Job, metadata: {name: backup}, spec: " + spec + "}",
	}}}}}
}

func TestAJobThatShouldHaveExpiredMakesWay(t *testing.T) {
	for name, tc := range map[string]struct {
		spec, earlier string
		replaced      bool
	}{
		"it has finished":            {"{ttlSecondsAfterFinished: 0}", `{"spec": {"ttlSecondsAfterFinished": 86400}, ` + completeJob + `}`, true},
		"it still runs":              {"{ttlSecondsAfterFinished: 0}", `{"spec": {"ttlSecondsAfterFinished": 86400}}`, false},
		"it has the chart's own TTL": {"{ttlSecondsAfterFinished: 60}", `{"spec": {"ttlSecondsAfterFinished": 60}, ` + completeJob + `}`, false},
		"the chart asks for a day":   {"{ttlSecondsAfterFinished: 86400}", `{"spec": {"ttlSecondsAfterFinished": 86400}, ` + completeJob + `}`, false},
	} {
		hooks, _, err := withDeleteHook(common.StatusDeployed, tc.spec).DeleteHooks()
		testenv.Must(t, err)
		if got := hooks[0].Replaces(objectOf(tc.earlier)); got != tc.replaced {
			t.Errorf("%s: Replaces is %t", name, got)
		}
	}
}

func TestOnlyAReleasesPresentRevisionHasDeleteHooks(t *testing.T) {
	for status, want := range map[common.Status]int{
		common.StatusDeployed: 1, common.StatusFailed: 1, common.StatusPendingUpgrade: 1, common.StatusSuperseded: 0, common.StatusUninstalled: 0,
	} {
		if before, after, err := withDeleteHook(status, "{}").DeleteHooks(); len(before) != want || len(after) != 0 || err != nil {
			t.Errorf("%s: %v, %v, %v", status, before, after, err)
		}
	}
}

func TestARecordsKeyNamesItsRelease(t *testing.T) {
	release := types.NamespacedName{Namespace: "shop", Name: "web.v2"}
	if got, version, ok := RecordRef("", release, 10).HelmRecord(); got != release || version != 10 || !ok {
		t.Errorf("got %s, %d, %t", got, version, ok)
	}
	for _, name := range []string{"web.v1", "sh.helm.release.v1.web", "sh.helm.release.v1.web.vx"} {
		if _, _, ok := coreRef(kindSecret, "shop", name).HelmRecord(); ok {
			t.Errorf("%s passes for a record", name)
		}
	}
}
