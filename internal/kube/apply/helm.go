package apply

import (
	"bytes"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/csaupgrade"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

// inherits reports whether an object that no Application owns is of the manifest's release, which by Helm's rule may write it.
func (m Manifest) inherits(current *live.Object) bool {
	return current.Helm.Release.String() == m.HelmRelease
}

// inheritFields hands the fields that Helm has written to our manager, so that an upgrade removes those that the chart has dropped.
// Helm's manager is named after whatever program it runs in, so it is told by the annotation that it owns.
func (m merger) inheritFields(ctx context.Context, resource dynamic.ResourceInterface, change *Change) error {
	if change.Manifest.HelmRelease == "" || change.current.LastOtherManager == "" {
		return nil
	}
	full, err := readAssessed(ctx, resource, change)
	if err != nil {
		return err
	}
	entries, helms := full.GetManagedFields(), sets.New[string]()
	for i, entry := range entries {
		if entry.Manager != oam.FieldManager && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+live.AnnotationReleaseName+`"`)) {
			helms.Insert(entry.Manager)
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate // Helm 4 applies, and only updates are moved
		}
	}
	full.SetManagedFields(entries)
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(full, helms, oam.FieldManager)
	if err != nil || patch == nil {
		return err
	}
	return m.patchManagers(ctx, resource, change, patch)
}
