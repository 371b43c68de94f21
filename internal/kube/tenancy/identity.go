// Package tenancy says whom an Application acts as under least privilege.
//
// Admission records the author in KubeVela's annotations, and seals them together with what was written. The controller trusts
// only the seal, so an object that bypassed admission has no author.
package tenancy

import (
	"context"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
)

// IdentityKeys are the annotations that name an identity.
func IdentityKeys() []string {
	return []string{oam.AnnotationUsername, oam.AnnotationGroup, oam.AnnotationServiceAccount}
}

// Named returns the identity that an object's annotations name, whether or not they are sealed. Its name is empty if they name
// no user.
func Named(object *metav1.ObjectMeta) *user.DefaultInfo {
	identity := &user.DefaultInfo{Name: object.Annotations[oam.AnnotationUsername]}
	if account := object.Annotations[oam.AnnotationServiceAccount]; identity.Name == "" && account != "" {
		identity.Name = serviceaccount.MakeUsername(object.Namespace, account)
	}
	for group := range strings.SplitSeq(object.Annotations[oam.AnnotationGroup], ",") {
		group = strings.TrimSpace(group)
		if group != "" {
			identity.Groups = append(identity.Groups, group)
		}
	}
	return identity
}

// MissingPermission describes the first permission that requester needs to act as identity and does not have, or returns "".
// These are the checks of kubectl --as, except that acting as oneself needs no permission.
func MissingPermission(ctx context.Context, server client.Writer, requester authenticationv1.UserInfo, identity *user.DefaultInfo) (string, error) {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range requester.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	for _, wanted := range impersonations(requester, identity) {
		wanted.Verb = "impersonate"
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: &wanted, User: requester.Username, UID: requester.UID, Groups: requester.Groups, Extra: extra,
		}}
		permission := fmt.Sprintf("impersonate %s %q", wanted.Resource, wanted.Name)
		if wanted.Namespace != "" {
			permission += " in namespace " + wanted.Namespace
		}
		if err := server.Create(ctx, review); err != nil {
			return "", fmt.Errorf("asking whether %q may %s: %w", requester.Username, permission, err)
		}
		if !review.Status.Allowed {
			return permission, nil
		}
	}
	return "", nil
}

func impersonations(requester authenticationv1.UserInfo, identity *user.DefaultInfo) (wanted []authorizationv1.ResourceAttributes) {
	held := map[string]bool{}
	if identity.Name == requester.Username {
		for _, group := range requester.Groups {
			held[group] = true
		}
	} else if namespace, name, err := serviceaccount.SplitUsername(identity.Name); err == nil {
		wanted = append(wanted, authorizationv1.ResourceAttributes{Resource: "serviceaccounts", Namespace: namespace, Name: name})
		for _, group := range serviceaccount.MakeGroupNames(namespace) {
			held[group] = true // they come with the account
		}
	} else {
		wanted = append(wanted, authorizationv1.ResourceAttributes{Resource: "users", Name: identity.Name})
	}
	for _, group := range identity.Groups {
		if !held[group] {
			held[group], wanted = true, append(wanted, authorizationv1.ResourceAttributes{Resource: "groups", Name: group})
		}
	}
	return wanted
}
