package certs

import (
	"context"
	"encoding/base64"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/api/oam"
)

var apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

// APIService registers an aggregated API server, which mounts its certificate from the Rotator's Secret.
type APIService struct {
	Name   string
	Client dynamic.Interface
	// Service is that server's. If it is zero, it is taken to be whichever the APIService names.
	Service types.NamespacedName
	// Hosts are further names under which the server is reached.
	Hosts []string
}

func (a APIService) watches(kubernetes.Interface) []watched {
	api := a.Client.Resource(apiServices)
	return []watched{{kind: &unstructured.Unstructured{}, source: &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.FieldSelector = byName(a.Name).String()
			return api.List(ctx, o)
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			o.FieldSelector = byName(a.Name).String()
			return api.Watch(ctx, o)
		},
	}}}
}

// foundAPIService has no object if the APIService is missing, or leads to another server.
type foundAPIService struct {
	APIService
	// object is unstructured because it is written back whole, with any field that we do not know.
	object *unstructured.Unstructured
}

func (a APIService) read(ctx context.Context, _ kubernetes.Interface) (registration, error) {
	object, err := a.Client.Resource(apiServices).Get(ctx, a.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading APIService %s: %w", a.Name, err)
	}
	var leadsTo types.NamespacedName
	if err == nil {
		leadsTo.Namespace, _, _ = unstructured.NestedString(object.Object, "spec", "service", "namespace")
		leadsTo.Name, _, _ = unstructured.NestedString(object.Object, "spec", "service", "name")
	}
	if a.Service.Name == "" {
		a.Service = leadsTo
	}
	switch {
	case a.Service.Name == "":
		return nil, fmt.Errorf("no APIService %s names the Service that the certificate is for; set --cluster-gateway-service", a.Name)
	case a.Service != leadsTo:
		return foundAPIService{APIService: a}, nil
	default:
		return foundAPIService{a, object}, nil
	}
}

func (f foundAPIService) servers() (services []types.NamespacedName, hosts []string) {
	return []types.NamespacedName{f.Service}, f.Hosts
}

func (f foundAPIService) bundles() [][]byte {
	if f.object == nil {
		return nil
	}
	encoded, _, _ := unstructured.NestedString(f.object.Object, "spec", "caBundle")
	bundle, _ := base64.StdEncoding.DecodeString(encoded) // the server has checked it
	return [][]byte{bundle}
}

// publish updates the whole object, since KubeVela's narrow role may not patch it.
func (f foundAPIService) publish(ctx context.Context, bundle []byte) error {
	if carries(f, bundle) {
		return nil
	}
	unstructured.RemoveNestedField(f.object.Object, "spec", "insecureSkipTLSVerify") // the server refuses it beside a bundle
	err := unstructured.SetNestedField(f.object.Object, base64.StdEncoding.EncodeToString(bundle), "spec", "caBundle")
	if err == nil {
		_, err = f.Client.Resource(apiServices).Update(ctx, f.object, metav1.UpdateOptions{FieldManager: oam.FieldManager})
	}
	if err != nil {
		return fmt.Errorf("writing the CA bundle of APIService %s: %w", f.Name, err)
	}
	klog.InfoS("Wrote the CA bundle", "resource", apiServices.Resource, "name", f.Name)
	return nil
}
