package deliver

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"mizzen.dev/mizzen/internal/kube/live"
)

// Admission reads some kinds from a cache, which has an object a moment after it is written. If it takes longer, the step is retried.
const (
	dependencyPoll     = 100 * time.Millisecond
	dependencyPatience = time.Second
)

// sendDependencies is for a dry run that was refused for lack of another object of its request, such as a RoleBinding's for lack of its Role.
// If nothing else is wrong with the request, it writes only what is lacking, and repeats the dry run. It returns the objects that are left to write.
func (b *batch) sendDependencies(ctx context.Context, objects []*rendered) []*rendered {
	var blocked []*rendered
	lacking := sets.New[live.Key]()
	for request, err := range b.errs {
		if !live.MayLackDependency(err) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(objects), func(o *rendered) bool { return o.request != request })
		refused := slices.DeleteFunc(slices.Clone(own), func(o *rendered) bool { return o.err == nil })
		hasOwnFault := func(o *rendered) bool {
			return !live.MayLackDependency(o.err) || len(unwrittenDependencies(own, o)) == 0
		}
		if i := slices.IndexFunc(refused, hasOwnFault); i >= 0 {
			b.errs[request] = refused[i].err // the lack of a dependency is nothing that a user could fix
		} else if len(refused) > 0 {
			b.errs[request], blocked = nil, append(blocked, refused...)
			lacking = lacking.Union(unwrittenDependencies(own, refused...))
		}
	}
	if len(blocked) == 0 {
		return objects
	}
	b.checkLimits(b.remaining(objects), b.d.Inventory().Recorded()) // it has left out the requests that had failed
	dependencies, rest := partition(objects, lacking)
	b.recordAndWrite(ctx, dependencies)
	b.repeatDryRun(ctx, b.remaining(blocked))
	return rest
}

// repeatDryRun tries objects again, until the server has seen their dependencies.
func (b *batch) repeatDryRun(ctx context.Context, objects []*rendered) {
	before := slices.Clone(b.errs)
	patience, cancel := context.WithTimeout(ctx, dependencyPatience)
	defer cancel()
	// If the wait runs out, the last refusal stands.
	_ = wait.PollUntilContextCancel(patience, dependencyPoll, true, func(context.Context) (bool, error) {
		copy(b.errs, before)
		b.compareAndDryRun(ctx, objects)
		objects = slices.DeleteFunc(objects, func(o *rendered) bool { return o.err == nil })
		return !slices.ContainsFunc(objects, func(o *rendered) bool { return live.MayLackDependency(o.err) }), nil
	})
}

// unwrittenDependencies returns those of the objects that need a write, and that any of the dependents depends on.
func unwrittenDependencies(objects []*rendered, dependents ...*rendered) sets.Set[live.Key] {
	var dependencies live.Dependencies
	for _, o := range dependents {
		dependencies = append(dependencies, live.DependenciesOf(o.object)...)
	}
	keys := sets.New[live.Key]()
	for _, o := range objects {
		if o.change != nil && dependencies.Has(o.manifest.Ref.Key) {
			keys.Insert(o.manifest.Ref.Key)
		}
	}
	return keys
}

func partition(objects []*rendered, keys sets.Set[live.Key]) (selected, rest []*rendered) {
	for _, o := range objects {
		if keys.Has(o.manifest.Ref.Key) {
			selected = append(selected, o)
		} else {
			rest = append(rest, o)
		}
	}
	return selected, rest
}
