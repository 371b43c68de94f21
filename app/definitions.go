package app

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/cueeval"
)

func addDefinitionControllers(ctrl.Manager, cueeval.Evaluator, config.Settings) error { return nil }
