package deliver

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

// StepTemplate gives the source of a workflow step its properties and its context.
func (d *Delivery) StepTemplate(step render.Step, source string, properties *runtime.RawExtension) (template cueeval.Template, err error) {
	input := d.input(Unit{})
	if input.ClusterVersion, err = d.ClusterVersion(); err != nil {
		return template, err
	}
	return d.shared.Renderer.StepTemplate(input, step, source, properties)
}

// Fields returns the objects as the expressions of outputs see them.
func (o Observed) Fields() map[string]json.RawMessage {
	fields := map[string]json.RawMessage{"outputs": cueeval.Object(o.Outputs)}
	if o.Output != nil {
		fields["output"] = o.Output
	}
	return fields
}
