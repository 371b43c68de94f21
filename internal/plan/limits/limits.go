// Package limits bounds what one Application may ask for. Admission, the controller and preflight all check with it.
package limits

import (
	"cmp"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Limits are the flags of the same names. The errors quote them.
type Limits struct {
	Components, Steps, RenderedObjects int
	RenderedBytes                      int64
}

// CheckComponents fails if an Application has too many components.
func (l Limits) CheckComponents(count int) error {
	if count > l.Components {
		return fmt.Errorf("the Application has %d components, and the limit is %d (--max-components)", count, l.Components)
	}
	return nil
}

// CheckSteps fails if a workflow has too many steps.
func (l Limits) CheckSteps(count int) error {
	if count > l.Steps {
		return fmt.Errorf("the workflow has %d steps, and the limit is %d (--max-steps)", count, l.Steps)
	}
	return nil
}

// CheckWorkflow makes both checks for the steps of a revision.
func (l Limits) CheckWorkflow(snapshot *v1beta1.Snapshot, steps *workflow.Plan) error {
	return both(l.CheckComponents(len(snapshot.Application.Spec.Components)), l.CheckSteps(len(steps.Steps)))
}

// CheckRendered fails if an Application renders too much.
func (l Limits) CheckRendered(size Size) error {
	const over = "the Application renders more than the limit of %d %s"
	var objects, bytes error
	if size.Objects > l.RenderedObjects {
		objects = fmt.Errorf(over, l.RenderedObjects, "objects (--max-rendered-objects)")
	}
	if size.Bytes > l.RenderedBytes {
		bytes = fmt.Errorf(over, l.RenderedBytes, "bytes (--max-rendered-bytes)")
	}
	return both(objects, bytes)
}

// both names two exceeded limits in one line, so that raising the first does not only reveal the second.
func both(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return fmt.Errorf("%w; %w", first, second)
}

// Size is how much has been rendered.
type Size struct {
	Objects int
	Bytes   int64
}

// Add counts objects, by the length of their JSON.
func (s *Size) Add(objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		encoded, err := json.Marshal(object.Object)
		if err != nil {
			return err
		}
		s.Objects++
		s.Bytes += int64(len(encoded))
	}
	return nil
}
