package antiaffinity

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/external/vsphere"
)

// capiCluster is what a Cluster and its VSphereCluster say. It is empty for node groups.
type capiCluster struct {
	exists, paused bool
	// server is the vCenter of templates that name none.
	server string
	// modules is CAPV's list, which it looks after only if managedByCAPV.
	modules       []extensions.ClusterModule
	managedByCAPV bool
	// err keeps groups from being worked out, but not modules from being deleted.
	err error
}

func (c capiCluster) uses(m *module) bool {
	return c.managedByCAPV && slices.ContainsFunc(c.modules, func(theirs extensions.ClusterModule) bool {
		return theirs.ModuleUUID != "" && theirs.ModuleUUID == cmp.Or(m.resource.Status.ID, m.parameters.Module)
	})
}

func (rc *reconciliation) readCluster(ctx context.Context) (c capiCluster, err error) {
	if rc.object.Spec.ClusterAPI == nil {
		return c, nil
	}
	cluster, err := get[clusterSpec](ctx, rc, kindCluster, rc.object.Spec.ClusterAPI.ClusterName)
	if meta.IsNoMatchError(err) {
		return capiCluster{err: external.Missing(extensions.ReasonReferenceNotFound, "Cluster API is not installed")}, nil
	}
	if cluster == nil {
		return c, err
	}
	_, c.paused = cluster.Annotations[capiPaused]
	c.exists, c.paused = true, c.paused || cluster.Spec.Paused
	ref := cluster.Spec.InfrastructureRef
	if ref.groupKind() != kindVSphereCluster {
		return c, nil
	}
	infrastructure, err := get[vsphereClusterSpec](ctx, rc, kindVSphereCluster, ref.Name)
	if infrastructure == nil {
		if cluster.DeletionTimestamp == nil {
			c.err = external.Missing(extensions.ReasonReferenceNotFound, "VSphereCluster %s does not exist", ref.Name)
		}
		return c, err
	}
	if infrastructure.Labels[capiClusterName] == "" {
		c.err = fmt.Errorf("VSphereCluster %s has no label %s", ref.Name, capiClusterName)
	}
	_, paused := infrastructure.Annotations[capiPaused]
	c.paused, c.server = c.paused || paused, infrastructure.Spec.Server
	for _, theirs := range infrastructure.Spec.ClusterModules {
		owner := extensions.GroupReference{Kind: kindDeployment.Kind, Name: theirs.TargetObjectName}
		if theirs.ControlPlane {
			owner.Kind = kindControlPlane.Kind
		}
		c.modules = append(c.modules, extensions.ClusterModule{GroupReference: owner, ModuleUUID: theirs.ModuleUUID})
	}
	c.managedByCAPV = len(c.modules) > 0 && !infrastructure.Spec.DisableClusterModule
	return c, nil
}

// clusterGroups returns one group for the control plane, and one for each deployment.
func (rc *reconciliation) clusterGroups(ctx context.Context) (groups []group, err error) {
	if rc.cluster.err != nil {
		return nil, rc.cluster.err
	}
	if !rc.cluster.exists {
		rc.fail("", external.Missing(extensions.ReasonReferenceNotFound, "Cluster %s does not exist", rc.object.Spec.ClusterAPI.ClusterName))
	}
	machines, err := rc.machines(ctx)
	if err != nil {
		return nil, err
	}
	for _, kind := range []schema.GroupKind{kindControlPlane, kindDeployment} {
		owners, err := list[ownerSpec](ctx, rc, kind)
		// A cluster may use another control plane provider than kubeadm's, whose CRD is then missing.
		otherControlPlane := kind == kindControlPlane && meta.IsNoMatchError(err)
		if err != nil && !otherControlPlane {
			return nil, err
		}
		if kind == kindControlPlane && len(owners) > 1 {
			return nil, fmt.Errorf("the cluster has %d KubeadmControlPlanes, and may have one", len(owners))
		}
		for _, owner := range owners {
			g := group{GroupReference: extensions.GroupReference{Kind: kind.Kind, Name: owner.Name}}
			g.err = rc.readTemplate(ctx, &g, owner.Spec.template())
			for _, m := range machines {
				if m.belongsTo(kind, owner.Name) {
					g.vms, g.cloning = append(g.vms, m.key), g.cloning || m.key.BIOSUUID == ""
				}
			}
			groups = append(groups, g)
		}
	}
	return groups, nil
}

func (rc *reconciliation) readTemplate(ctx context.Context, g *group, ref reference) error {
	if ref.groupKind() != kindVSphereTemplate {
		g.skipped = fmt.Sprintf("its template is a %s", ref.groupKind())
		return nil
	}
	template, err := get[vsphereTemplateSpec](ctx, rc, kindVSphereTemplate, ref.Name)
	if template == nil {
		return cmp.Or[error](err, external.Missing(extensions.ReasonReferenceNotFound, "VSphereMachineTemplate %s does not exist", ref.Name))
	}
	spec := template.Spec.Template.Spec
	if server := cmp.Or(spec.Server, rc.cluster.server); server != "" && !rc.vcenter.Is(server) {
		g.skipped = "its template is for the vCenter " + server
	}
	g.pool = &vsphere.Pool{Datacenter: spec.Datacenter, Name: spec.ResourcePool}
	return nil
}

type machine struct {
	labels map[string]string
	key    vsphere.VMKey
}

func (m machine) belongsTo(kind schema.GroupKind, name string) bool {
	if kind == kindControlPlane {
		_, inControlPlane := m.labels[capiControlPlane]
		return inControlPlane
	}
	return m.labels[capiDeployment] == name
}

// machines leaves out those that have no VM yet. CAPV gives a VM its VSphereVM's UID, so it is found before it has booted.
func (rc *reconciliation) machines(ctx context.Context) (machines []machine, err error) {
	vms, err := list[struct{}](ctx, rc, kindVSphereVM)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	instanceOf := map[string]string{}
	for _, vm := range vms {
		for _, owner := range vm.OwnerReferences {
			instanceOf[owner.Kind+"/"+owner.Name] = string(vm.UID)
		}
	}
	all, err := list[machineSpec](ctx, rc, kindMachine)
	for _, m := range all {
		ref := m.Spec.InfrastructureRef
		if key := (vsphere.VMKey{InstanceUUID: instanceOf[ref.Kind+"/"+ref.Name], BIOSUUID: biosUUID(m.Spec.ProviderID)}); key != (vsphere.VMKey{}) {
			machines = append(machines, machine{labels: m.Labels, key: key})
		}
	}
	return machines, err
}
