// Package catalog finds the definitions that an Application names.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// NotFoundError reports a type that no definition provides.
type NotFoundError struct {
	Kind, Type string
	Namespaces []string
}

func (e *NotFoundError) Error() string {
	if strings.Contains(e.Type, "@") {
		return fmt.Sprintf("%s %q is pinned to a revision, which this version does not support", e.Kind, e.Type)
	}
	return fmt.Sprintf("%s %q not found in namespace %s", e.Kind, e.Type, strings.Join(e.Namespaces, " or "))
}

// Catalog looks in an Application's own namespace, and then in the system's.
type Catalog struct {
	reader          client.Reader
	systemNamespace string
}

// New returns a Catalog that reads through reader.
func New(reader client.Reader, systemNamespace string) *Catalog {
	return &Catalog{reader: reader, systemNamespace: systemNamespace}
}

// TypesOf lists the names of the definitions that a spec uses, once each.
func TypesOf(spec *v1beta1.ApplicationSpec) []string {
	var names []string
	for _, component := range spec.Components {
		names = append(names, component.Type)
		for _, trait := range component.Traits {
			names = append(names, trait.Type)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Resolve returns today's definitions for a spec, as a revision stores them.
func (c *Catalog) Resolve(ctx context.Context, app *v1beta1.Application) (v1beta1.Definitions, error) {
	s := search{reader: c.reader, namespaces: slices.Compact([]string{app.Namespace, c.systemNamespace}), found: v1beta1.Definitions{
		ComponentDefinitions: map[string]*v1beta1.ComponentDefinition{},
		WorkloadDefinitions:  map[string]*v1beta1.WorkloadDefinition{},
		TraitDefinitions:     map[string]*v1beta1.TraitDefinition{},
	}}
	for _, component := range app.Spec.Components {
		err := s.component(ctx, component.Type)
		for _, trait := range component.Traits {
			if err == nil {
				err = s.trait(ctx, trait.Type)
			}
		}
		if err != nil {
			return v1beta1.Definitions{}, fmt.Errorf("component %q: %w", component.Name, err)
		}
	}
	return s.found, nil
}

type search struct {
	reader     client.Reader
	namespaces []string
	found      v1beta1.Definitions
}

func (s *search) component(ctx context.Context, name string) error {
	if s.found.ComponentDefinitions[name] != nil || s.found.WorkloadDefinitions[name] != nil {
		return nil
	}
	definition := &v1beta1.ComponentDefinition{}
	err := s.get(ctx, "ComponentDefinition", name, definition)
	if err == nil {
		definition.ObjectMeta, definition.Status = identity(definition.ObjectMeta), v1beta1.DefinitionStatus{}
		s.found.ComponentDefinitions[name] = definition
	}
	if _, missing := errors.AsType[*NotFoundError](err); !missing {
		return err
	}
	legacy := &v1beta1.WorkloadDefinition{}
	legacyErr := s.get(ctx, "WorkloadDefinition", name, legacy)
	if _, missing := errors.AsType[*NotFoundError](legacyErr); missing {
		return err
	}
	legacy.ObjectMeta, legacy.Status = identity(legacy.ObjectMeta), v1beta1.WorkloadDefinitionStatus{}
	s.found.WorkloadDefinitions[name] = legacy
	return legacyErr
}

func (s *search) trait(ctx context.Context, name string) error {
	if s.found.TraitDefinitions[name] != nil {
		return nil
	}
	definition := &v1beta1.TraitDefinition{}
	err := s.get(ctx, "TraitDefinition", name, definition)
	definition.ObjectMeta, definition.Status = identity(definition.ObjectMeta), v1beta1.DefinitionStatus{}
	s.found.TraitDefinitions[name] = definition
	return err
}

func (s *search) get(ctx context.Context, kind, name string, into client.Object) error {
	for _, namespace := range s.namespaces {
		if err := s.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into); !apierrors.IsNotFound(err) {
			into.GetObjectKind().SetGroupVersionKind(v1beta1.GroupVersion.WithKind(kind))
			return err
		}
	}
	return &NotFoundError{Kind: kind, Type: name, Namespaces: s.namespaces}
}

// identity is the metadata that a revision keeps of a definition.
func identity(meta metav1.ObjectMeta) metav1.ObjectMeta {
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	return metav1.ObjectMeta{Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations}
}
