package wire

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Records watches and writes Applications, revisions and trackers. The objects that it gives have no managed fields.
type Records struct{ rest rest.Interface }

// NewRecords sends no request.
func NewRecords(config *rest.Config, httpClient *http.Client, scheme *runtime.Scheme) (Records, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1beta1.GroupVersion
	config.ContentType, config.AcceptContentTypes, config.NegotiatedSerializer = runtime.ContentTypeJSON, runtime.ContentTypeJSON, newCodecs(scheme)
	config.WarningHandlerWithContext = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{})
	api, err := rest.RESTClientForConfigAndClient(config, httpClient)
	return Records{api}, err
}

// resourceOf returns "" for any other kind.
func resourceOf(object runtime.Object) (resource string, namespaced bool) {
	switch object.(type) {
	case *v1beta1.Application:
		return "applications", true
	case *v1beta1.ApplicationRevision:
		return "applicationrevisions", true
	case *v1beta1.ResourceTracker:
		return "resourcetrackers", false
	default:
		return "", false
	}
}

// IsRecord reports whether an object is of a kind that Records takes.
func IsRecord(object runtime.Object) bool {
	resource, _ := resourceOf(object)
	return resource != ""
}

// Watch watches the kind of an object in all namespaces.
func (r Records) Watch(ctx context.Context, kind runtime.Object, options metav1.ListOptions) (watch.Interface, error) {
	resource, _ := resourceOf(kind)
	options.Watch = true
	return r.rest.Get().Resource(resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
}

func (r Records) create(ctx context.Context, object client.Object) error {
	return inCollectionOf(object, r.rest.Post()).Body(object).Do(ctx).Into(object)
}

func (r Records) update(ctx context.Context, object client.Object, subresource ...string) error {
	return inCollectionOf(object, r.rest.Put()).Name(object.GetName()).SubResource(subresource...).Body(object).Do(ctx).Into(object)
}

func (r Records) patch(ctx context.Context, object client.Object, patch client.Patch, subresource ...string) error {
	data, err := patch.Data(object)
	if err != nil {
		return err
	}
	return inCollectionOf(object, r.rest.Patch(patch.Type())).Name(object.GetName()).SubResource(subresource...).Body(data).Do(ctx).Into(object)
}

func inCollectionOf(object client.Object, request *rest.Request) *rest.Request {
	resource, namespaced := resourceOf(object)
	return request.NamespaceIfScoped(object.GetNamespace(), namespaced).Resource(resource)
}
