package app

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/cueeval"
)

// templates holds the two ways to evaluate a template.
type templates struct {
	// calling makes the calls that templates ask for. trial makes none that does I/O, and answers with the call instead.
	calling, trial cueeval.Evaluator
}

func newTemplates(_ context.Context, _ ctrl.Manager, evaluator cueeval.Evaluator, _ config.Settings) (templates, error) {
	return templates{calling: evaluator, trial: evaluator}, nil
}
