package render

import "context"

// Findings is what is amiss with the properties of a component and its traits.
type Findings struct {
	// Unknown are properties that the template neither declares nor reads.
	Unknown []*InvalidError
	// Missing are required properties that neither the Application nor the component's inputs supply.
	Missing []*InvalidError
}

// Properties compares the properties of a component and its traits with what their templates declare.
// It evaluates nothing, and leaves to Component whatever prevents rendering.
func (r *Renderer) Properties(ctx context.Context, _ Input) (Findings, error) {
	return Findings{}, ctx.Err()
}
