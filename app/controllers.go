package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/component-base/featuregate"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/hooks"
	"mizzen.dev/mizzen/internal/controller/application"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/process/version"
)

func addControllers(mgr ctrl.Manager, resumes *cluster.ResumeGuard, fleet *cluster.Fleet, t templates, sealer *tenancy.Sealer, s config.Settings) error {
	o := applicationOptions(s)
	klog.V(1).InfoS("Adding the Application controller", "options", o)
	o.Key, o.Resumes = newKey(mgr, s), resumes
	if err := limitEgress(mgr, s, &o); err != nil {
		return err
	}
	records, err := confineApplications(mgr, sealer, s, &o)
	if err != nil {
		return err
	}
	o.Extensions, err = addRuntimeExtensions(mgr, s)
	if err != nil {
		return err
	}
	o.Operators, err = addOperators(mgr, fleet, o.Key, o.Authors, s)
	if err != nil {
		return err
	}
	o.Windows, err = addWindows(mgr)
	if err != nil {
		return err
	}
	if err := application.Add(records, fleet, t.calling, t.dryRun, newStepRunner(records, t, s), o); err != nil {
		return fmt.Errorf("setting up the Application controller: %w", err)
	}
	if err := addMembersController(mgr, fleet, s); err != nil {
		return err
	}
	if err := addExternalControllers(mgr, fleet, s); err != nil {
		return err
	}
	return errors.Join(addDefinitionControllers(mgr, t.dryRun, s), addAddonRegistry(mgr, s))
}

func applicationOptions(s config.Settings) application.Options {
	return application.Options{
		Workers:          s.Application.Workers,
		ReconcileTimeout: s.Application.ReconcileTimeout,
		GracePeriod:      s.Application.GracePeriod,
		ResyncPeriod:     s.Application.ResyncPeriod,

		Version:                   version.Version,
		RequireVersion:            s.Application.RequireVersion,
		Shard:                     shardID(s),
		SystemDefinitionNamespace: s.Definitions.SystemNamespace,

		RevisionLimit:              s.Application.RevisionLimit,
		DisableRevisions:           s.Application.DisableRevisions,
		OmitComponentRevisionLabel: s.Application.DisableComponentRevisions,
		RevisionCodec:              codecOf(s.Gates, config.ZstdApplicationRevision, config.GzipApplicationRevision),
		TrackerCodec:               codecOf(s.Gates, config.ZstdResourceTracker, config.GzipResourceTracker),

		SingleStage: !s.Gates.Enabled(config.MultiStageComponentApply),
		Properties:  propertyStrictness(s),

		DefaultUser:          defaultUser(s),
		IgnoreUsernames:      s.Gates.Enabled(config.AuthenticateApplication) && !s.Authentication.WithUser,
		DryRun:               s.Gates.Enabled(config.PreDispatchDryRun),
		MaxConcurrentApplies: s.Delivery.MaxConcurrentApplies,
		AdoptUnowned:         s.Gates.Enabled(config.LegacyResourceOwnerValidation),
		AllowCrossNamespace:  s.Delivery.AllowCrossNamespace,
		AllowResourceTypes:   s.Delivery.AllowResourceTypes,
		ApplyOnce:            s.Gates.Enabled(config.ApplyOnce),
		RepairOnTimer:        s.Delivery.RepairOnTimer,

		StepRetries:      s.Workflow.StepRetries,
		SuspendOnFailure: s.Gates.Enabled(config.EnableSuspendOnFailure),
		MaxWaitBackoff:   time.Duration(s.Workflow.MaxWaitBackoffSeconds) * time.Second,
		MaxFailedBackoff: time.Duration(s.Workflow.MaxFailedBackoffSeconds) * time.Second,

		ReplaceByDefault:     s.Gates.Enabled(config.ApplyResourceByReplace),
		DeprecatedPolicySpec: s.Gates.Enabled(config.DeprecatedPolicySpec),
		Policies:             policyRules(s),
		Restrictions:         s.Gates.Enabled(config.RestrictDefinitionNamespaces),
		Support:              supportGates(s),
		RefObjects:           reach(s),

		StatusMetrics: s.Gates.Enabled(config.EnableApplicationStatusMetrics),

		Limits: application.Limits{
			Limits:            sizeLimits(s),
			PropertyDepth:     s.Limits.PropertyDepth,
			TemplateBytes:     s.Limits.TemplateBytes,
			HTTPReplyBytes:    s.Limits.HTTPReplyBytes,
			DecompressedBytes: s.Limits.DecompressedBytes,
		},
	}
}

func policyRules(s config.Settings) revision.PolicyRules {
	return revision.PolicyRules{
		Scoped: s.Gates.Enabled(config.EnableApplicationScopedPolicies), Global: s.Gates.Enabled(config.EnableGlobalPolicies),
		NoNamespaceGlobals: !s.Policies.AllowNamespaceGlobal, MandatoryGlobals: !s.Policies.AllowSkipGlobal,
		AutoRevision: s.Policies.AutoRevision, ApplyPolicyUpdates: s.Policies.ApplyPolicyUpdates, ApplyDataChanges: s.Policies.ApplyDataChanges,
	}
}

func supportGates(s config.Settings) support.Gates {
	return support.Gates{Expressions: s.Gates.Enabled(config.EnableCelExpressions), Everywhere: !s.Gates.Enabled(config.RequireCelExpressionOptIn)}
}

func reach(s config.Settings) revision.Reach {
	return revision.Reach{
		Scope:                   s.Delivery.RefObjectsScope,
		NoURLs:                  s.Gates.Enabled(config.DisableReferObjectsFromURL),
		DeprecatedLabelSelector: s.Gates.Enabled(config.DeprecatedObjectLabelSelector),
		LegacyTypeIdentifier:    s.Gates.Enabled(config.LegacyObjectTypeIdentifier),
	}
}

func defaultUser(s config.Settings) string {
	if !s.Gates.Enabled(config.AuthenticateApplication) {
		return ""
	}
	return s.Authentication.DefaultUser
}

func codecOf(gates featuregate.FeatureGate, zstd, gzip featuregate.Feature) v1beta1.Codec {
	switch {
	case gates.Enabled(zstd):
		return v1beta1.CodecZstd
	case gates.Enabled(gzip):
		return v1beta1.CodecGzip
	default:
		return v1beta1.CodecNone
	}
}

func runPreStartHooks(ctx context.Context, mgr ctrl.Manager, s config.Settings) error {
	api, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	o := applicationOptions(s)
	return hooks.Run(ctx, hooks.FieldsKept{
		API:               api.RESTClient(),
		CompressRevisions: o.RevisionCodec != v1beta1.CodecNone && !o.DisableRevisions,
		CompressTrackers:  o.TrackerCodec != v1beta1.CodecNone,
	})
}

func sizeLimits(s config.Settings) limits.Limits {
	return limits.Limits{Components: s.Limits.Components, Steps: s.Limits.Steps, RenderedObjects: s.Limits.RenderedObjects, RenderedBytes: s.Limits.RenderedBytes}
}

func propertyStrictness(s config.Settings) render.Strictness {
	validates := s.Gates.Enabled(config.EnableCueValidation)
	return render.Strictness{RefuseMissing: validates, RefuseUnknown: validates && s.Gates.Enabled(config.ValidateUndeclaredParameters)}
}
