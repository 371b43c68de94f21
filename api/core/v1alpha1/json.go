package v1alpha1

import "mizzen.dev/mizzen/api/core/unknown"

// These methods keep unknown fields. The type plain has the same fields and no methods, which ends the recursion.

// UnmarshalJSON implements json.Unmarshaler.
func (w *Workflow) UnmarshalJSON(data []byte) (err error) {
	type plain Workflow
	w.Unknown, err = unknown.Unmarshal(data, (*plain)(w))
	return err
}

// MarshalJSON implements json.Marshaler.
func (w Workflow) MarshalJSON() ([]byte, error) {
	type plain Workflow
	return unknown.Marshal((*plain)(&w), w.Unknown)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Policy) UnmarshalJSON(data []byte) (err error) {
	type plain Policy
	p.Unknown, err = unknown.Unmarshal(data, (*plain)(p))
	return err
}

// MarshalJSON implements json.Marshaler.
func (p Policy) MarshalJSON() ([]byte, error) {
	type plain Policy
	return unknown.Marshal((*plain)(&p), p.Unknown)
}
