package v1beta1

import "mizzen.dev/mizzen/api/core/unknown"

// These methods keep unknown fields. The type plain has the same fields and no methods, which ends the recursion.

// UnmarshalJSON implements json.Unmarshaler.
func (s *ApplicationSpec) UnmarshalJSON(data []byte) (err error) {
	type plain ApplicationSpec
	s.Unknown, err = unknown.Unmarshal(data, (*plain)(s))
	return err
}

// MarshalJSON implements json.Marshaler.
func (s ApplicationSpec) MarshalJSON() ([]byte, error) {
	type plain ApplicationSpec
	return unknown.Marshal((*plain)(&s), s.Unknown)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *ComponentDefinitionSpec) UnmarshalJSON(data []byte) (err error) {
	type plain ComponentDefinitionSpec
	s.Unknown, err = unknown.Unmarshal(data, (*plain)(s))
	return err
}

// MarshalJSON implements json.Marshaler.
func (s ComponentDefinitionSpec) MarshalJSON() ([]byte, error) {
	type plain ComponentDefinitionSpec
	return unknown.Marshal((*plain)(&s), s.Unknown)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *TraitDefinitionSpec) UnmarshalJSON(data []byte) (err error) {
	type plain TraitDefinitionSpec
	s.Unknown, err = unknown.Unmarshal(data, (*plain)(s))
	return err
}

// MarshalJSON implements json.Marshaler.
func (s TraitDefinitionSpec) MarshalJSON() ([]byte, error) {
	type plain TraitDefinitionSpec
	return unknown.Marshal((*plain)(&s), s.Unknown)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *PolicyDefinitionSpec) UnmarshalJSON(data []byte) (err error) {
	type plain PolicyDefinitionSpec
	s.Unknown, err = unknown.Unmarshal(data, (*plain)(s))
	return err
}

// MarshalJSON implements json.Marshaler.
func (s PolicyDefinitionSpec) MarshalJSON() ([]byte, error) {
	type plain PolicyDefinitionSpec
	return unknown.Marshal((*plain)(&s), s.Unknown)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *WorkflowStepDefinitionSpec) UnmarshalJSON(data []byte) (err error) {
	type plain WorkflowStepDefinitionSpec
	s.Unknown, err = unknown.Unmarshal(data, (*plain)(s))
	return err
}

// MarshalJSON implements json.Marshaler.
func (s WorkflowStepDefinitionSpec) MarshalJSON() ([]byte, error) {
	type plain WorkflowStepDefinitionSpec
	return unknown.Marshal((*plain)(&s), s.Unknown)
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Restrictions) UnmarshalJSON(data []byte) (err error) {
	type plain Restrictions
	r.Unknown, err = unknown.Unmarshal(data, (*plain)(r))
	return err
}

// MarshalJSON implements json.Marshaler.
func (r Restrictions) MarshalJSON() ([]byte, error) {
	type plain Restrictions
	return unknown.Marshal((*plain)(&r), r.Unknown)
}
