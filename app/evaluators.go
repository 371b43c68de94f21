package app

import (
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/cueeval"
)

func startEvaluators(config.Settings) (evaluator cueeval.Evaluator, stop func(), err error) {
	return cueeval.NewInProcess(), func() {}, nil
}
