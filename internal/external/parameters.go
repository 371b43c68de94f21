package external

import (
	"errors"
	"strings"

	kjson "sigs.k8s.io/json"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// Decode reads a request's parameters, and refuses any for which into has no field.
func (r Request) Decode(into any) error {
	unknown, err := kjson.UnmarshalStrict(r.Parameters, into)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return Invalid(extensions.ReasonInvalidParameters, "parameters: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return nil
}
