package definition

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// schemaTarget is a ConfigMap that is to hold a schema.
type schemaTarget struct {
	types.NamespacedName
	owner metav1.OwnerReference
	// appliesTo is a trait's appliesToWorkloads.
	appliesTo []string
}

// nameTakenError reports a ConfigMap of another owner. Revision web-v1 and a definition named web-v1 want the same one.
type nameTakenError struct {
	name  string
	owner *metav1.OwnerReference
}

func (e *nameTakenError) Error() string {
	return fmt.Sprintf("cannot store the schema: ConfigMap %s belongs to %s %s", e.name, e.owner.Kind, e.owner.Name)
}

func (s *scope) targetFor(owner metav1.OwnerReference, definition catalog.Definition) schemaTarget {
	owner.Controller, owner.BlockOwnerDeletion = new(true), new(true)
	name := strings.ToLower(string(s.request.Type)) + "-schema-" + owner.Name
	target := schemaTarget{NamespacedName: types.NamespacedName{Namespace: s.request.Namespace, Name: name}, owner: owner}
	if trait, isTrait := definition.Spec.(*v1beta1.TraitDefinitionSpec); isTrait {
		target.appliesTo = trait.AppliesToWorkloads
	}
	return target
}

func (t schemaTarget) controls(configMap *corev1.ConfigMap) bool {
	owner := metav1.GetControllerOf(configMap)
	return owner != nil && owner.UID == t.owner.UID
}

// cachedConfigMap returns nil if there is none with the schemas' label.
func (s *scope) cachedConfigMap(ctx context.Context, target schemaTarget) (*corev1.ConfigMap, error) {
	found, err := s.configMaps.Of(ctx, target.NamespacedName)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// storeSchema writes the ConfigMap unless it is right already.
func (s *scope) storeSchema(ctx context.Context, target schemaTarget, schema string) error {
	stored, err := s.cachedConfigMap(ctx, target)
	if err != nil {
		return err
	}
	if stored == nil {
		stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name}}
		s.fill(stored, target, schema)
		if err := s.client.Create(ctx, stored); !apierrors.IsAlreadyExists(err) {
			return s.wrote(stored, err)
		}
		// It has lost the label by which the cache finds it, or never had it.
		stored = &corev1.ConfigMap{}
		if err := s.uncached.Get(ctx, target.NamespacedName, stored); err != nil {
			return fmt.Errorf("reading ConfigMap %s: %w", target.Name, err)
		}
	}
	if owner := metav1.GetControllerOf(stored); owner != nil && (owner.Kind != target.owner.Kind || owner.Name != target.owner.Name) {
		return &nameTakenError{target.Name, owner}
	}
	wanted := stored.DeepCopy()
	if !s.fill(wanted, target, schema) {
		return nil
	}
	return s.wrote(wanted, s.client.Update(ctx, wanted))
}

func (s *scope) wrote(configMap *corev1.ConfigMap, err error) error {
	if err != nil {
		return fmt.Errorf("storing the schema in ConfigMap %s: %w", configMap.Name, err)
	}
	s.configMaps.Wrote(configMap)
	return nil
}

// fill sets what is ours in a ConfigMap, leaves what others have added, and reports whether it needs writing.
func (s *scope) fill(configMap *corev1.ConfigMap, target schemaTarget, schema string) bool {
	before := configMap.DeepCopy()
	setOwner(configMap, target.owner)
	for key := range strings.SplitSeq(configMap.Annotations[oam.AnnotationCopiedLabels], ",") {
		delete(configMap.Labels, key)
	}
	for key, value := range s.labelsWith(oam.LabelDefinitionName, target.owner.Name) {
		metav1.SetMetaDataLabel(&configMap.ObjectMeta, key, value)
	}
	metav1.SetMetaDataLabel(&configMap.ObjectMeta, oam.LabelDefinition, oam.DefinitionSchema)
	setList(configMap, oam.AnnotationAppliedWorkloads, target.appliesTo)
	if configMap.Data == nil {
		configMap.Data = map[string]string{}
	}
	configMap.Data[oam.SchemaKey] = schema
	changed := !equality.Semantic.DeepEqual(before, configMap)
	// This annotation alone is no reason to write, because the ConfigMaps that vela-core made lack it.
	setList(configMap, oam.AnnotationCopiedLabels, slices.Sorted(maps.Keys(s.definition.Object.GetLabels())))
	return changed
}

// setList joins values into an annotation, which is absent if there are none.
func setList(configMap *corev1.ConfigMap, key string, values []string) {
	delete(configMap.Annotations, key)
	if len(values) > 0 {
		metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, key, strings.Join(values, ","))
	}
}
