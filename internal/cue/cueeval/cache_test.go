package cueeval

import (
	"context"
	"errors"
	"testing"
)

func TestLRUDropsTheLeastRecentlyUsed(t *testing.T) {
	c := newLRU[string, int](3 * (100 + entryOverhead))
	for _, key := range []string{"a", "b", "c"} {
		c.add(key, 0, 100)
	}
	c.get("a")
	c.add("double", 0, 200)
	c.add("too large", 0, 10_000)
	for key, want := range map[string]bool{"a": true, "b": false, "c": false, "double": true, "too large": false} {
		if _, got := c.get(key); got != want {
			t.Errorf("%q is kept: %t, want %t", key, got, want)
		}
	}
}

type counting struct {
	Evaluator
	calls int
	err   error
}

func (c *counting) Component(context.Context, ComponentRequest) (ComponentAnswer, error) {
	c.calls++
	return ComponentAnswer{}, c.err
}

func TestRememberKeepsAnswersButNotErrors(t *testing.T) {
	next := &counting{}
	e := Remember(next, 1<<20)
	for i, step := range []struct {
		parameter string
		err       error
		calls     int
	}{{`{"a":1}`, errors.New("down"), 1}, {`{"a":1}`, nil, 2}, {`{"a":1}`, nil, 2}, {`{"a":2}`, nil, 3}} {
		next.err = step.err
		_, err := e.Component(t.Context(), ComponentRequest{Component: template("", step.parameter)})
		if !errors.Is(err, step.err) || next.calls != step.calls {
			t.Errorf("step %d: error %v after %d calls, want %v after %d", i, err, next.calls, step.err, step.calls)
		}
	}
}
