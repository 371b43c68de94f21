package application

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/lifecycle"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// Options are the settings of the Application controller.
type Options struct {
	Workers          int
	ReconcileTimeout time.Duration
	// GracePeriod is how long a reconcile in flight may go on after the manager is told to stop.
	GracePeriod  time.Duration
	ResyncPeriod time.Duration

	// Version is this controller's, as the controller-version-require annotation names it.
	Version string
	// RequireVersion skips Applications that lack that annotation.
	RequireVersion bool

	// Shard is the id of this process's shard, or empty without sharding.
	Shard string

	SystemDefinitionNamespace string

	// RevisionLimit is how many revisions are kept beside the latest.
	RevisionLimit int
	// DisableRevisions stores no ApplicationRevisions; definitions are then read live.
	DisableRevisions bool
	// OmitComponentRevisionLabel leaves the empty app.oam.dev/revision label off rendered objects.
	OmitComponentRevisionLabel  bool
	RevisionCodec, TrackerCodec v1beta1.Codec

	// SingleStage applies all of a component's objects together, whatever their traits' stages.
	SingleStage bool
	Properties  render.Strictness
	// DefaultUser, if set, is the identity of Applications that name none.
	DefaultUser string
	// IgnoreUsernames is set where admission records no user, so that one in an annotation can only have been written by hand.
	IgnoreUsernames bool
	// Authors is nil without least privilege. ReviewLifetime is how long a tenant's right to read from the watches is believed.
	Authors        *tenancy.Authors
	ReviewLifetime time.Duration
	// Key encrypts the copies of Secrets, and keys the hashes of their values.
	Key *encryption.Key
	// Resumes tells when the watches of the hub cluster have been interrupted.
	Resumes *cluster.ResumeGuard
	// AllowedHosts is nil if all are.
	AllowedHosts *egress.Hosts
	DenyLists    egress.DenyLists
	// DryRun tries every write on the server before any is made.
	DryRun bool
	// MaxConcurrentApplies is how many objects one Application writes at once.
	MaxConcurrentApplies int
	// AdoptUnowned takes over existing objects that no Application owns.
	AdoptUnowned bool
	// AllowCrossNamespace lets an Application write outside its own namespace.
	AllowCrossNamespace bool
	// AllowResourceTypes is the text of --allow-resource-types; see apply.ParseKindFilter.
	AllowResourceTypes string

	// ApplyOnce turns drift repair off.
	ApplyOnce bool
	// RepairOnTimer repairs drift at each resync, not as soon as a watch sees it.
	RepairOnTimer bool

	// StepRetries is how often a step that keeps failing is tried again.
	StepRetries int
	// MaxWaitBackoff and MaxFailedBackoff cap the delay between tries of a waiting and a failing step.
	MaxWaitBackoff, MaxFailedBackoff time.Duration

	// SuspendOnFailure makes a step that has failed for good suspend the run.
	SuspendOnFailure bool

	// ReplaceByDefault replaces objects where no resource-update policy says otherwise.
	ReplaceByDefault bool
	// DeprecatedPolicySpec accepts clusterSelector in a topology policy.
	DeprecatedPolicySpec bool
	Policies             revision.PolicyRules
	// Restrictions enforces the namespaces to which definitions are restricted.
	Restrictions bool
	Support      support.Gates
	RefObjects   revision.Reach

	Extensions *lifecycle.Registry
	Operators  *operator.Index
	Windows    *Windows

	// StatusMetrics adds gauges for each single Application.
	StatusMetrics bool

	Limits Limits
}

// Ignores reports whether an Application is paused or meant for another controller.
func (o Options) Ignores(app metav1.Object) bool {
	if app.GetLabels()[oam.LabelPause] == "true" {
		return true
	}
	if required, set := app.GetAnnotations()[oam.AnnotationControllerVersion]; set {
		return required != o.Version
	}
	return o.RequireVersion
}

// Limits bound what one Application may ask for. The comments name the flags, which errors quote.
type Limits struct {
	limits.Limits
	PropertyDepth     int   // --max-property-depth
	TemplateBytes     int64 // --max-template-bytes
	HTTPReplyBytes    int64 // --max-http-reply-bytes
	DecompressedBytes int64 // --max-decompressed-bytes
}
