package library

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store lays objects over those of another reader, so that the controller's own catalog can search files.
//
// An object from a file is used whatever its namespace. The namespace only decides between several objects of one name.
type store struct {
	objects         []client.Object
	systemNamespace string
	// under may be nil.
	under client.Reader
	// exact makes each object visible only in its own namespace.
	exact bool
}

func kindOf(object runtime.Object) string { return reflect.TypeOf(object).Elem().Name() }

// pick returns the object of that name which an Application of a namespace sees, or nil.
func (s *store) pick(kind string, key client.ObjectKey) (client.Object, error) {
	var named []client.Object
	for _, object := range s.objects {
		isVisible := !s.exact || object.GetNamespace() == key.Namespace
		if isVisible && object.GetName() == key.Name && kindOf(object) == kind {
			named = append(named, object)
		}
	}
	for _, namespace := range []string{key.Namespace, s.systemNamespace} {
		if i := slices.IndexFunc(named, func(o client.Object) bool { return o.GetNamespace() == namespace }); i >= 0 {
			return named[i], nil
		}
	}
	switch len(named) {
	case 0:
		return nil, nil
	case 1:
		return named[0], nil
	}
	return nil, fmt.Errorf("%s %q is given for the namespaces %s and %s, and not for %s",
		kind, key.Name, named[0].GetNamespace(), named[1].GetNamespace(), key.Namespace)
}

// Get implements client.Reader.
func (s *store) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	switch object, err := s.pick(kindOf(into), key); {
	case err != nil:
		return err
	case object != nil:
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
		return nil
	case s.under != nil:
		return s.under.Get(ctx, key, into, opts...)
	}
	return apierrors.NewNotFound(schema.GroupResource{Resource: kindOf(into)}, key.Name)
}

// List implements client.Reader. Of the options, it honours the namespace.
func (s *store) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if s.under != nil {
		if err := s.under.List(ctx, list, opts...); err != nil {
			return err
		}
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	kind, namespace := strings.TrimSuffix(kindOf(list), "List"), (&client.ListOptions{}).ApplyOptions(opts).Namespace
	for _, object := range s.objects {
		isElsewhere := s.exact && namespace != "" && object.GetNamespace() != namespace
		if isElsewhere || kindOf(object) != kind {
			continue
		}
		picked, err := s.pick(kind, client.ObjectKey{Namespace: cmp.Or(namespace, object.GetNamespace()), Name: object.GetName()})
		if err != nil {
			return err
		}
		items = slices.DeleteFunc(items, func(item runtime.Object) bool {
			other := item.(client.Object)
			return other.GetName() == object.GetName() && (namespace != "" || other.GetNamespace() == object.GetNamespace())
		})
		items = append(items, picked.DeepCopyObject())
	}
	return meta.SetList(list, items)
}
