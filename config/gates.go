package config

import "k8s.io/component-base/featuregate"

// The feature gates that start-up acts on. Package options declares their defaults.
const (
	ApplyOnce                                     featuregate.Feature = "ApplyOnce"
	EnableApplicationStatusMetrics                featuregate.Feature = "EnableApplicationStatusMetrics"
	GzipApplicationRevision                       featuregate.Feature = "GzipApplicationRevision"
	GzipResourceTracker                           featuregate.Feature = "GzipResourceTracker"
	InformerCacheFilterUnnecessaryFields          featuregate.Feature = "InformerCacheFilterUnnecessaryFields"
	LegacyResourceOwnerValidation                 featuregate.Feature = "LegacyResourceOwnerValidation"
	MultiStageComponentApply                      featuregate.Feature = "MultiStageComponentApply"
	PreDispatchDryRun                             featuregate.Feature = "PreDispatchDryRun"
	SharedDefinitionStorageForApplicationRevision featuregate.Feature = "SharedDefinitionStorageForApplicationRevision"
	ZstdApplicationRevision                       featuregate.Feature = "ZstdApplicationRevision"
	ZstdResourceTracker                           featuregate.Feature = "ZstdResourceTracker"
)
