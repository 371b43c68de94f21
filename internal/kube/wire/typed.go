package wire

import (
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// codecs are a scheme's own, with a quicker decoder for JSON.
type codecs struct {
	runtime.NegotiatedSerializer
	json runtime.SerializerInfo
}

func newCodecs(scheme *runtime.Scheme) codecs {
	usual := serializer.NewCodecFactory(scheme).WithoutConversion()
	info, _ := runtime.SerializerInfoForMediaType(usual.SupportedMediaTypes(), runtime.ContentTypeJSON)
	info.Serializer, info.StreamSerializer = typedDecoder{info.Serializer, scheme}, ForEvents(info.StreamSerializer)
	return codecs{usual, info}
}

func (c codecs) SupportedMediaTypes() []runtime.SerializerInfo {
	return []runtime.SerializerInfo{c.json}
}

// typedDecoder skips an object's managed fields. It leaves what is not of the expected kind, such as an error, to the usual serializer.
type typedDecoder struct {
	runtime.Serializer
	scheme *runtime.Scheme
}

func (d typedDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	kind := schema.FromAPIVersionAndKind(gjson.GetBytes(data, "apiVersion").Str, gjson.GetBytes(data, "kind").Str)
	object, err := d.scheme.New(kind)
	if err != nil || into != nil && reflect.TypeOf(into) != reflect.TypeOf(object) {
		return d.Serializer.Decode(data, defaults, into)
	}
	if fields := gjson.GetBytes(data, "metadata.managedFields"); fields.Index > 0 {
		data = slices.Concat(data[:fields.Index], []byte("null"), data[fields.Index+len(fields.Raw):])
	}
	if err := kjson.Unmarshal(data, object); err != nil {
		return nil, &kind, err
	}
	if into == nil {
		return object, &kind, nil
	}
	// Decoding into it would keep what the answer no longer has, and write to maps that it may share with a cache.
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object).Elem())
	return into, &kind, nil
}
