package apply

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// scope is what goes with a Namespace, or with a CRD: the objects of one cluster that have that namespace, or that kind.
type scope struct {
	cluster, namespace string
	kind               schema.GroupKind
}

func scopesOf(key live.Key) []scope {
	return []scope{{cluster: key.Cluster, namespace: key.Namespace}, {cluster: key.Cluster, kind: key.GroupKind}}
}

// ProtectContents keeps the deletion of a Namespace or a CRD from taking along what is to stay. One that contains an object
// which a policy keeps, others share, or is wanted and holds data, is released. One that contains any other wanted object, or one that
// waits for confirmation, is past a rule's consent. lasting holds those of wanted that outlive revisions.
// The result has an error for each that could not be checked, and so must not go yet.
func (a *Applier) ProtectContents(ctx context.Context, owner types.NamespacedName, removals []*prune.Removal, wanted, lasting sets.Set[live.Key]) map[live.Key]error {
	var containers []*prune.Removal
	for _, r := range removals {
		if r.Ref.IsPrerequisite() && !r.Orphan && !r.Passive {
			containers = append(containers, r)
		}
	}
	if len(containers) == 0 {
		return nil
	}
	contents, occupied, kept := map[scope][]*prune.Removal{}, sets.New[scope](), sets.New[scope]()
	for _, r := range removals {
		for _, s := range scopesOf(r.Ref.Key) {
			contents[s] = append(contents[s], r)
		}
	}
	for key := range wanted {
		occupied.Insert(scopesOf(key)...)
		if lasting.Has(key) || policy.RiskOf(key.GroupKind) != "" {
			kept.Insert(scopesOf(key)...)
		}
	}
	failures := map[live.Key]error{}
	for _, container := range containers {
		object, err := a.cluster.Get(ctx, container.Ref)
		if object != nil && !object.Deleting {
			s := scopeOf(container.Ref, object)
			*container = container.Containing(occupied.Has(s), kept.Has(s))
			err = a.protect(ctx, owner, container, contents[s])
		}
		if err != nil {
			failures[container.Ref.Key] = fmt.Errorf("removing %s: %w", container.Ref, err)
		}
	}
	return failures
}

func scopeOf(container live.Ref, object *live.Object) scope {
	if container.GroupKind == live.NamespaceKind {
		return scope{cluster: container.Cluster, namespace: container.Name}
	}
	spec := gjson.GetBytes(object.JSON, "spec")
	return scope{cluster: container.Cluster, kind: schema.GroupKind{Group: spec.Get("group").Str, Kind: spec.Get("names.kind").Str}}
}

func (a *Applier) protect(ctx context.Context, owner types.NamespacedName, container *prune.Removal, contents []*prune.Removal) error {
	for _, content := range contents {
		switch outcome, err := a.PreviewRemoval(ctx, owner, *content); {
		case err != nil:
			return err
		case outcome.Object == nil, outcome.Object.Deleting, outcome.Action == prune.Delete && !content.Passive:
		case outcome.Action == prune.Hold && !content.Passive:
			*container = container.Containing(true, false)
		default:
			*container = container.Containing(true, true)
			return nil
		}
	}
	return nil
}
