package fakemember

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

const statusSubresource = "status"

var (
	namespacesResource  = corev1.SchemeGroupVersion.WithResource("namespaces")
	deploymentsResource = appsv1.SchemeGroupVersion.WithResource("deployments")

	typeConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })
)

// API is what members serve. Any number of them can share one.
type API struct {
	// documents holds the version and discovery, by path.
	documents map[string]document
	resources map[schema.GroupVersionResource]*resource
}

type document struct {
	contentType string
	body        []byte
}

// resource is a kind that members store.
type resource struct {
	schema.GroupVersionResource
	kind                  schema.GroupVersionKind
	namespaced, hasStatus bool
	// managers has the field managers by subresource.
	managers map[string]*managedfields.FieldManager
}

// CopyAPI takes the version and discovery of a real API server, so that a client pays for them what it would pay there.
// Members store those of its kinds that client-go has types for, and refuse requests for the others.
func CopyAPI(ctx context.Context, config *rest.Config) (*API, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	api := &API{documents: map[string]document{}, resources: map[schema.GroupVersionResource]*resource{}}
	for address, contentType := range map[string]string{"/version": runtime.ContentTypeJSON, "/api": discovery.AcceptV2, "/apis": discovery.AcceptV2} {
		body, err := server.RESTClient().Get().AbsPath(address).SetHeader("Accept", contentType).DoRaw(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", address, err)
		}
		api.documents[address] = document{contentType, body}
	}
	groups, lists, _, err := server.GroupsAndMaybeResources()
	if err != nil {
		return nil, fmt.Errorf("reading discovery: %w", err)
	}
	for _, group := range groups.Groups {
		if group.Name != "" {
			group.APIVersion, group.Kind = "v1", "APIGroup"
			err = errors.Join(err, api.addDocument(path.Join("/apis", group.Name), &group))
		}
	}
	for version, list := range lists {
		err = errors.Join(err, api.addVersion(version, list))
	}
	return api, err
}

func (a *API) addDocument(address string, content runtime.Object) error {
	body, err := json.Marshal(content)
	a.documents[address] = document{runtime.ContentTypeJSON, body}
	return err
}

func (a *API) addVersion(version schema.GroupVersion, list *metav1.APIResourceList) error {
	for _, served := range list.APIResources {
		kind, isSubresource := version.WithKind(served.Kind), path.Base(served.Name) != served.Name
		if isSubresource || !scheme.Scheme.Recognizes(kind) || !slices.Contains(served.Verbs, "watch") {
			continue
		}
		hasStatus := slices.ContainsFunc(list.APIResources, func(other metav1.APIResource) bool { return other.Name == path.Join(served.Name, statusSubresource) })
		r := &resource{GroupVersionResource: version.WithResource(served.Name), kind: kind, namespaced: served.Namespaced, hasStatus: hasStatus}
		if err := r.addManagers(); err != nil {
			return err
		}
		a.resources[r.GroupVersionResource] = r
	}
	root := "/apis"
	if version.Group == "" {
		root = "/api"
	}
	list.APIVersion, list.Kind = "v1", "APIResourceList"
	return a.addDocument(path.Join(root, version.String()), list)
}

func (r *resource) addManagers() (err error) {
	// A write owns nothing of the part that it cannot change.
	ignored := map[string]*fieldpath.Set{"": fieldpath.NewSet()}
	if r.hasStatus {
		ignored[""], ignored[statusSubresource] = fieldpath.NewSet(fieldpath.MakePathOrDie("status")), fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	}
	version := r.kind.GroupVersion()
	r.managers = map[string]*managedfields.FieldManager{}
	for subresource, fields := range ignored {
		filter := fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{fieldpath.APIVersion(version.String()): fields})
		r.managers[subresource], err = managedfields.NewDefaultFieldManager(
			typeConverter(), runtime.UnsafeObjectConvertor(scheme.Scheme), scheme.Scheme, scheme.Scheme, r.kind, version, subresource, filter)
		if err != nil {
			return err
		}
	}
	return nil
}

// decode reads JSON or protobuf. With no data it returns an empty object.
func (r *resource) decode(data []byte) (client.Object, error) {
	object, err := scheme.Scheme.New(r.kind)
	switch {
	case err != nil:
		return nil, err
	case len(data) == 0:
	case data[0] == '{':
		err = json.Unmarshal(data, object)
	default:
		_, _, err = scheme.Codecs.UniversalDeserializer().Decode(data, &r.kind, object)
	}
	object.GetObjectKind().SetGroupVersionKind(r.kind)
	return object.(client.Object), err
}
