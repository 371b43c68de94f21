package app

import (
	"runtime"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/process/shard"
)

// shardedKinds are the kinds that carry a shard's label.
func shardedKinds() []client.Object {
	return []client.Object{&v1beta1.Application{}, &v1beta1.ApplicationRevision{}, &v1beta1.ResourceTracker{}}
}

// cachedKinds must be in memory before a replica is ready.
func cachedKinds() []client.Object {
	return append(shardedKinds(), &v1beta1.ComponentDefinition{}, &v1beta1.TraitDefinition{}, &v1beta1.WorkloadDefinition{},
		&v1beta1.PolicyDefinition{}, &v1beta1.WorkflowStepDefinition{}, &v1beta1.DefinitionRevision{}, &v1alpha1.Workflow{}, &v1alpha1.Policy{})
}

func cacheOptions(s config.Settings) cache.Options {
	trim := s.Gates.Enabled(config.InformerCacheFilterUnnecessaryFields)
	share := s.Gates.Enabled(config.SharedDefinitionStorageForApplicationRevision)
	o := cache.Options{
		SyncPeriod: &s.Client.InformerSyncPeriod,
		DefaultTransform: func(in any) (any, error) {
			if object, ok := in.(client.Object); ok && trim {
				trimMetadata(object)
			}
			if revision, ok := in.(*v1beta1.ApplicationRevision); ok && share {
				shareTexts(revision)
			}
			return in, nil
		},
	}
	if s.Sharding.Enabled {
		o.ByObject = map[client.Object]cache.ByObject{}
		for _, object := range shardedKinds() {
			o.ByObject[object] = cache.ByObject{Label: shard.Selector(s.Sharding.ID)}
		}
	}
	return o
}

// trimMetadata drops what no controller reads. An update without managedFields leaves the server's in place, but an update
// without an annotation deletes it. So kubectl's last-applied annotation is dropped only from kinds that are never written back
// whole.
func trimMetadata(object client.Object) {
	if object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	switch object.(type) {
	case *v1beta1.Application, *v1beta1.ComponentDefinition, *v1beta1.TraitDefinition, *v1beta1.WorkloadDefinition:
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
}

// shareTexts points the CUE of a revision's definitions at one copy that all revisions share.
func shareTexts(revision *v1beta1.ApplicationRevision) {
	var texts sharedTexts
	shareAll(revision.Spec.ComponentDefinitions, func(d *v1beta1.ComponentDefinition) { texts.share(d.Spec.Schematic, d.Spec.Status) })
	shareAll(revision.Spec.TraitDefinitions, func(d *v1beta1.TraitDefinition) { texts.share(d.Spec.Schematic, d.Spec.Status) })
	shareAll(revision.Spec.PolicyDefinitions, func(d *v1beta1.PolicyDefinition) { texts.share(d.Spec.Schematic, nil) })
	shareAll(revision.Spec.WorkflowStepDefinitions, func(d *v1beta1.WorkflowStepDefinition) { texts.share(d.Spec.Schematic, nil) })
	shareAll(revision.Spec.WorkloadDefinitions, func(d *v1beta1.WorkloadDefinition) {
		if d.Spec.Schematic != nil {
			texts.share(&d.Spec.Schematic.Schematic, d.Spec.Status)
		}
	})
	if len(texts) > 0 {
		// Package unique forgets a text once no handle is left, and the next revision would get a copy of its own.
		// A cleanup that does nothing holds the handles for just as long as the revision lives.
		runtime.AddCleanup(revision, func(sharedTexts) {}, texts)
	}
}

func shareAll[D any](definitions map[string]*D, share func(*D)) {
	for _, definition := range definitions {
		if definition != nil {
			share(definition)
		}
	}
}

type sharedTexts []unique.Handle[string]

func (s *sharedTexts) share(schematic *v1beta1.Schematic, status *v1beta1.StatusSnippets) {
	var texts []*string
	if schematic != nil && schematic.CUE != nil {
		texts = append(texts, &schematic.CUE.Template)
	}
	if status != nil {
		texts = append(texts, &status.HealthPolicy, &status.CustomStatus, &status.Details)
	}
	for _, text := range texts {
		handle := unique.Make(*text)
		*text, *s = handle.Value(), append(*s, handle)
	}
}
