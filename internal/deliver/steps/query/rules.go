package query

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// labelRules marks the ConfigMaps in which add-ons say what their kinds make.
const labelRules = "rules.oam.dev/resources"

// link is how a parent's children of one kind are found.
type link int

const (
	// byOwner takes those that name the parent as an owner.
	byOwner link = iota
	// bySelector takes those that match the parent's spec.selector, unless they name only other owners.
	bySelector
	// byName takes the one of the parent's name.
	byName
	// byFluxLabels takes those, in any namespace, that are labelled <parent's group>/name and /namespace.
	byFluxLabels
)

type childRule struct {
	kind live.Ref
	link link
}

// rules gives for each kind the kinds of its children.
type rules map[schema.GroupKind][]childRule

func child(apiVersion, kind string, l link) childRule {
	return childRule{kube.Ref(apiVersion, kind, "", ""), l}
}

var builtInRules = func() rules {
	pods := []childRule{child("v1", "Pod", bySelector)}
	var released []childRule
	for _, kind := range [][2]string{
		{"apps/v1", "Deployment"}, {"apps/v1", "StatefulSet"}, {"apps/v1", "DaemonSet"},
		{"v1", "Service"}, {"networking.k8s.io/v1", "Ingress"}, {gatewayAPI, "Gateway"}, {gatewayAPI, "HTTPRoute"},
		{"v1", "ConfigMap"}, {"v1", "Secret"}, {"v1", "PersistentVolumeClaim"},
		{"v1", "ServiceAccount"}, {"rbac.authorization.k8s.io/v1", "Role"}, {"rbac.authorization.k8s.io/v1", "RoleBinding"},
	} {
		released = append(released, child(kind[0], kind[1], byFluxLabels))
	}
	return rules{
		{Group: "apps", Kind: "Deployment"}:  {child("apps/v1", "ReplicaSet", bySelector)},
		{Group: "apps", Kind: "ReplicaSet"}:  pods,
		{Group: "apps", Kind: "StatefulSet"}: pods,
		{Group: "apps", Kind: "DaemonSet"}:   pods,
		{Group: "batch", Kind: "Job"}:        pods,
		{Group: "batch", Kind: "CronJob"}:    {child("batch/v1", "Job", byOwner)},
		{Kind: "Service"}:                    {child("discovery.k8s.io/v1", "EndpointSlice", byOwner), child("v1", "Endpoints", byName)},

		{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}:        released,
		{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}: released,
	}
}()

type storedRule struct {
	Parent   metav1.GroupKind `json:"parentResourceType"`
	Children []struct {
		metav1.TypeMeta
		BySelector bool `json:"defaultLabelSelector"`
	} `json:"childrenResourceType"`
}

// loadRules reads as the controller, whose configuration the rules are.
func loadRules(ctx context.Context, objects *objcache.Cluster) (rules, error) {
	ctx = cluster.AsController(ctx)
	configMaps, err := objects.Resource(kube.Ref("v1", "ConfigMap", systemNamespace, ""))
	if err != nil {
		return nil, err
	}
	all := maps.Clone(builtInRules)
	_, err = objcache.ListPages(ctx, configMaps, metav1.ListOptions{LabelSelector: labelRules}, func(configMap *unstructured.Unstructured) error {
		text, _, _ := unstructured.NestedString(configMap.Object, "data", "rules")
		if err := all.add(text); err != nil { // one add-on's mistake must not stop every Application's steps
			klog.FromContext(ctx).Error(err, "Ignoring the resource rules in a ConfigMap", "configMap", klog.KObj(configMap))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the resource rules in %s: %w", systemNamespace, err)
	}
	return all, nil
}

func (r rules) add(text string) error {
	var stored []storedRule
	if err := yaml.Unmarshal([]byte(text), &stored); err != nil {
		return err
	}
	for _, rule := range stored {
		parent := schema.GroupKind(rule.Parent)
		for _, c := range rule.Children {
			added := child(c.APIVersion, c.Kind, byOwner)
			if c.BySelector {
				added.link = bySelector
			}
			if !slices.ContainsFunc(r[parent], func(known childRule) bool { return known.kind == added.kind }) {
				r[parent] = append(slices.Clip(r[parent]), added)
			}
		}
	}
	return nil
}

// leadsTo reports whether a kind is wanted, or can have a wanted descendant within depth generations.
func (r rules) leadsTo(kind live.Ref, wanted func(live.Ref) bool, depth int) bool {
	return wanted(kind) || depth > 0 && slices.ContainsFunc(r[kind.GroupKind], func(c childRule) bool { return r.leadsTo(c.kind, wanted, depth-1) })
}
