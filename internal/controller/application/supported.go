package application

import (
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/render"
)

// invalidError is a fault that only an edit can mend, so the pass is not retried.
type invalidError struct{ message string }

func (e *invalidError) Error() string { return e.message }

// supported refuses what this version cannot honour. Delivering the rest could overwrite or delete what a policy protects.
func supported(snapshot *v1beta1.Snapshot) error {
	refuse := func(format string, args ...any) error {
		return &invalidError{fmt.Sprintf(format, args...) + " not supported by this version; nothing was changed"}
	}
	spec := &snapshot.Application.Spec
	for _, policy := range spec.Policies {
		if def := render.FindPolicy(&snapshot.Definitions, policy.Type); render.IsBuiltInPolicy(policy.Type) || def != nil && def.Scope != "" {
			return refuse("policies of type %q are", policy.Type)
		}
	}
	if w := spec.Workflow; w != nil && (w.Ref != "" || len(w.Steps) > 0) {
		return refuse("explicit workflow steps are")
	}
	for _, component := range spec.Components {
		if len(component.Inputs) > 0 {
			return refuse("component %q: inputs are", component.Name)
		}
	}
	return nil
}
