package query

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// maxDepth ends rules that go in a circle.
const maxDepth = 5

// node is an object with those that it has made.
type node struct {
	Cluster string `json:"cluster"`
	identity
	UID      types.UID    `json:"uid"`
	Created  metav1.Time  `json:"creationTimestamp"`
	Deleted  *metav1.Time `json:"deletionTimestamp,omitempty"`
	Health   health       `json:"healthStatus"`
	Details  *details     `json:"additionalInfo,omitempty"`
	Children []*node      `json:"leafNodes,omitempty"`

	ref         live.Ref
	object      *live.Object
	annotations map[string]string
}

// home is the cluster in which to look for whatever the object refers to.
func (n *node) home() kube.Cluster { return kube.Cluster(n.Cluster) }

// all yields each node of the tree after its parent, and with it. The root counts as its own parent.
func (n *node) all() iter.Seq2[*node, *node] {
	return func(yield func(parent, n *node) bool) { n.walk(n, yield) }
}

func (n *node) walk(parent *node, yield func(parent, n *node) bool) bool {
	return yield(parent, n) && !slices.ContainsFunc(n.Children, func(c *node) bool { return !c.walk(n, yield) })
}

// grower reads only the branches that can bear a wanted kind, so a step needs no right to the others.
type grower struct {
	*kube.Reader
	rules  rules
	wanted func(live.Ref) bool
	// listed keeps the lists that several parents share.
	listed map[listKey][]*unstructured.Unstructured
	// objects holds what each of those was decoded from.
	objects map[*unstructured.Unstructured]*live.Object
}

type listKey struct {
	kind           live.Ref
	labels, fields string
}

// eachTree visits the delivered objects that are wanted or have wanted descendants.
func (s *survey) eachTree(ctx context.Context, wanted func(live.Ref) bool, visit func(deliver.Record, *node) error) error {
	rules, err := loadRules(ctx, s.call.Client.Cluster())
	if err != nil {
		return err
	}
	g := &grower{
		Reader: s.Reader, rules: rules, wanted: wanted,
		listed: map[listKey][]*unstructured.Unstructured{}, objects: map[*unstructured.Unstructured]*live.Object{},
	}
	for _, r := range s.records {
		tree, err := g.root(ctx, refOf(r))
		if err == nil && tree != nil {
			err = visit(r, tree)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *grower) root(ctx context.Context, ref live.Ref) (*node, error) {
	if !g.rules.leadsTo(ref, g.wanted, maxDepth) {
		return nil, nil
	}
	object, err := g.Get(ctx, ref)
	if kube.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	content, err := g.decode(object)
	if err != nil {
		return nil, err
	}
	return g.grow(ctx, ref.Cluster, content, maxDepth)
}

func (g *grower) decode(object *live.Object) (*unstructured.Unstructured, error) {
	content, err := object.Content()
	g.objects[content] = object
	return content, err
}

// grow returns nil for a branch without a wanted object.
func (g *grower) grow(ctx context.Context, cluster string, content *unstructured.Unstructured, depth int) (*node, error) {
	ref := live.RefOf(content)
	ref.Cluster = cluster
	var children []*node
	for _, rule := range g.rules[ref.GroupKind] {
		if depth == 0 || !g.rules.leadsTo(rule.kind, g.wanted, depth-1) {
			continue
		}
		rule.kind.Cluster = cluster
		found, err := g.childrenOf(ctx, content, rule)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			grown, err := g.grow(ctx, cluster, c, depth-1)
			if err != nil {
				return nil, err
			}
			if grown != nil {
				children = append(children, grown)
			}
		}
	}
	if len(children) == 0 && !g.wanted(ref) {
		return nil, nil
	}
	object := g.objects[content]
	return &node{
		Cluster: cmp.Or(cluster, oam.LocalCluster), identity: identity{content.GetAPIVersion(), ref.Kind, ref.Namespace, ref.Name},
		UID: object.UID, Created: content.GetCreationTimestamp(), Deleted: content.GetDeletionTimestamp(),
		Health: healthOf(content), Details: detailsOf(ref, object), Children: children,
		ref: ref, object: object, annotations: content.GetAnnotations(),
	}, nil
}

func (g *grower) childrenOf(ctx context.Context, parent *unstructured.Unstructured, rule childRule) (_ []*unstructured.Unstructured, err error) {
	key := listKey{kind: rule.kind}
	key.kind.Namespace = parent.GetNamespace()
	switch rule.link {
	case bySelector:
		key.labels, err = selectorOf(parent)
	case byName:
		key.fields = fields.OneTermEqualSelector("metadata.name", parent.GetName()).String()
	case byFluxLabels:
		group := parent.GroupVersionKind().Group
		key.kind.Namespace = ""
		key.labels, err = objcache.SelectorFor(map[string]string{group + "/name": parent.GetName(), group + "/namespace": parent.GetNamespace()})
	}
	if err != nil {
		return nil, fmt.Errorf("the children of %s: %w", live.RefOf(parent), err)
	}
	candidates, err := g.list(ctx, key)
	if rule.link == byName || rule.link == byFluxLabels {
		return candidates, err
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c *unstructured.Unstructured) bool {
		owners := c.GetOwnerReferences()
		adoptable := len(owners) == 0 && key.labels != ""
		return !adoptable && !slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return o.UID == parent.GetUID() })
	}), err
}

func (g *grower) list(ctx context.Context, key listKey) ([]*unstructured.Unstructured, error) {
	if known, found := g.listed[key]; found {
		return known, nil
	}
	listing, err := g.List(ctx, key.kind, metav1.ListOptions{LabelSelector: key.labels, FieldSelector: key.fields})
	if err != nil && !kube.IsAbsent(err) {
		return nil, err
	}
	contents := make([]*unstructured.Unstructured, len(listing.Objects))
	for i, object := range listing.Objects {
		contents[i], err = g.decode(object)
		if err != nil {
			return nil, err
		}
	}
	g.listed[key] = contents
	return contents, nil
}

func selectorOf(parent *unstructured.Unstructured) (string, error) {
	stored, _, _ := unstructured.NestedMap(parent.Object, "spec", "selector")
	var selector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &selector); err != nil {
		return "", err
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return "", err
	}
	return parsed.String(), nil
}
