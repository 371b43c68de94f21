package revision

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// TypeRefObjects is the type of component whose objects are copies of others.
const TypeRefObjects = "ref-objects"

// Sources are the properties of a ref-objects component.
type Sources struct {
	Objects []Selector `json:"objects"`
	URLs    []string   `json:"urls"`
}

// Selector picks objects of one kind, by name or by labels.
type Selector struct {
	Resource      string            `json:"resource"`
	Group         string            `json:"group"`
	Name          string            `json:"name"`
	Namespace     string            `json:"namespace"`
	Cluster       string            `json:"cluster"`
	LabelSelector map[string]string `json:"labelSelector"`

	// These are old spellings, behind gates.
	APIVersion  string            `json:"apiVersion"`
	Kind        string            `json:"kind"`
	OldSelector map[string]string `json:"selector"`
}

// Labels returns the labels that the selector asks for, or nil if it goes by name.
func (s Selector) Labels() map[string]string {
	switch {
	case s.Name != "":
		return nil
	case s.LabelSelector != nil:
		return s.LabelSelector
	default:
		return s.OldSelector
	}
}

// Reach says what a ref-objects component may refer to.
type Reach struct {
	// Scope is global, cluster or namespace.
	Scope string
	// NoURLs, DeprecatedLabelSelector and LegacyTypeIdentifier are the gates DisableReferObjectsFromURL,
	// DeprecatedObjectLabelSelector and LegacyObjectTypeIdentifier.
	NoURLs, DeprecatedLabelSelector, LegacyTypeIdentifier bool
}

// RefersToObjects reports whether a component is of type ref-objects.
func RefersToObjects(component v1beta1.Component) bool {
	name, _, _ := strings.Cut(component.Type, "@")
	return name == TypeRefObjects
}

// RefersToMembers reports whether a component copies objects from a member cluster.
func RefersToMembers(component v1beta1.Component) bool {
	var sources Sources
	return RefersToObjects(component) && component.Properties != nil && json.Unmarshal(component.Properties.Raw, &sources) == nil &&
		slices.ContainsFunc(sources.Objects, func(s Selector) bool { return !s.IsLocal() })
}

// SourcesOf reads the properties of a ref-objects component in an Application's namespace, and checks them.
func (r Reach) SourcesOf(component v1beta1.Component, namespace string) (sources Sources, err error) {
	if component.Properties != nil && len(component.Properties.Raw) > 0 {
		unknown, err := kjson.UnmarshalStrict(component.Properties.Raw, &sources, kjson.DisallowUnknownFields)
		if err != nil {
			return sources, fmt.Errorf("properties: %w", err)
		}
		if len(unknown) > 0 {
			return sources, fmt.Errorf("properties: %w", unknown[0])
		}
	}
	if len(sources.Objects)+len(sources.URLs) == 0 {
		return sources, errors.New("properties: give objects or urls")
	}
	if r.NoURLs && len(sources.URLs) > 0 {
		return sources, errors.New("urls: the feature gate DisableReferObjectsFromURL forbids them")
	}
	for i, selector := range sources.Objects {
		if err := r.check(selector, namespace); err != nil {
			return sources, fmt.Errorf("objects[%d]: %w", i, err)
		}
	}
	return sources, nil
}

func (r Reach) check(s Selector, namespace string) error {
	switch {
	case s.Name != "" && (s.LabelSelector != nil || s.OldSelector != nil && r.DeprecatedLabelSelector):
		return errors.New("give either name or labelSelector")
	case s.Labels() != nil && s.LabelSelector == nil && !r.DeprecatedLabelSelector:
		return errors.New("write labelSelector; selector needs the feature gate DeprecatedObjectLabelSelector")
	case s.Resource == "" && (s.APIVersion == "" || s.Kind == ""):
		return errors.New("resource is required")
	case s.Resource == "" && !r.LegacyTypeIdentifier:
		return errors.New("write resource and group; apiVersion and kind need the feature gate LegacyObjectTypeIdentifier")
	case r.Scope == "namespace" && s.Namespace != "" && s.Namespace != namespace:
		return fmt.Errorf("namespace %s is out of reach (--ref-objects-available-scope=namespace)", s.Namespace)
	case slices.Contains([]string{"namespace", "cluster"}, r.Scope) && !s.IsLocal():
		return fmt.Errorf("cluster %s is out of reach (--ref-objects-available-scope=%s)", s.Cluster, r.Scope)
	default:
		return nil
	}
}

// IsLocal reports whether the selector looks in the hub cluster.
func (s Selector) IsLocal() bool { return s.cluster() == oam.LocalCluster }

func (s Selector) cluster() string { return cmp.Or(s.Cluster, oam.LocalCluster) }
