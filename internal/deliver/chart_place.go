package deliver

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// checkCluster keeps a revision from following another cluster's history.
func (in *installation) checkCluster() error {
	if sent := live.DestinationOf(in.head.object).Cluster; sent != in.Cluster {
		return in.invalid(fmt.Sprintf("it was rendered for cluster %s, and the label %s sends it to %s; place it with a topology policy",
			cmp.Or(in.Cluster, oam.LocalCluster), oam.LabelCluster, cmp.Or(sent, oam.LocalCluster)))
	}
	return nil
}

// checkAlone keeps two components from taking turns at one release.
func (in *installation) checkAlone() error {
	if t := in.d.Inventory().Current; t != nil {
		for _, entry := range t.Entries {
			if in.isOfRelease(entry) && entry.Component != in.head.entry.Component {
				return in.invalid(fmt.Sprintf("it is also installed by component %q", entry.Component))
			}
		}
	}
	return nil
}

func (in *installation) isOfRelease(entry inventory.Entry) bool {
	return entry.FieldPath != "" && inventory.MetadataOf(entry).HelmRelease == in.head.metadata.HelmRelease && live.ClusterName(entry.Cluster) == in.Cluster
}

// refOf names one of the release's objects. All are in its cluster, whatever a chart has labelled them with.
func (in *installation) refOf(object *unstructured.Unstructured) live.Ref {
	ref := live.RefOf(object)
	ref.Cluster = in.Cluster
	return ref
}
