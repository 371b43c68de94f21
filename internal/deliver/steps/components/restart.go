package components

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// restartParams has exactly one field set: a time in RFC 3339, or a duration.
type restartParams struct {
	At    string `json:"at"`
	After string `json:"after"`
	Every string `json:"every"`
}

// annotation returns the value of the restart annotation that asks for the same.
func (p restartParams) annotation(now time.Time) (string, error) {
	switch p {
	case restartParams{}:
	case restartParams{At: p.At}:
		_, err := time.Parse(time.RFC3339, p.At)
		return p.At, err
	case restartParams{After: p.After}:
		delay, err := time.ParseDuration(p.After)
		return now.Add(delay).UTC().Format(time.RFC3339), err
	case restartParams{Every: p.Every}:
		if restart, err := workflow.ParseRestart(p.Every); err != nil || restart.IsOnce() {
			return "", fmt.Errorf("the period %q is not a positive duration", p.Every)
		}
		return p.Every, nil
	}
	return "", errors.New("give exactly one of at, after and every")
}

func restartWorkflow(ctx context.Context, c *call.Call, params restartParams) (call.Reply, error) {
	when, err := params.annotation(time.Now())
	if err != nil {
		return call.Reply{}, &render.InvalidError{Problem: err.Error()}
	}
	return call.Reply{}, c.Controller.RequestRestart(ctx, when)
}
