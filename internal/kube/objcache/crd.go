package objcache

import "mizzen.dev/mizzen/internal/kube/live"

// CRDOf names the CRD that would define the kind of ref, on the same cluster.
func (c *Cluster) CRDOf(ref live.Ref) (live.Ref, error) {
	_, mapping, err := c.mapping(ref)
	if err != nil {
		return live.Ref{}, err
	}
	crd := live.Ref{Version: "v1"}
	crd.Cluster, crd.GroupKind, crd.Name = ref.Cluster, live.CRDKind, mapping.Resource.GroupResource().String()
	return crd, nil
}
