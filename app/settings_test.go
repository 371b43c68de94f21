package app

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/application"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/process/version"
	"mizzen.dev/mizzen/options"
)

func settings(t *testing.T, commandLine string) config.Settings {
	t.Helper()
	o := options.New()
	if err := o.Parse(strings.Fields(commandLine)); err != nil {
		t.Fatal(err)
	}
	return applyGates(o.Settings())
}

func TestEachFlagReachesItsOwnFieldOfTheController(t *testing.T) {
	type opts = application.Options
	defaults := opts{
		Workers: 4, ReconcileTimeout: 3 * time.Minute, GracePeriod: 5 * time.Second, ResyncPeriod: 5 * time.Minute,
		Version: version.Version, SystemDefinitionNamespace: "vela-system", RevisionLimit: 10,
		DryRun: true, MaxConcurrentApplies: 10, AllowCrossNamespace: true,
		StepRetries: 10, MaxWaitBackoff: time.Minute, MaxFailedBackoff: 5 * time.Minute,
		Limits: application.Limits{
			Limits:        limits.Limits{Components: 1000, Steps: 2000, RenderedObjects: 10000, RenderedBytes: 64 << 20},
			PropertyDepth: 256, TemplateBytes: 1 << 20, DecompressedBytes: 64 << 20, HTTPReplyBytes: 16 << 20,
		},
		RefObjects: revision.Reach{Scope: "global"}, Restrictions: true,
	}
	const gates = "--feature-gates="
	for commandLine, change := range map[string]func(*opts){
		"--concurrent-reconciles=7":                        func(o *opts) { o.Workers = 7 },
		"--reconcile-timeout=7s":                           func(o *opts) { o.ReconcileTimeout = 7 * time.Second },
		"--reconcile-termination-graceful-period=7s":       func(o *opts) { o.GracePeriod = 7 * time.Second },
		"--application-re-sync-period=7s":                  func(o *opts) { o.ResyncPeriod = 7 * time.Second },
		"--informer-sync-period=7h":                        func(*opts) {},
		"--ignore-app-without-controller-version":          func(o *opts) { o.RequireVersion = true },
		"--system-definition-namespace=platform":           func(o *opts) { o.SystemDefinitionNamespace = "platform" },
		"--application-revision-limit=7":                   func(o *opts) { o.RevisionLimit = 7 },
		"--optimize-disable-application-revision":          func(o *opts) { o.DisableRevisions = true },
		"--optimize-disable-component-revision":            func(o *opts) { o.OmitComponentRevisionLabel = true },
		"--max-dispatch-concurrent=7":                      func(o *opts) { o.MaxConcurrentApplies = 7 },
		"--allow-cross-namespace-resource=false":           func(o *opts) { o.AllowCrossNamespace = false },
		"--allow-resource-types=whitelist:Job.v1.batch":    func(o *opts) { o.AllowResourceTypes = "whitelist:Job.v1.batch" },
		"--repair-on-timer":                                func(o *opts) { o.RepairOnTimer = true },
		"--max-workflow-step-error-retry-times=7":          func(o *opts) { o.StepRetries = 7 },
		"--max-workflow-wait-backoff-time=7":               func(o *opts) { o.MaxWaitBackoff = 7 * time.Second },
		"--max-workflow-failed-backoff-time=7":             func(o *opts) { o.MaxFailedBackoff = 7 * time.Second },
		"--max-components=7":                               func(o *opts) { o.Limits.Components = 7 },
		"--max-steps=7":                                    func(o *opts) { o.Limits.Steps = 7 },
		"--max-rendered-objects=7":                         func(o *opts) { o.Limits.RenderedObjects = 7 },
		"--max-property-depth=7":                           func(o *opts) { o.Limits.PropertyDepth = 7 },
		"--max-rendered-bytes=1.5Gi":                       func(o *opts) { o.Limits.RenderedBytes = 3 << 29 },
		"--max-template-bytes=7k":                          func(o *opts) { o.Limits.TemplateBytes = 7000 },
		"--max-decompressed-bytes=7":                       func(o *opts) { o.Limits.DecompressedBytes = 7 },
		"--max-http-reply-bytes=7":                         func(o *opts) { o.Limits.HTTPReplyBytes = 7 },
		"--ref-objects-available-scope=namespace":          func(o *opts) { o.RefObjects.Scope = "namespace" },
		gates + "EnableSuspendOnFailure=true":              func(o *opts) { o.SuspendOnFailure = true },
		gates + "ApplyResourceByReplace=true":              func(o *opts) { o.ReplaceByDefault = true },
		gates + "DeprecatedPolicySpec=true":                func(o *opts) { o.DeprecatedPolicySpec = true },
		gates + "PreDispatchDryRun=false":                  func(o *opts) { o.DryRun = false },
		gates + "LegacyResourceOwnerValidation=true":       func(o *opts) { o.AdoptUnowned = true },
		gates + "EnableApplicationStatusMetrics=true":      func(o *opts) { o.StatusMetrics = true },
		gates + "GzipResourceTracker=true":                 func(o *opts) { o.TrackerCodec = v1beta1.CodecGzip },
		gates + "GzipApplicationRevision=true":             func(o *opts) { o.RevisionCodec = v1beta1.CodecGzip },
		gates + "ApplyOnce=true --informer-sync-period=7h": func(o *opts) { o.ApplyOnce, o.ResyncPeriod = true, 7*time.Hour },

		"--application-default-auto-revision":              func(o *opts) { o.Policies.AutoRevision = true },
		"--application-default-apply-policy-updates=false": func(o *opts) { o.Policies.ApplyPolicyUpdates = new(false) },
		"--application-default-apply-data-changes":         func(o *opts) { o.Policies.ApplyDataChanges = new(true) },
		"--allow-namespace-global-policies=false":          func(o *opts) { o.Policies.NoNamespaceGlobals = true },
		"--allow-skip-global-policies=false":               func(o *opts) { o.Policies.MandatoryGlobals = true },
		gates + "RestrictDefinitionNamespaces=false":       func(o *opts) { o.Restrictions = false },
		gates + "EnableCelExpressions=true":                func(o *opts) { o.Support.Expressions = true },
		gates + "RequireCelExpressionOptIn=false":          func(o *opts) { o.Support.Everywhere = true },

		gates + "ZstdResourceTracker=true,GzipResourceTracker=true":         func(o *opts) { o.TrackerCodec = v1beta1.CodecZstd },
		gates + "ZstdApplicationRevision=true,GzipApplicationRevision=true": func(o *opts) { o.RevisionCodec = v1beta1.CodecZstd },
	} {
		t.Run(commandLine, func(t *testing.T) {
			want := defaults
			change(&want)
			if diff := cmp.Diff(want, applicationOptions(settings(t, commandLine))); diff != "" {
				t.Errorf("options (-want +got):\n%s", diff)
			}
		})
	}
}

func TestLeaseName(t *testing.T) {
	for commandLine, want := range map[string]string{
		"":                                "kubevela",
		"--shard-id=s1":                   "kubevela",
		"--enable-sharding":               "kubevela",
		"--enable-sharding --shard-id=s1": "kubevela-s1",
		"--ignore-app-without-controller-version":                                 "kubevela-v1-2-0-rc-1-abc",
		"--ignore-app-without-controller-version --enable-sharding --shard-id=s1": "kubevela-v1-2-0-rc-1-abc-s1",
	} {
		if got := leaseName(settings(t, commandLine), "v1.2.0-RC.1+abc"); got != want {
			t.Errorf("%q gives %s, want %s", commandLine, got, want)
		}
	}
}

func TestInAPodTheLeaseIsInThePodsNamespaceUnlessOneIsNamed(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string][]byte{"namespace": []byte("pods")})
	for commandLine, want := range map[string]string{"--system-definition-namespace=a": "pods", "--leader-election-namespace=b": "b"} {
		if got, err := leaseNamespace(settings(t, commandLine), true, filepath.Join(dir, "namespace")); got != want {
			t.Errorf("%q gives %q, %v; want %q", commandLine, got, err, want)
		}
	}
	if _, err := leaseNamespace(settings(t, ""), true, filepath.Join(dir, "absent")); err == nil || !strings.Contains(err.Error(), "--leader-election-namespace") {
		t.Errorf("a pod that does not know its namespace gets %v", err)
	}
}
