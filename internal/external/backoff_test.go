package external

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestDelaysDoubleUpToTheLimitOfTheirKind(t *testing.T) {
	failures, polls := NewFailureLimiter[string](), NewPollLimiter[string]()
	after := func(failure *Error) func(string) time.Duration {
		return func(key string) time.Duration { return RetryDelay(failure, failures.When(key), time.Hour) }
	}
	for name, c := range map[string]struct {
		delay   func(key string) time.Duration
		seconds []float64
	}{
		"a missing object": {after(Missing("", "")), []float64{1, 2, 4, 8, 16, 30, 30, 30, 30, 30}},
		"any other error":  {after(Classify(errors.New(""))), []float64{1, 2, 4, 8, 16, 32, 64, 128, 180, 180}},
		"Retry-After":      {after(&Error{After: 10 * time.Second}), []float64{10, 10, 10, 10, 16, 32, 64, 128, 180, 180}},
		"a poll":           {polls.When, []float64{1, 2, 4, 8, 16, 32, 60, 60, 60, 60}},
	} {
		var got []float64
		for range c.seconds {
			got = append(got, c.delay(name).Seconds())
		}
		if !slices.Equal(got, c.seconds) {
			t.Errorf("%s: got %v, want %v", name, got, c.seconds)
		}
	}
}

func TestWhatNeedsAChangeWaitsForTheResync(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 100 {
		delay := RetryDelay(Invalid("", ""), time.Second, time.Hour)
		seen[delay] = true
		if delay < time.Hour || delay > 75*time.Minute {
			t.Fatalf("the delay is %s", delay)
		}
	}
	if len(seen) == 1 {
		t.Error("the delay has no jitter")
	}
}
