package antiaffinity

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/external/vsphere"
)

const reasonStandalone = "StandaloneHost"

// group is VMs that are to be kept apart.
type group struct {
	extensions.GroupReference
	// pool is where its template puts new VMs, if it has one.
	pool *vsphere.Pool
	vms  []vsphere.VMKey
	// cloning is set if a VM may still be being cloned. No event tells when it appears, so the group is polled.
	cloning bool
	// skipped says why the group is not for this vCenter.
	skipped string
	err     error
}

// placement is a group in one compute cluster. Each placement has a module of its own.
type placement struct {
	extensions.GroupReference
	computeCluster string
}

func biosUUID(providerID string) string {
	if uuid, is := strings.CutPrefix(providerID, "vsphere://"); is {
		return uuid
	}
	return ""
}

func (rc *reconciliation) converge(ctx context.Context) error {
	if err := rc.connect(ctx); err != nil {
		if failure := external.Classify(err); failure.Reason == extensions.ReasonVCenterVersionIncompatible {
			rc.setNotice(failure.Reason, failure.Message)
			return nil
		}
		return err
	}
	groups := rc.nodeGroups(ctx)
	if rc.object.Spec.ClusterAPI != nil {
		var err error
		groups, err = rc.clusterGroups(ctx)
		if err != nil {
			return err
		}
	}
	wanted, unknown := sets.New[*module](), sets.New[extensions.GroupReference]()
	for _, g := range groups {
		err := g.err
		if g.skipped != "" {
			rc.skipped = append(rc.skipped, extensions.SkippedGroup{GroupReference: g.GroupReference, Reason: g.skipped})
		} else if err == nil {
			err = rc.reconcileGroup(ctx, g, wanted)
		}
		if external.IsWriteConflict(err) {
			return err
		}
		if err != nil {
			rc.fail(g.String(), err)
			unknown.Insert(g.GroupReference)
		}
	}
	rc.allGroupsChecked = true
	return rc.prune(ctx, func(m *module) bool { return wanted.Has(m) || unknown.Has(m.GroupReference) })
}

// reconcileGroup gives a group one module where its template points, and one wherever else its VMs are.
func (rc *reconciliation) reconcileGroup(ctx context.Context, g group, wanted sets.Set[*module]) error {
	byCluster := map[string][]vsphere.VM{}
	if g.pool != nil {
		if id, err := rc.vcenter.ComputeClusterOf(ctx, *g.pool); err == nil {
			byCluster[id] = nil
		} else if !errors.Is(err, vsphere.ErrNoDefaultPool) {
			return err
		}
	}
	vms, err := rc.vcenter.Locate(ctx, g.vms)
	if err != nil {
		return err
	}
	expectsVMs := slices.ContainsFunc(g.vms, func(key vsphere.VMKey) bool { return key.BIOSUUID != "" })
	hadMembers := slices.ContainsFunc(rc.modules, func(m *module) bool { return m.GroupReference == g.GroupReference && len(m.parameters.Members) > 0 })
	if len(vms) == 0 && expectsVMs && hadMembers {
		return errors.New("none of its VMs is found any more; the provider's account may have lost the right to see them")
	}
	for _, vm := range vms {
		byCluster[vm.ComputeCluster] = append(byCluster[vm.ComputeCluster], vm)
	}
	if g.cloning && len(vms) < len(g.vms) {
		rc.retries = append(rc.retries, &external.Error{Retry: external.RetrySoon})
	}
	noneFound := len(vms) == 0 && len(g.vms) > 0
	if g.pool == nil && noneFound {
		rc.skipped = append(rc.skipped, extensions.SkippedGroup{GroupReference: g.GroupReference, Reason: "none of its nodes is a VM of this vCenter"})
	}
	for _, id := range slices.Sorted(maps.Keys(byCluster)) {
		if id == "" {
			rc.fail(g.String(), external.Invalid(reasonStandalone, "its resource pool or some of its VMs are on a standalone host, which can have no module"))
			continue
		}
		at, members, hosts := placement{g.GroupReference, id}, sets.New[string](), sets.New[string]()
		for _, vm := range byCluster[id] {
			members.Insert(vm.ID)
			hosts.Insert(vm.Host)
		}
		rc.hosts[at] = int32(hosts.Len())
		m, err := rc.ensure(ctx, at, sets.List(members))
		if err != nil {
			return err
		}
		wanted.Insert(m)
	}
	return nil
}
