package policy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// riskyKinds are those whose deletion loses what no manifest can bring back.
var riskyKinds = map[schema.GroupKind]HoldReason{
	{Kind: "PersistentVolumeClaim"}:                                   HoldData,
	{Kind: "PersistentVolume"}:                                        HoldData,
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}:        HoldData,
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotContent"}: HoldData,

	{Kind: "Namespace"}: HoldDependents,
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: HoldDependents,
	{Group: "core.oam.dev", Kind: "Application"}:                      HoldDependents,
	{Group: "argoproj.io", Kind: "Application"}:                       HoldDependents,
	{Group: "argoproj.io", Kind: "ApplicationSet"}:                    HoldDependents,
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}:            HoldDependents,
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}:     HoldDependents,
	{Group: "cluster.x-k8s.io", Kind: "Cluster"}:                      HoldDependents,

	{Group: "extensions.mizzen.dev", Kind: "ExternalResource"}: HoldCloudResource,
	{Group: "terraform.core.oam.dev", Kind: "Configuration"}:   HoldCloudResource,
}

// cloudGroups end the API groups of Azure Service Operator, AWS Controllers for Kubernetes, Config Connector and Crossplane.
var cloudGroups = []string{".azure.com", ".services.k8s.aws", ".cnrm.cloud.google.com", ".upbound.io", ".crossplane.io"}

// RiskOf says what is lost with any object of a kind. It is empty if a manifest can bring the object back.
func RiskOf(kind schema.GroupKind) HoldReason {
	if slices.ContainsFunc(cloudGroups, func(ending string) bool { return strings.HasSuffix(kind.Group, ending) }) {
		return HoldCloudResource
	}
	return riskyKinds[kind]
}

func (s Subject) holdsData() bool {
	return RiskOf(schema.GroupKind{Group: s.Group, Kind: s.Kind}) != ""
}
