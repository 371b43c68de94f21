package application

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/restrict"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/process/fair"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// usesIndex finds Applications by the names of the definitions that they use.
const usesIndex = "uses"

// usesAnything is the key of an Application whose spec does not tell all that it uses: it names Workflows or Policies, or is rewritten.
const usesAnything = "*"

func usesOf(object client.Object) []string {
	app := object.(*v1beta1.Application)
	spec := catalog.WithRunSteps(&app.Spec, nil)
	names := catalog.TypesOf(&spec)
	if catalog.WorkflowObjectOf(&app.Spec) != "" || len(catalog.PolicyObjectsOf(&spec))+len(app.Status.AppliedApplicationPolicies) > 0 {
		names = append(names, usesAnything)
	}
	return names
}

func isUnparsed(app *v1beta1.Application) bool {
	return app.Status.Conditions.Get(v1beta1.ConditionParsed).Status != corev1.ConditionTrue
}

// usedEvents handles the events of definitions, Workflows and Policies.
func (r *reconciler) usedEvents() handler.Funcs {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, _ queue) {
			if !e.IsInInitialList {
				r.wakeUsers(ctx, e.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, _ queue) {
			if e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || !restrict.SameAnnotations(e.ObjectOld.GetAnnotations(), e.ObjectNew.GetAnnotations()) {
				r.wakeUsers(ctx, e.ObjectOld) // it may have been global
				r.wakeUsers(ctx, e.ObjectNew)
			}
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, _ queue) { r.wakeUsers(ctx, e.Object) },
	}
}

// wakeUsers wakes every Application that may use an object: the cached status may not show yet that one is waiting for it.
func (r *reconciler) wakeUsers(ctx context.Context, used client.Object) {
	r.definitionChanges.Add(1)
	name, isDefinition := used.GetName(), true
	keys := []client.MatchingFields{{usesIndex: usesAnything}}
	switch used := used.(type) {
	case *v1alpha1.Workflow, *v1alpha1.Policy:
		isDefinition = false
	case *v1beta1.DefinitionRevision:
		name = catalog.DefinitionName(used)
	case *v1beta1.PolicyDefinition:
		if used.Spec.Global && r.options.Policies.Scoped && r.options.Policies.Global {
			keys = append(keys, nil)
		}
	}
	options := []client.ListOption{client.UnsafeDisableDeepCopy}
	if !isDefinition || used.GetNamespace() != r.options.SystemDefinitionNamespace {
		options = append(options, client.InNamespace(used.GetNamespace()))
	}
	for _, key := range append(keys, client.MatchingFields{usesIndex: name}) {
		var users v1beta1.ApplicationList
		narrowed := slices.Clip(options)
		if key != nil {
			narrowed = append(narrowed, key)
		}
		if err := r.client.List(ctx, &users, narrowed...); err != nil {
			log.FromContext(ctx).Error(err, "Could not list the Applications that use an object", "object", used.GetName())
		}
		for i := range users.Items {
			app, priority := &users.Items[i], fair.PriorityResync
			if !isDefinition || revision.FollowsDefinitions(app) || revision.FollowsPolicies(app) || isUnparsed(app) {
				priority = fair.PriorityEdit
			}
			r.enqueue(client.ObjectKeyFromObject(app), priority)
		}
	}
}
