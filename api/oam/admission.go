package oam

// Annotations that configure admission.
const (
	// AnnotationForceParameterMutations set to "true" on an Application lets an update change immutable properties.
	AnnotationForceParameterMutations = "app.oam.dev/force-param-mutations"
	// AnnotationRenewCertificate on the Secret of Mizzen's own certificate starts a rotation.
	AnnotationRenewCertificate = "mizzen.dev/renew"
)
