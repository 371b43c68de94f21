package preflight

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/options"
)

// Rules is what the controller's flags and gates say about delivery.
type Rules struct {
	SystemNamespace string
	Rendering       render.Options
	Applying        apply.Options
	Reach           revision.Reach
	Evaluating      steps.Options
	Limits          Limits
	Gates           diff.Gates
	Installation    support.Installation

	LeastPrivilege                    bool
	KeySecret, UnsealedServiceAccount string
	// Authenticates is the feature gate AuthenticateApplication. Account is the controller's service account, if its Deployment was found.
	Authenticates bool
	Account       types.NamespacedName

	// Denied is what the controller's pod may not call, apart from the deny lists in the cluster.
	Denied egress.DenyList

	Packages   bool
	Properties render.Strictness
	// Members and Gateway say whether member clusters are reached, and whether through a gateway.
	Members, Gateway                    bool
	CompressRevisions, CompressTrackers bool
	// GatewayLacksCA is set for an https gateway of which no flag says how it is to be verified.
	GatewayLacksCA bool
}

// Limits are those of the controller, which vela-core lacks.
type Limits struct {
	CPU                                       time.Duration
	Memory, DecompressedBytes, HTTPReplyBytes int64
	limits.Limits
}

func rulesOf(parsed *options.Options) Rules {
	s := parsed.Settings()
	on := s.Gates.Enabled
	kinds, _ := apply.ParseKindFilter(s.Delivery.AllowResourceTypes) // Parse has reported a fault
	allowed, _ := egress.Parse(s.Tenancy.AllowedHosts)
	denied := egress.LoopbackUnless(allowed)
	if on("BlockPrivateHTTPAddresses") {
		denied = egress.JoinDenyLists(denied, egress.Private)
	}
	return Rules{
		Denied:          denied,
		SystemNamespace: s.Definitions.SystemNamespace,
		LeastPrivilege:  s.Tenancy.LeastPrivilege, KeySecret: s.Tenancy.KeySecret, UnsealedServiceAccount: s.Tenancy.UnsealedServiceAccount,
		Authenticates: on("AuthenticateApplication"),
		Rendering: render.Options{
			OmitComponentRevisionLabel: s.Application.DisableComponentRevisions, SingleStage: !on("MultiStageComponentApply"),
			MaxTemplateBytes: s.Limits.TemplateBytes, MaxPropertyDepth: s.Limits.PropertyDepth,
		},
		Applying: apply.Options{
			AllowCrossNamespace: s.Delivery.AllowCrossNamespace, Kinds: kinds,
			AdoptUnowned: on("LegacyResourceOwnerValidation"), ReplaceByDefault: on("ApplyResourceByReplace"),
		},
		Reach: revision.Reach{
			Scope: s.Delivery.RefObjectsScope, DeprecatedLabelSelector: on("DeprecatedObjectLabelSelector"), LegacyTypeIdentifier: on("LegacyObjectTypeIdentifier"),
		},
		Evaluating: steps.Options{
			StrictSyntax: !s.Definitions.RewritesOldCUE(),
			Limits:       steps.Limits{Calls: s.Limits.EvaluationCalls, CPU: s.Limits.EvaluationCPU, MemoryBytes: s.Limits.EvaluationMemory},
		},
		Limits: Limits{
			CPU: s.Limits.EvaluationCPU, Memory: s.Limits.EvaluationMemory,
			DecompressedBytes: s.Limits.DecompressedBytes, HTTPReplyBytes: s.Limits.HTTPReplyBytes,
			Limits: limits.Limits{Components: s.Limits.Components, Steps: s.Limits.Steps, RenderedObjects: s.Limits.RenderedObjects, RenderedBytes: s.Limits.RenderedBytes},
		},
		Gates: diff.Gates{
			NoScopedPolicies: !on("EnableApplicationScopedPolicies"), GlobalPolicies: new(on("EnableGlobalPolicies")),
			NoDeprecatedSelector: !on("DeprecatedPolicySpec"), ApplyOnce: on("ApplyOnce"), SingleStage: !on("MultiStageComponentApply"),
			Policies: revision.PolicyRules{
				NoNamespaceGlobals: !s.Policies.AllowNamespaceGlobal, MandatoryGlobals: !s.Policies.AllowSkipGlobal,
				AutoRevision: s.Policies.AutoRevision, ApplyPolicyUpdates: s.Policies.ApplyPolicyUpdates, ApplyDataChanges: s.Policies.ApplyDataChanges,
			},
			Support:        &support.Gates{Expressions: on("EnableCelExpressions"), Everywhere: !on("RequireCelExpressionOptIn")},
			NoRestrictions: !on("RestrictDefinitionNamespaces"),
		},
		Installation: support.Installation{SystemNamespace: s.Definitions.SystemNamespace, DenyListType: s.HTTP.DenyListType},
		Packages:     s.Definitions.ExternalPackages,
		Properties:   render.Strictness{RefuseMissing: on("EnableCueValidation"), RefuseUnknown: on("EnableCueValidation") && on("ValidateUndeclaredParameters")},
		Members:      s.Clusters.Enabled, Gateway: s.Clusters.GatewayURL != "",
		GatewayLacksCA:    s.Clusters.GatewayURL != "" && !strings.HasPrefix(s.Clusters.GatewayURL, "http://") && s.Clusters.GatewayCAFile+s.Clusters.GatewayTLSSecret == "" && !s.Clusters.GatewayInsecure,
		CompressRevisions: on("GzipApplicationRevision") || on("ZstdApplicationRevision"),
		CompressTrackers:  on("GzipResourceTracker") || on("ZstdResourceTracker"),
	}
}
