package live

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
)

// SendTo makes a manifest go to a cluster, whichever its label named before. A label that means that cluster stays as it is spelled.
func SendTo(manifest *unstructured.Unstructured, cluster string) {
	if DestinationOf(manifest).Cluster != cluster {
		// Labels that are no map are refused later.
		_ = unstructured.SetNestedField(manifest.Object, cmp.Or(cluster, oam.LocalCluster), "metadata", "labels", oam.LabelCluster)
	}
}
