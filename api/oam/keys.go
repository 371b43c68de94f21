// Package oam names the labels, annotations and finalizers of the core.oam.dev API, and Mizzen's own.
package oam

// Labels on delivered objects, trackers and revisions.
const (
	// LabelAppName and LabelAppNamespace together say which Application owns an object.
	LabelAppName      = "app.oam.dev/name"
	LabelAppNamespace = "app.oam.dev/namespace"

	LabelAppUID            = "app.oam.dev/uid"
	LabelAppRevision       = "app.oam.dev/appRevision"
	LabelAppRevisionHash   = "app.oam.dev/app-revision-hash"
	LabelComponent         = "app.oam.dev/component"
	LabelComponentRevision = "app.oam.dev/revision"
	LabelCluster           = "app.oam.dev/cluster"
	LabelResourceType      = "app.oam.dev/resourceType"
	LabelWorkloadType      = "workload.oam.dev/type"
	LabelTraitType         = "trait.oam.dev/type"
	LabelTraitResource     = "trait.oam.dev/resource"
	LabelManageWorkload    = "trait.oam.dev/manage-workload"
	LabelRenderHash        = "oam.dev/render-hash"
)

// Values of those labels.
const (
	ResourceTypeWorkload = "WORKLOAD"
	ResourceTypeTrait    = "TRAIT"
	// AuxiliaryWorkload takes the place of the trait type on the objects in a component's own outputs.
	AuxiliaryWorkload = "AuxiliaryWorkload"
	// LocalCluster is the hub cluster.
	LocalCluster = "local"
)

// Labels that configure an Application.
const (
	LabelPause = "controller.core.oam.dev/pause"
	LabelShard = "controller.core.oam.dev/scheduled-shard-id"
	LabelAddon = "addons.oam.dev/name"
)

// Annotations that configure an Application.
const (
	AnnotationPublishVersion     = "app.oam.dev/publishVersion"
	AnnotationAutoUpdate         = "app.oam.dev/autoUpdate"
	AnnotationAutoRevision       = "policy.oam.dev/auto-revision"
	AnnotationApplyPolicyUpdates = "policy.oam.dev/apply-policy-updates"
	AnnotationApplyDataChanges   = "policy.oam.dev/apply-data-changes"
	AnnotationExpressions        = "app.oam.dev/cel-expressions"
	AnnotationSkipGlobalPolicies = "policy.oam.dev/skip-global"
	AnnotationRestartWorkflow    = "app.oam.dev/restart-workflow"
	AnnotationWorkflowName       = "app.oam.dev/workflowName"
	AnnotationReconcileInterval  = "app.oam.dev/reconcile-interval"
	AnnotationControllerVersion  = "app.oam.dev/controller-version-require"
	AnnotationKubeVelaVersion    = "oam.dev/kubevela-version"
	AnnotationInplaceUpgrade     = "app.oam.dev/inplace-upgrade"
	AnnotationFilterLabels       = "filter.oam.dev/label-keys"
	AnnotationFilterAnnotations  = "filter.oam.dev/annotation-keys"
	AnnotationUsername           = "app.oam.dev/username"
	AnnotationGroup              = "app.oam.dev/group"
	AnnotationServiceAccount     = "app.oam.dev/service-account-name"
)

// Annotations on delivered objects and definitions.
const (
	AnnotationSharedBy        = "app.oam.dev/shared-by"
	AnnotationLastApplied     = "app.oam.dev/last-applied-configuration"
	AnnotationLastAppliedTime = "app.oam.dev/last-applied-time"
	AnnotationDescription     = "definition.oam.dev/description"
)

// Finalizers.
const (
	FinalizerApplication = "app.oam.dev/resource-tracker-finalizer"
	// FinalizerOrphan on an Application makes its deletion orphan its objects instead of deleting them.
	FinalizerOrphan  = "app.oam.dev/orphan-resource"
	FinalizerTracker = "resourcetracker.core.oam.dev/finalizer"
)

// Mizzen's own names. Keys in this domain are never copied from an Application onto its objects.
const (
	MizzenDomain = "mizzen.dev"
	FieldManager = "mizzen"
	// AnnotationFollowClusters, if "true", delivers an Application to clusters that come to match its topology after its run.
	AnnotationFollowClusters = MizzenDomain + "/follow-clusters"
	// AnnotationAudit is admission's. It has the signed acts that the controller may not have put into status yet.
	AnnotationAudit = MizzenDomain + "/audit"
	// AnnotationOverride asks for a release in spite of DeliveryWindows. Admission checks it, and replaces it by a signed act.
	AnnotationOverride = MizzenDomain + "/override"
	// AnnotationTraitIndex tells apart the objects of traits that have the same type on one component.
	AnnotationTraitIndex = "mizzen.dev/trait-index"
	// AnnotationDefinitionDeleted on a DefinitionRevision says that its definition was deleted, so the revision is pruned once
	// no Application pins it. The value is the revision's own UID, so that a copy restored from a backup, which gets another
	// UID, is not pruned before its Applications are restored too.
	AnnotationDefinitionDeleted = "mizzen.dev/definition-deleted"
	// AnnotationConfirmDeletion on a protected object, with the object's UID as its value, lets it be deleted.
	AnnotationConfirmDeletion = "mizzen.dev/confirm-deletion"
)
