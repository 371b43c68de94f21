package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
)

// GatewayAPIService names the APIService of KubeVela's cluster gateway. KubeVela keeps the cluster Secrets in the namespace of its Service.
const GatewayAPIService = "v1alpha1.cluster.core.oam.dev"

var apiRegistration = schema.GroupVersion{Group: "apiregistration.k8s.io", Version: "v1"}

// SecretNamespaces returns the namespaces that hold cluster Secrets: the system namespace, and then the gateway's if that is another.
// Whoever may not read the gateway's APIService gets only the first.
func SecretNamespaces(ctx context.Context, reader client.Reader, system string) ([]string, error) {
	service := &unstructured.Unstructured{}
	service.SetGroupVersionKind(apiRegistration.WithKind("APIService"))
	err := reader.Get(ctx, client.ObjectKey{Name: GatewayAPIService}, service)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return nil, findingGateway(err)
	}
	if gateway := otherNamespace(service, system); gateway != "" {
		return []string{system, gateway}, nil
	}
	return []string{system}, nil
}

func findingGateway(cause error) error {
	return fmt.Errorf("reading APIService %s, which says where the cluster Secrets are: %w", GatewayAPIService, cause)
}

func listingSecrets(namespace string, cause error) error {
	return fmt.Errorf("listing the cluster Secrets in namespace %s: %w", namespace, cause)
}

// otherNamespace returns the namespace of an APIService's Service, unless that is the system namespace.
func otherNamespace(apiService *unstructured.Unstructured, system string) string {
	namespace, _, _ := unstructured.NestedString(apiService.Object, "spec", "service", "namespace")
	if namespace == system {
		return ""
	}
	return namespace
}

// ListRegistrations returns the members by name. The gateway's namespace is left out for whoever may not list its Secrets.
func ListRegistrations(ctx context.Context, reader client.Reader, system string) ([]Registration, error) {
	namespaces, err := SecretNamespaces(ctx, reader, system)
	if err != nil {
		return nil, err
	}
	var all []Registration
	for _, namespace := range namespaces {
		var secrets corev1.SecretList
		err := reader.List(ctx, &secrets, client.InNamespace(namespace), client.HasLabels{LabelCredentialType})
		if err != nil && (namespace == system || !apierrors.IsForbidden(err)) {
			return nil, listingSecrets(namespace, err)
		}
		for i := range secrets.Items {
			all = append(all, RegistrationOf(&secrets.Items[i]))
		}
	}
	return firstOfEach(all), nil
}

// firstOfEach returns the members by name. Where both namespaces have a Secret of one name, the one that is given first counts.
func firstOfEach(all []Registration) (members []Registration) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b Registration) int { return strings.Compare(a.Name, b.Name) })
	for _, r := range all {
		switch last := len(members) - 1; {
		case r.Name == oam.LocalCluster:
		case last >= 0 && members[last].Name == r.Name:
			members[last].DuplicateIn = r.Namespace
		default:
			members = append(members, r)
		}
	}
	return members
}
