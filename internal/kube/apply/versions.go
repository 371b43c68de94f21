package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/internal/kube/fields"
)

// While an object's managed fields name a version that its CRD has lost, the server refuses every apply, and stops recording
// who writes what.

// distrustLostVersions keeps ownership from excusing a difference if the server has stopped recording it.
func (m merger) distrustLostVersions(change *Change, content *unstructured.Unstructured, history fields.History) (fields.History, error) {
	distrusting := history
	distrusting.SameManifest = false
	if len(change.current.OtherVersions) == 0 || len(fields.Drift(change.body.Object, content.Object, distrusting)) == 0 {
		return history, nil
	}
	for _, apiVersion := range change.current.OtherVersions {
		named, err := schema.ParseGroupVersion(apiVersion)
		if err != nil || named.Group != change.Manifest.Ref.Group {
			continue
		}
		ref := change.Manifest.Ref
		ref.Version = named.Version
		served, _, err := m.cluster.Rediscover(ref)
		if err != nil {
			return history, fmt.Errorf("asking whether %s is served: %w", apiVersion, err)
		}
		if served.Version != named.Version {
			change.lostVersions, history = append(change.lostVersions, apiVersion), distrusting
		}
	}
	return history, nil
}

// migrateManagers moves the managed fields of lost versions to the manifest's version.
func (m merger) migrateManagers(ctx context.Context, resource dynamic.ResourceInterface, change *Change) error {
	if len(change.lostVersions) == 0 {
		return nil
	}
	full, err := readAssessed(ctx, resource, change)
	if err != nil {
		return err
	}
	entries := full.GetManagedFields()
	for i, entry := range entries {
		if slices.Contains(change.lostVersions, entry.APIVersion) {
			entries[i].APIVersion = full.GetAPIVersion()
		}
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"replace", "/metadata/managedFields", entries}, {"replace", "/metadata/resourceVersion", full.GetResourceVersion()}})
	if err == nil {
		err = m.patchManagers(ctx, resource, change, patch)
	}
	if err == nil {
		change.lostVersions = nil
	}
	return err
}
