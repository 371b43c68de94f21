package testenv

import (
	"context"
	"errors"
)

// InstallDefinitions creates the built-in definitions in a namespace.
func (e *Env) InstallDefinitions(context.Context, string) error {
	return errors.New("this checkout has no built-in definitions")
}
