package application

import (
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// invalidError is a fault that only an edit can mend, so the pass is not retried.
type invalidError struct{ message string }

func (e *invalidError) Error() string { return e.message }

// supported refuses what this version cannot honour. Delivering the rest could overwrite or delete what a policy protects.
func supported(spec *v1beta1.ApplicationSpec) error {
	refuse := func(format string, args ...any) error {
		return &invalidError{fmt.Sprintf(format, args...) + " not supported by this version; nothing was changed"}
	}
	if len(spec.Policies) > 0 {
		return refuse("policies, such as this one of type %q, are", spec.Policies[0].Type)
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
