// Package promcheck answers the calls of vela/metrics.
package promcheck

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

const queryTimeout = 30 * time.Second

// noteStreak holds "true" or "false", and since when each check has found the condition so.
const noteStreak = "streak"

// Functions returns vela/metrics and its flat spelling. No reply may be longer than replyBytes.
func Functions(replyBytes int64) call.Table {
	check := call.Typed(checker{
		client: web.Client{Transport: web.Transport(nil), Timeout: queryTimeout, ReplyBytes: replyBytes}, now: time.Now,
	}.check)
	return call.Table{
		{Provider: "metrics", Function: "promCheck"}:       check,
		{Provider: call.ProviderOp, Function: "promCheck"}: check,
	}
}

type checker struct {
	client web.Client
	now    func() time.Time
}

type params struct {
	Endpoint     string `json:"metricEndpoint"`
	Query        string `json:"query"`
	Condition    string `json:"condition"`
	Duration     string `json:"duration"`
	FailDuration string `json:"failDuration"`
}

type checkResult struct {
	Result  bool   `json:"result"`
	Failed  bool   `json:"failed"`
	Message string `json:"message"`
}

func (k checker) check(ctx context.Context, c *call.Call, p params) (v checkResult, err error) {
	condition, err := parseCondition(p.Condition)
	if err != nil {
		return v, err
	}
	toPass, err := parseDuration("duration", p.Duration)
	if err != nil {
		return v, err
	}
	toFail, err := parseDuration("failDuration", p.FailDuration)
	if err != nil {
		return v, err
	}
	value, err := query(ctx, k.client, p.Endpoint, p.Query)
	if err != nil {
		if _, found, _ := c.Note(noteStreak); found {
			c.Remember(noteStreak, "") // time in which nothing could be seen proves nothing
		}
		return v, err
	}
	holds := condition.holds(value)
	lasted, err := k.streak(c, holds)
	if err != nil {
		return v, err
	}
	// The message holds no time, so that a check with the same result causes no status write.
	seen := "the query gives " + strconv.FormatFloat(value, 'f', -1, 64)
	switch {
	case holds && lasted >= toPass:
		return checkResult{Result: true, Message: fmt.Sprintf("%s, and has been %s for %s", seen, condition, toPass)}, nil
	case holds:
		return checkResult{Message: fmt.Sprintf("%s, which is %s; the check passes once that has lasted %s", seen, condition, toPass)}, nil
	case lasted >= toFail:
		return checkResult{Failed: true, Message: fmt.Sprintf("%s, and has not been %s for %s", seen, condition, toFail)}, nil
	default:
		return checkResult{Message: fmt.Sprintf("%s, which is not %s; the check fails once that has lasted %s", seen, condition, toFail)}, nil
	}
}

// streak returns for how long the checks have found the same as this one.
func (k checker) streak(c *call.Call, holds bool) (time.Duration, error) {
	now, finding := k.now(), strconv.FormatBool(holds)+" "
	note, _, err := c.Note(noteStreak)
	if err != nil {
		return 0, err
	}
	if text, same := strings.CutPrefix(note, finding); same {
		if since, err := time.Parse(time.RFC3339Nano, text); err == nil {
			return now.Sub(since), nil
		}
	}
	c.Remember(noteStreak, finding+now.UTC().Format(time.RFC3339Nano))
	return 0, nil
}

func parseDuration(field, text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, redact.Safe(field + " must be a duration, such as 5m")
	}
	return duration, nil
}
