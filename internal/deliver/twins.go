package deliver

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

// twins holds objects by their kind and name alone. One API server can be a member under two names, as while it is renamed.
type twins map[live.Key][]live.Ref

func anywhere(key live.Key) live.Key {
	key.Cluster = ""
	return key
}

func twinsOf(entries []v1beta1.ManagedResource) twins {
	all := twins{}
	for _, entry := range lastOfEach(entries) {
		ref := live.RefFrom(entry.ClusterObjectReference)
		all[anywhere(ref.Key)] = append(all[anywhere(ref.Key)], ref)
	}
	return all
}

// include reports whether an object is one of them, under another cluster's name.
func (t twins) include(ctx context.Context, objects *objcache.Cluster, ref live.Ref) (bool, error) {
	read := func(ref live.Ref) (*live.Object, error) {
		object, err := objects.Get(ctx, ref)
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		return object, nil
	}
	candidates := t[anywhere(ref.Key)]
	if len(candidates) == 0 {
		return false, nil
	}
	object, err := read(ref)
	if object == nil {
		return false, err
	}
	for _, candidate := range candidates {
		if twin, err := read(candidate); err != nil || twin != nil && twin.UID == object.UID {
			return err == nil, err
		}
	}
	return false, nil
}
