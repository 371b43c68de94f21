package v1alpha1

// The keys on an ExternalResource or a VSphereAntiAffinity.
const (
	// AnnotationOperatorNamespace names the installation of Mizzen that looks after the object.
	AnnotationOperatorNamespace = "extensions.mizzen.dev/operator-namespace"
	// AnnotationReconcilePolicy holds a ReconcilePolicy.
	AnnotationReconcilePolicy = "extensions.mizzen.dev/reconcile-policy"
	// AnnotationPaused, with any value, stops all work on the object, deletion included.
	AnnotationPaused = "extensions.mizzen.dev/paused"
	// AnnotationDetachedChildren lists, one on a line, the IDs of resources that were left in an ExternalResource's own
	// when their objects were deleted. While it lists any, deleting the object leaves its resource in place.
	AnnotationDetachedChildren = "extensions.mizzen.dev/detached-children"
	// AnnotationDeleteContents, if "true", lets a resource group be deleted with resources that no object stands for.
	AnnotationDeleteContents = "extensions.mizzen.dev/delete-contents"
	// Finalizer keeps the object until its external resource is deleted or detached.
	Finalizer = "extensions.mizzen.dev/finalizer"
)

// ReconcilePolicy says what may be done to the outside resource.
type ReconcilePolicy string

// The reconcile policies.
const (
	PolicyManage         ReconcilePolicy = "manage"
	PolicySkip           ReconcilePolicy = "skip"
	PolicyDetachOnDelete ReconcilePolicy = "detach-on-delete"
)
