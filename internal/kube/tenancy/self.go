package tenancy

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// WhoAmI returns the controller's own identity. Before Kubernetes 1.28 the server cannot be asked, so it is read from the credentials.
func WhoAmI(ctx context.Context, server client.Writer, credentials *rest.Config) (authenticationv1.UserInfo, error) {
	review := &authenticationv1.SelfSubjectReview{}
	err := server.Create(cluster.AsController(ctx), review)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return identityIn(credentials)
	}
	if err != nil {
		err = fmt.Errorf("asking the API server who Mizzen is: %w", err)
	}
	return review.Status.UserInfo, err
}

// identityIn tries the credentials in the order in which an API server does. They are our own, so it verifies nothing.
func identityIn(credentials *rest.Config) (authenticationv1.UserInfo, error) {
	if as := credentials.Impersonate; as.UserName != "" {
		return authenticationv1.UserInfo{Username: as.UserName, Groups: as.Groups}, nil
	}
	credentials = rest.CopyConfig(credentials)
	if err := rest.LoadTLSFiles(credentials); err != nil {
		return authenticationv1.UserInfo{}, err
	}
	if chain, err := cert.ParseCertsPEM(credentials.CertData); err == nil {
		return authenticationv1.UserInfo{Username: chain[0].Subject.CommonName, Groups: chain[0].Subject.Organization}, nil
	}
	name := subjectOf(credentials.BearerToken)
	if namespace, _, err := serviceaccount.SplitUsername(name); err == nil {
		return authenticationv1.UserInfo{Username: name, Groups: serviceaccount.MakeGroupNames(namespace)}, nil
	}
	return authenticationv1.UserInfo{}, errors.New("before Kubernetes 1.28, Mizzen needs a service account's token or a client certificate to know who it is")
}

// subjectOf returns "" for anything but a JSON web token.
func subjectOf(token string) string {
	var claims struct {
		Subject string `json:"sub"`
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	return claims.Subject
}
