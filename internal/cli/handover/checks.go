package handover

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/preflight"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/process/shard"
)

// checkLeader makes sure that Mizzen is who sees the definitions change. vela-core would delete revisions that are pinned.
func (p *planner) checkLeader(ctx context.Context) error {
	old := p.before.controller
	name := client.ObjectKey{Namespace: cmp.Or(old.flags.Settings().LeaderElection.Namespace, old.Namespace), Name: "kubevela"}
	var lease coordinationv1.Lease
	if err := p.client.Get(ctx, name, &lease); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading Lease %s: %w", name, err)
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	isMizzen := strings.HasSuffix(holder, shard.UnshardedSuffix) || strings.HasSuffix(holder, shard.HolderSuffix(shard.Master))
	isRolledOut := old.Status.ObservedGeneration == old.Generation && old.Status.UpdatedReplicas == old.Status.Replicas
	switch {
	case !isMizzen:
		p.block("Mizzen does not hold Lease %s; put its image into the Helm release first, and wait until it leads", name)
	case !isRolledOut:
		p.block("Deployment %s is being rolled out; wait until that is over", client.ObjectKeyFromObject(old))
	}
	if next := p.after.controller.flags.Settings().LeaderElection; !next.Enabled || next.Namespace != name.Namespace {
		p.block("the new pods would not wait for Lease %s, so two controllers would work at once; take the leader election flags out of extraArgs", name)
	}
	return nil
}

// checkAccount finds further shards, and whatever else has borrowed the old controller's service account.
func (p *planner) checkAccount(ctx context.Context) error {
	if p.isHandedOver() {
		return nil
	}
	var all appsv1.DeploymentList
	if err := p.client.List(ctx, &all, client.InNamespace(p.Release.Namespace)); err != nil {
		return fmt.Errorf("listing Deployments: %w", err)
	}
	account := p.before.controller.Spec.Template.Spec.ServiceAccountName
	for _, deployment := range all.Items {
		deployment.Kind = kindDeployment
		if deployment.Spec.Template.Spec.ServiceAccountName == account && p.before.objects.find(&deployment) == nil {
			p.block("Deployment %s runs as service account %s, which loses its rights; give it its own or, if it is a shard, remove it and set sharding.shards",
				deployment.Name, account)
		}
	}
	return nil
}

// checkNames stops an upgrade that would fail half-way, since a Deployment's selector cannot change.
func (p *planner) checkNames() {
	for _, deployment := range p.after.objects.ofKind(kindDeployment) {
		if !p.isHandedOver() && p.before.objects.find(deployment) != nil {
			p.block("both charts would have a Deployment %s; set another fullnameOverride with --values", deployment.GetName())
		}
	}
}

// checkMembers finds the clusters that the old controller reaches, and the new one would not.
func (p *planner) checkMembers(ctx context.Context) error {
	before, after := p.before.controller.flags.Settings().Clusters, p.after.controller.flags.Settings().Clusters
	if !before.Enabled {
		return nil
	}
	members, err := cluster.ListRegistrations(ctx, p.client, p.before.controller.systemNamespace())
	if err != nil {
		return err
	}
	hadGateway, hasGateway := len(p.before.objects.ofKind(kindAPIService)) > 0, len(p.after.objects.ofKind(kindAPIService)) > 0
	for _, member := range members {
		if member.Namespace != p.after.controller.systemNamespace() && hadGateway && !hasGateway {
			p.block("the Secret of cluster %s is in namespace %s, where it is found only while there is a gateway; copy it to %s",
				member.Name, member.Namespace, p.after.controller.systemNamespace())
		}
		if before.GatewayURL == "" || after.GatewayURL != "" {
			continue
		}
		switch config, fault := member.RESTConfig(); {
		case fault != nil:
			p.block("cluster %s would be reached without the gateway, but %v", member.Name, fault)
		case member.LacksCA && strings.HasPrefix(config.Host, "https:"):
			p.block("cluster %s would be reached without the gateway, which does not verify it; give its Secret the key %s, or %s with the value true",
				member.Name, cluster.KeyCA, cluster.KeyInsecure)
		}
	}
	return nil
}

// checkAuthors says what least privilege will hold back.
func (p *planner) checkAuthors() {
	before, after := p.before.controller.flags.Settings().Tenancy, p.after.controller.flags.Settings().Tenancy
	if before.LeastPrivilege || !after.LeastPrivilege || len(p.Applications) == 0 {
		return
	}
	if account := after.UnsealedServiceAccount; account != "" {
		p.warn("until it has an author, each Application acts as service account %s of its namespace, also in repair and deletion", account)
		return
	}
	p.note("no Application has an author yet; each is repaired, but starts no run until you edit its spec or set its annotation %s to \"renew\"", oam.AnnotationIdentitySeal)
	for i := range p.Applications {
		if why := preflight.NeedsRunSoon(&p.Applications[i]); why != "" {
			p.warn("Application %s: %s, and that will wait for an author", client.ObjectKeyFromObject(&p.Applications[i]), why)
		}
	}
}
