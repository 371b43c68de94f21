package testenv

import (
	"context"
	"fmt"

	"mizzen.dev/mizzen/definitions"
)

// InstallDefinitions creates the built-in definitions in a namespace.
func (e *Env) InstallDefinitions(ctx context.Context, namespace string) error {
	objects, err := definitions.Objects(namespace)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := e.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}
