package steps

import (
	"context"
	"encoding/json"

	"mizzen.dev/mizzen/internal/deliver/helm"
)

// ChartRenderer is a *helm.Renderer, or with no cluster a *helm.Offline.
type ChartRenderer interface {
	Render(context.Context, helm.Params) (helm.Result, error)
}

// renderChart answers helm.#Render. Nothing is installed unless the template gives what it returns as outputs.
func renderChart(charts ChartRenderer) function {
	if charts == nil {
		return failing("only the controller renders Helm charts")
	}
	return function{run: func(ctx context.Context, raw json.RawMessage) (r reply, err error) {
		params, err := decode[helm.Params](raw)
		if err != nil {
			return r, err
		}
		result, err := charts.Render(ctx, params)
		if err == nil {
			r.value, err = json.Marshal(result)
		}
		r.secret = result.Sensitive
		return r, err
	}}
}
