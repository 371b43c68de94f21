package definitions_test

import (
	"context"
	"encoding/json"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// withStandInChart answers helm.#Render with one object, which shows what the call was given.
type withStandInChart struct{ cueeval.Evaluator }

func (e withStandInChart) Component(ctx context.Context, req cueeval.ComponentRequest) (cueeval.ComponentAnswer, error) {
	answer, err := e.Evaluator.Component(ctx, req)
	if err != nil || answer.Call == nil || answer.Call.Provider != "helm" {
		return answer, err
	}
	var given map[string]any
	if err := json.Unmarshal(answer.Call.Params, &given); err != nil {
		return answer, err
	}
	delete(given, "options") // KubeVela's definition adds a cache key for each component
	value, err := json.Marshal(map[string]any{"resources": []any{
		map[string]any{"apiVersion": "example.com/v1", "kind": "Call", "metadata": map[string]any{"name": "render"}, "spec": given},
	}})
	if err != nil {
		return answer, err
	}
	req.Results = []cueeval.Result{{Site: answer.Call.Site, Value: value}}
	return e.Evaluator.Component(ctx, req)
}
