package steps

import (
	"crypto/tls"
	"crypto/x509"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
)

// The annotations of a Package that say how its provider is called. KubeVela's CRD has no fields for them.
const (
	// AnnotationCABundle has, in PEM, the authorities that are trusted in place of the system's.
	AnnotationCABundle = oam.MizzenDomain + "/ca-bundle"
	// AnnotationVerifyTLS set to "false" accepts any certificate.
	AnnotationVerifyTLS = oam.MizzenDomain + "/verify-tls"
	// AnnotationIgnoreErrors set to "true" hands a reply to the template whatever its status.
	AnnotationIgnoreErrors = oam.MizzenDomain + "/ignore-errors"
)

// ProviderTLS returns how the certificate of a Package's provider is verified. Nil means by the system's authorities.
func ProviderTLS(p *cuev1alpha1.Package) (*tls.Config, error) {
	switch bundle := p.Annotations[AnnotationCABundle]; {
	case bundle != "":
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(bundle)) {
			return nil, plainError("the Package's annotation " + AnnotationCABundle + " holds no PEM certificate")
		}
		return &tls.Config{RootCAs: roots}, nil
	case p.Annotations[AnnotationVerifyTLS] == "false":
		return &tls.Config{InsecureSkipVerify: true}, nil
	default:
		return nil, nil
	}
}
