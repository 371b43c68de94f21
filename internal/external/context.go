package external

import "context"

type controllerKey struct{}

// WithController names the controller that makes the requests under ctx, so that metrics can count them by controller.
func WithController(ctx context.Context, controller string) context.Context {
	return context.WithValue(ctx, controllerKey{}, controller)
}

// ControllerFrom returns the name that WithController was given, if any.
func ControllerFrom(ctx context.Context) string {
	name, _ := ctx.Value(controllerKey{}).(string)
	return name
}
