package promcheck

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/prometheus/common/model"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

// answer is the reply of Prometheus's query API.
type answer struct {
	Status string `json:"status"`
	Error  string `json:"error"`
	Data   struct {
		Type   string          `json:"resultType"`
		Result json.RawMessage `json:"result"`
	} `json:"data"`
}

// query returns the one number that an instant query gives.
func query(ctx context.Context, client web.Client, endpoint, expression string) (float64, error) {
	address, err := url.Parse(endpoint)
	if err != nil {
		return 0, redact.Safe("metricEndpoint is not a valid URL")
	}
	address = address.JoinPath("api/v1/query")
	arguments := address.Query()
	arguments.Set("query", expression)
	address.RawQuery = arguments.Encode()
	reply, err := client.Do(ctx, web.Request{Method: http.MethodGet, URL: address.String()})
	if err != nil {
		return 0, err
	}
	var a answer
	if json.Unmarshal([]byte(reply.Body), &a) != nil || a.Status == "" {
		return 0, redact.Safe(fmt.Sprintf("the reply, with status %d, is not one of Prometheus", reply.StatusCode))
	}
	if a.Status != "success" {
		return 0, fmt.Errorf("%w: %.500s", redact.Safe("the query failed"), a.Error)
	}
	if reply.StatusCode >= http.StatusBadRequest {
		return 0, redact.Safe(fmt.Sprintf("the query was answered with status %d", reply.StatusCode))
	}
	return a.number()
}

func (a answer) number() (float64, error) {
	switch a.Data.Type {
	case model.ValScalar.String():
		var scalar model.Scalar
		err := json.Unmarshal(a.Data.Result, &scalar)
		return float64(scalar.Value), err
	case model.ValVector.String():
		var vector []model.Sample
		if err := json.Unmarshal(a.Data.Result, &vector); err != nil {
			return 0, err
		}
		if len(vector) != 1 {
			return 0, redact.Safe(fmt.Sprintf("the query gives %d series, and must give one", len(vector)))
		}
		if vector[0].Histogram == nil {
			return float64(vector[0].Value), nil
		}
	}
	return 0, redact.Safe("the query must give one number, and not a range, a histogram or a string")
}
