package library

import (
	"cmp"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// resolve asks the catalog, which takes whole Applications, about one use. It returns nil for a built-in
// policy or step that has no definition.
func (l *Library) resolve(ctx context.Context, app metav1.ObjectMeta, use catalog.Use) (client.Object, error) {
	var spec v1beta1.ApplicationSpec
	reader := &l.store
	switch use.Kind {
	case v1beta1.DefinitionComponent:
		spec.Components = []v1beta1.Component{{Type: use.Type}}
	case v1beta1.DefinitionTrait:
		carrier := &v1beta1.ComponentDefinition{ObjectMeta: metav1.ObjectMeta{Name: "carrier"}}
		spec.Components = []v1beta1.Component{{Type: carrier.Name, Traits: []v1beta1.Trait{{Type: use.Type}}}}
		reader = &store{objects: []client.Object{carrier}, under: reader}
	case v1beta1.DefinitionPolicy:
		spec.Policies = []v1beta1.ApplicationPolicy{{Type: use.Type}}
	default:
		spec.Workflow = &v1beta1.ApplicationWorkflow{Steps: []v1alpha1.Step{{SubStep: v1alpha1.SubStep{Type: use.Type}}}}
	}
	found, err := catalog.New(reader, l.store.systemNamespace).Resolve(ctx, &v1beta1.Application{ObjectMeta: app, Spec: spec})
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without the name of the made-up part
	}
	return cmp.Or(anyOf(found.TraitDefinitions), anyOf(found.ComponentDefinitions), anyOf(found.WorkloadDefinitions),
		anyOf(found.PolicyDefinitions), anyOf(found.WorkflowStepDefinitions)), nil
}

func anyOf[D client.Object](definitions map[string]D) client.Object {
	for _, definition := range definitions {
		return definition
	}
	return nil
}

// AddTo puts the definition where the renderer looks for a type.
func (d *Definition) AddTo(all *v1beta1.Definitions, typ string) {
	add(&all.ComponentDefinitions, typ, d.Object)
	add(&all.WorkloadDefinitions, typ, d.Object)
	add(&all.TraitDefinitions, typ, d.Object)
	add(&all.PolicyDefinitions, typ, d.Object)
	add(&all.WorkflowStepDefinitions, typ, d.Object)
}

// add does nothing with an object of another kind.
func add[D client.Object](into *map[string]D, key string, object client.Object) {
	if definition, ok := object.(D); ok {
		if *into == nil {
			*into = map[string]D{}
		}
		(*into)[key] = definition
	}
}
