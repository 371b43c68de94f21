// Command capiserver serves Mizzen's hooks with Cluster API's own server, for the tests in test/extensions.
// It is a module of its own, so that Mizzen does not depend on Cluster API.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cluster-api/api/runtime/catalog"
	capi "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/exp/runtime/server"

	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
)

// The catalog tells hooks apart by their signatures, so each has a request type of its own.
// The server copies only the empty value of each type, so no copy has to be deep.
type (
	applyRequest struct {
		hooks.BeforeApplicationApplyRequest
	}
	mutateRequest   struct{ hooks.MutateResourcesRequest }
	validateRequest struct{ hooks.ValidateResourcesRequest }

	response struct {
		metav1.TypeMeta
		capi.CommonRetryResponse
		Items []hooks.Patch `json:"items,omitempty"`
	}
)

func (r *applyRequest) DeepCopyObject() runtime.Object    { return new(*r) }
func (r *mutateRequest) DeepCopyObject() runtime.Object   { return new(*r) }
func (r *validateRequest) DeepCopyObject() runtime.Object { return new(*r) }
func (r *response) DeepCopyObject() runtime.Object        { return new(*r) }

// BeforeApplicationApply gives its name to a hook.
func BeforeApplicationApply(*applyRequest, *response) {}

// MutateResources gives its name to a hook.
func MutateResources(*mutateRequest, *response) {}

// ValidateResources gives its name to a hook.
func ValidateResources(*validateRequest, *response) {}

func main() {
	options := server.Options{Catalog: catalog.New(), Host: "127.0.0.1"}
	flag.IntVar(&options.Port, "port", 0, "The port.")
	flag.StringVar(&options.CertDir, "certs", "", "The folder with tls.crt and tls.key.")
	flag.Parse()
	version, err := schema.ParseGroupVersion(hooks.APIVersion)
	err = errors.Join(err, capi.AddToCatalog(options.Catalog))
	if err != nil {
		log.Fatal(err)
	}
	for _, hook := range []catalog.Hook{BeforeApplicationApply, MutateResources, ValidateResources} {
		options.Catalog.AddHook(version, hook, &catalog.HookMeta{})
	}
	s, err := server.New(options)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(
		s.AddExtensionHandler(server.ExtensionHandler{Hook: BeforeApplicationApply, Name: "freeze", HandlerFunc: freeze}),
		s.AddExtensionHandler(server.ExtensionHandler{Hook: MutateResources, Name: "stamp", HandlerFunc: stamp}),
		s.AddExtensionHandler(server.ExtensionHandler{Hook: ValidateResources, Name: "police", HandlerFunc: police}),
		s.AddExtensionHandler(server.ExtensionHandler{
			Hook: capi.BeforeClusterCreate, Name: "theirs", HandlerFunc: func(context.Context, *capi.BeforeClusterCreateRequest, *capi.BeforeClusterCreateResponse) {},
		}),
	); err != nil {
		log.Fatal(err)
	}
	log.Fatal(s.Start(context.Background()))
}

// freeze blocks while the file of the setting "freeze" exists.
func freeze(_ context.Context, request *applyRequest, answer *response) {
	answer.Status = capi.ResponseStatusSuccess
	if _, err := os.Stat(request.Settings["freeze"]); err == nil {
		answer.RetryAfterSeconds, answer.Message = 1, "frozen"
	}
}

func stamp(_ context.Context, request *mutateRequest, answer *response) {
	answer.Status = capi.ResponseStatusSuccess
	for _, item := range request.Items {
		answer.Items = append(answer.Items, hooks.Patch{UID: item.UID, PatchType: hooks.JSONMergePatch, Patch: []byte(`{"data": {"stamp": "seen"}}`)})
	}
}

func police(_ context.Context, request *validateRequest, answer *response) {
	answer.Status = capi.ResponseStatusSuccess
	for _, item := range request.Items {
		if strings.Contains(string(item.Object.Raw), "contraband") {
			answer.Status, answer.Message = capi.ResponseStatusFailure, "no contraband"
		}
	}
}
