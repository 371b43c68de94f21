package options

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/apply"
)

type application config.Application

func (o *application) addFlags(fs *pflag.FlagSet) {
	fs.IntVar(&o.Workers, "concurrent-reconciles", 4, "How many reconciles work at once. One that waits does not count, and other namespaces may borrow as many again.")
	fs.DurationVar(&o.ReconcileTimeout, "reconcile-timeout", 3*time.Minute, "The time allowed for one reconcile.")
	fs.DurationVar(&o.GracePeriod, "reconcile-termination-graceful-period", 5*time.Second,
		"How long reconciles in flight may go on after SIGTERM.")
	fs.DurationVar(&o.ResyncPeriod, "application-re-sync-period", 5*time.Minute,
		"How often an Application is looked at when no watch has reported a change.")
	fs.BoolVar(&o.RequireVersion, "ignore-app-without-controller-version", false,
		"Skip Applications that lack the annotation app.oam.dev/controller-version-require, and put this version in the Lease's name.")
	fs.IntVar(&o.RevisionLimit, "application-revision-limit", 10, "How many ApplicationRevisions are kept beside the latest.")
	fs.BoolVar(&o.DisableRevisions, "optimize-disable-application-revision", false,
		"Store no ApplicationRevisions. Definitions are then read live, and there is nothing to roll back to.")
	fs.BoolVar(&o.DisableComponentRevisions, "optimize-disable-component-revision", false,
		"Leave the empty label app.oam.dev/revision off rendered objects.")
}

func (o *application) validate() []error {
	return []error{
		positive("concurrent-reconciles", o.Workers),
		positive("reconcile-timeout", o.ReconcileTimeout),
		notNegative("reconcile-termination-graceful-period", o.GracePeriod),
		positive("application-re-sync-period", o.ResyncPeriod),
		notNegative("application-revision-limit", o.RevisionLimit),
	}
}

type delivery config.Delivery

func (o *delivery) addFlags(fs *pflag.FlagSet) {
	fs.IntVar(&o.MaxConcurrentApplies, "max-dispatch-concurrent", 10, "How many objects one Application writes at once.")
	fs.BoolVar(&o.AllowCrossNamespace, "allow-cross-namespace-resource", true, "Let an Application write outside its own namespace.")
	fs.StringVar(&o.AllowResourceTypes, "allow-resource-types", "",
		"The kinds that Applications may write (whitelist:Deployment.v1.apps,Job.v1.batch) or may not (blacklist:...). Empty allows all.")
	fs.StringVar(&o.RefObjectsScope, "ref-objects-available-scope", "global",
		"How far a ref-objects component may reach: namespace, cluster or global.")
	fs.BoolVar(&o.RepairOnTimer, "repair-on-timer", false, "Repair drift at each resync, not as soon as a watch sees it.")
}

func (o *delivery) validate() []error {
	errs := []error{
		positive("max-dispatch-concurrent", o.MaxConcurrentApplies),
		oneOf("ref-objects-available-scope", o.RefObjectsScope, "namespace", "cluster", "global"),
	}
	if _, err := apply.ParseKindFilter(o.AllowResourceTypes); err != nil {
		errs = append(errs, fmt.Errorf("--allow-resource-types: %w", err))
	}
	return errs
}

type workflow config.Workflow

func (o *workflow) addFlags(fs *pflag.FlagSet) {
	fs.IntVar(&o.StepRetries, "max-workflow-step-error-retry-times", 10, "How many times a failing step is tried again before its run fails.")
	fs.IntVar(&o.MaxWaitBackoffSeconds, "max-workflow-wait-backoff-time", 60, "The longest pause, in seconds, between tries of a waiting step.")
	fs.IntVar(&o.MaxFailedBackoffSeconds, "max-workflow-failed-backoff-time", 300, "The longest pause, in seconds, between tries of a failing step.")
	fs.BoolVar(&o.InMemoryContext, "optimize-enable-in-memory-workflow-context", false,
		"Keep the outputs of steps in memory, where a restart loses them.")
}

func (o *workflow) validate() []error {
	return []error{
		notNegative("max-workflow-step-error-retry-times", o.StepRetries),
		positive("max-workflow-wait-backoff-time", o.MaxWaitBackoffSeconds),
		positive("max-workflow-failed-backoff-time", o.MaxFailedBackoffSeconds),
	}
}

type definitions config.Definitions

func (o *definitions) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.SystemNamespace, "system-definition-namespace", "vela-system", "The namespace whose definitions every Application may use.")
	fs.IntVar(&o.RevisionLimit, "definition-revision-limit", 20, "How many unused revisions of each definition are kept.")
	fs.BoolVar(&o.GenerateWorkloadDefinitions, "autogen-workload-definition", true,
		"Create the WorkloadDefinition that a ComponentDefinition implies.")
	fs.BoolVar(&o.RequireVersion, "ignore-definition-without-controller-version", false,
		"Make no revisions of definitions that lack the annotation definition.oam.dev/controller-version-require.")
	fs.BoolVar(&o.ExternalPackages, "enable-external-package-for-default-compiler", true, "Let templates import Package objects.")
	fs.BoolVar(&o.WatchExternalPackages, "enable-external-package-watch-for-default-compiler", false,
		"Pick up changes to Package objects without a restart.")
	fs.BoolVar(&o.CUECompatibility, "enable-cue-version-compatibility", true, "Rewrite templates that were written for older versions of CUE.")
	fs.BoolVar(&o.CUEListArithmetic, "cue-upgrade-list-concat-enabled", true, "Under --enable-cue-version-compatibility, let + join lists and * repeat them.")
	fs.StringVar(&o.AddonRegistry, "addon-registry", "",
		"The URL of a Helm repository of addons. If the ConfigMap vela-addon-registry of KubeVela's tools is missing at start-up, it is made with this registry.")
}

func (o *definitions) validate() []error {
	return []error{
		namespace("system-definition-namespace", o.SystemNamespace),
		notNegative("definition-revision-limit", o.RevisionLimit),
		require(o.AddonRegistry == "" || isServer(o.AddonRegistry), "addon-registry", o.AddonRegistry, "a URL"),
	}
}
