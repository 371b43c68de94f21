// Package dates answers the calls of vela/time.
package dates

import (
	"cmp"
	"context"
	"time"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
)

// Functions returns vela/time and its flat spellings.
func Functions() call.Table {
	toTimestamp, toDate := call.Typed(timestampOf), call.Typed(dateOf)
	return call.Table{
		{Provider: "time", Function: "timestamp"}:          toTimestamp,
		{Provider: "time", Function: "date"}:               toDate,
		{Provider: call.ProviderOp, Function: "timestamp"}: toTimestamp,
		{Provider: call.ProviderOp, Function: "date"}:      toDate,
	}
}

type date struct {
	Date string `json:"date"`
}

type timestamp struct {
	Timestamp int64 `json:"timestamp"`
}

type params struct {
	date
	timestamp
	Layout string `json:"layout"`
}

func (p params) layout() string { return cmp.Or(p.Layout, time.RFC3339) }

func timestampOf(_ context.Context, _ *call.Call, p params) (timestamp, error) {
	parsed, err := time.Parse(p.layout(), p.Date)
	if err != nil {
		return timestamp{}, redact.WithSummary(err, "the date does not fit the layout")
	}
	return timestamp{parsed.Unix()}, nil
}

func dateOf(_ context.Context, _ *call.Call, p params) (date, error) {
	return date{time.Unix(p.Timestamp, 0).UTC().Format(p.layout())}, nil
}
