package app

import (
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/webhook"
)

func admissionOptions(sealer *tenancy.Sealer, s config.Settings) webhook.Options {
	on := s.Gates.Enabled
	o := webhook.Options{
		Sealer:          sealer,
		RefObjects:      reach(s),
		SystemNamespace: s.Definitions.SystemNamespace,
		Render: render.Options{
			OmitComponentRevisionLabel: s.Application.DisableComponentRevisions,
			MaxTemplateBytes:           s.Limits.TemplateBytes,
			MaxPropertyDepth:           s.Limits.PropertyDepth,
			SingleStage:                !on(config.MultiStageComponentApply),
		},
		Limits:                      sizeLimits(s),
		SkipDryRun:                  s.Sharding.Enabled && !on(config.ValidateComponentWhenSharding),
		Sharded:                     s.Sharding.Enabled,
		Properties:                  propertyStrictness(s),
		DeprecatedPolicySpec:        on(config.DeprecatedPolicySpec),
		CheckPermissions:            on(config.ValidateDefinitionPermissions),
		Restrictions:                on(config.RestrictDefinitionNamespaces),
		Policies:                    policyRules(s),
		Support:                     supportGates(s),
		DenyListType:                s.HTTP.DenyListType,
		CheckOutputKinds:            on(config.ValidateResourcesExist),
		GenerateWorkloadDefinitions: s.Definitions.GenerateWorkloadDefinitions,
	}
	if on(config.AuthenticateApplication) {
		o.Identity = webhook.NewIdentity(s.Authentication.WithUser, s.Authentication.GroupPattern)
	}
	return o
}
