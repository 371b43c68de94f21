package inspect

import (
	"context"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Remembering returns a reader that asks each question once, since many Applications use the same definitions.
func Remembering(reader client.Reader) client.Reader { return &memo{reader: reader} }

type memo struct {
	reader  client.Reader
	answers sync.Map
}

type question struct {
	kind reflect.Type
	// gvk tells apart the kinds of unstructured objects.
	gvk      string
	key      client.ObjectKey
	selector string
}

// Get implements client.Reader.
func (m *memo) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	return m.answer(question{key: key}, into, func(blank runtime.Object) error {
		return m.reader.Get(ctx, key, blank.(client.Object), options...)
	})
}

// List implements client.Reader.
func (m *memo) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	applied := (&client.ListOptions{}).ApplyOptions(options)
	asked := question{key: client.ObjectKey{Namespace: applied.Namespace}, selector: applied.AsListOptions().String()}
	return m.answer(asked, into, func(blank runtime.Object) error { return m.reader.List(ctx, blank.(client.ObjectList), options...) })
}

func (m *memo) answer(asked question, into runtime.Object, read func(runtime.Object) error) error {
	asked.kind, asked.gvk = reflect.TypeOf(into), into.GetObjectKind().GroupVersionKind().String()
	blank := into.DeepCopyObject()
	once, _ := m.answers.LoadOrStore(asked, sync.OnceValues(func() (runtime.Object, error) { return blank, read(blank) }))
	found, err := once.(func() (runtime.Object, error))()
	if err == nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(found.DeepCopyObject()).Elem())
	}
	return err
}
