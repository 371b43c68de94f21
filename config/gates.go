package config

import "k8s.io/component-base/featuregate"

// The feature gates that start-up acts on. Package options declares their defaults.
const (
	ApplyOnce                                     featuregate.Feature = "ApplyOnce"
	ApplyResourceByReplace                        featuregate.Feature = "ApplyResourceByReplace"
	BlockPrivateHTTPAddresses                     featuregate.Feature = "BlockPrivateHTTPAddresses"
	DeprecatedObjectLabelSelector                 featuregate.Feature = "DeprecatedObjectLabelSelector"
	DeprecatedPolicySpec                          featuregate.Feature = "DeprecatedPolicySpec"
	DisableBootstrapClusterInfo                   featuregate.Feature = "DisableBootstrapClusterInfo"
	DisableReferObjectsFromURL                    featuregate.Feature = "DisableReferObjectsFromURL"
	DisableWorkflowHTTP                           featuregate.Feature = "DisableWorkflowHTTP"
	EnableApplicationScopedPolicies               featuregate.Feature = "EnableApplicationScopedPolicies"
	EnableApplicationStatusMetrics                featuregate.Feature = "EnableApplicationStatusMetrics"
	EnableCelExpressions                          featuregate.Feature = "EnableCelExpressions"
	EnableGlobalPolicies                          featuregate.Feature = "EnableGlobalPolicies"
	EnableSuspendOnFailure                        featuregate.Feature = "EnableSuspendOnFailure"
	GzipApplicationRevision                       featuregate.Feature = "GzipApplicationRevision"
	GzipResourceTracker                           featuregate.Feature = "GzipResourceTracker"
	InformerCacheFilterUnnecessaryFields          featuregate.Feature = "InformerCacheFilterUnnecessaryFields"
	LegacyObjectTypeIdentifier                    featuregate.Feature = "LegacyObjectTypeIdentifier"
	LegacyResourceOwnerValidation                 featuregate.Feature = "LegacyResourceOwnerValidation"
	MultiStageComponentApply                      featuregate.Feature = "MultiStageComponentApply"
	PreDispatchDryRun                             featuregate.Feature = "PreDispatchDryRun"
	RequireCelExpressionOptIn                     featuregate.Feature = "RequireCelExpressionOptIn"
	SharedDefinitionStorageForApplicationRevision featuregate.Feature = "SharedDefinitionStorageForApplicationRevision"
	ZstdApplicationRevision                       featuregate.Feature = "ZstdApplicationRevision"
	ZstdResourceTracker                           featuregate.Feature = "ZstdResourceTracker"
)
