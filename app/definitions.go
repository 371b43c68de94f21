package app

import (
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/definition"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/process/version"
)

// addDefinitionControllers does nothing on shards other than the master, since definitions belong to no shard.
func addDefinitionControllers(mgr ctrl.Manager, evaluator cueeval.Evaluator, s config.Settings) error {
	if !s.Sharding.IsMaster() {
		return nil
	}
	err := definition.Add(mgr, evaluator, definition.Options{
		NoNamespaceGlobals:          !s.Policies.AllowNamespaceGlobal,
		SystemNamespace:             s.Definitions.SystemNamespace,
		RevisionLimit:               s.Definitions.RevisionLimit,
		GenerateWorkloadDefinitions: s.Definitions.GenerateWorkloadDefinitions,
		Version:                     version.Version,
		RequireVersion:              s.Definitions.RequireVersion,
		RecheckPeriod:               s.Application.ResyncPeriod,
		ReconcileTimeout:            s.Application.ReconcileTimeout,
		Sharded:                     s.Sharding.Enabled,
		MaxTemplateBytes:            s.Limits.TemplateBytes,
		MaxDecompressedBytes:        s.Limits.DecompressedBytes,
	})
	if err != nil {
		return fmt.Errorf("setting up the definition controller: %w", err)
	}
	return nil
}
