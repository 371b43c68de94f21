package objcache

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/wire"
	"mizzen.dev/mizzen/internal/process/panics"
)

// compactClient makes the two most frequent requests, watch and apply, and reads their answers straight into Objects.
type compactClient struct {
	rest rest.Interface
	// core is for pods, which are not kept as Objects.
	core rest.Interface
}

func newCompactClient(config *rest.Config, httpClient *http.Client) (compactClient, error) {
	core, err := newCoreClient(config, httpClient)
	if err != nil {
		return compactClient{}, err
	}
	config = dynamic.ConfigFor(config)
	info, _ := runtime.SerializerInfoForMediaType(config.NegotiatedSerializer.SupportedMediaTypes(), runtime.ContentTypeJSON)
	info.Serializer, info.StreamSerializer = objectDecoder{info.Serializer}, wire.ForEvents(info.StreamSerializer)
	config.NegotiatedSerializer = serializer.NegotiatedSerializerWrapper(info)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, httpClient)
	return compactClient{rest: client, core: core}, err
}

func groupPath(resource schema.GroupVersionResource) string {
	if resource.Group == "" {
		return path.Join("/api", resource.Version)
	}
	return path.Join("/apis", resource.Group, resource.Version)
}

// watch watches a resource in all namespaces.
func (c compactClient) watch(ctx context.Context, resource schema.GroupVersionResource, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return c.rest.Get().AbsPath(groupPath(resource)).Resource(resource.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
}

// Apply sends a server-side apply. Its answer is not kept until it is given to Wrote.
func (c *Cluster) Apply(ctx context.Context, ref live.Ref, body *unstructured.Unstructured, options metav1.ApplyOptions) (*live.Object, error) {
	v, mapping, err := c.mapping(ref)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(body.Object)
	if err != nil {
		return nil, err
	}
	answer, err := v.compact.rest.Patch(types.ApplyPatchType).AbsPath(groupPath(mapping.Resource)).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "" && isNamespaced(mapping)).
		Resource(mapping.Resource.Resource).Name(ref.Name).
		SpecificallyVersionedParams(new(options.ToPatchOptions()), metav1.ParameterCodec, metav1.SchemeGroupVersion).Body(encoded).Do(ctx).Get()
	object, isObject := answer.(*live.Object)
	if err == nil && !isObject {
		err = errors.New("the server's answer has no name")
	}
	return object, err
}

// objectDecoder leaves what has no name, such as an error or a bookmark, to the usual serializer.
type objectDecoder struct{ runtime.Serializer }

func (d objectDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var object *live.Object
	var err error
	// A watch decodes in a goroutine of client-go's, where a panic would end the process.
	if panicked := panics.Catch(func() { object, err = live.Parse(data) }); panicked != nil {
		return nil, nil, panicked
	}
	if err != nil || object.Name == "" {
		return d.Serializer.Decode(data, defaults, into)
	}
	return object, nil, nil
}
