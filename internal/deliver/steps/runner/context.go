package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/fields"
)

// keyVariables holds CUE text. We write JSON, which is CUE too.
const keyVariables = "vars"

// runContext is what a run remembers: its variables, and notes of its steps.
type runContext struct {
	stored
	// variables holds users' values by name. sensitive names those that may come from a Secret.
	variables map[string]any
	sensitive map[string]bool
	lost      bool
	// changes and saved count.
	changes, saved int
}

// open loads the context at its first use, so that a run which needs none costs no request.
func (r *Run) open(ctx context.Context) (*runContext, error) {
	if r.context != nil {
		return r.context, nil
	}
	found, exists, err := r.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the run's context: %w", err)
	}
	c := &runContext{stored: found, variables: map[string]any{}, sensitive: map[string]bool{}}
	if r.Status.ContextBackend == nil {
		c.plain, c.secret = map[string]string{}, map[string]string{} // what is there is an earlier run's
	} else {
		c.lost = !exists
	}
	for _, sensitive := range []bool{false, true} {
		variables, err := r.readVariables(ctx, c.part(sensitive)[keyVariables])
		if err != nil {
			return nil, fmt.Errorf("reading the run's variables: %w", err)
		}
		for name, value := range variables {
			c.variables[name], c.sensitive[name] = value, sensitive
		}
	}
	r.context = c
	return c, nil
}

// readVariables needs an evaluator only for what vela-core or its command line wrote.
func (r *Run) readVariables(ctx context.Context, text string) (variables map[string]any, err error) {
	data := []byte(text)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	if !json.Valid(data) {
		answer, err := r.ask(ctx, cueeval.StepRequest{Report: &cueeval.StepReport{Expressions: []string{text}}})
		if err != nil {
			return nil, err
		}
		if len(answer.Values) == 0 || answer.Values[0].JSON == nil {
			return nil, errors.New("they are not concrete CUE")
		}
		data = answer.Values[0].JSON
	}
	return variables, decode(data, &variables)
}

// decode keeps numbers as they are written.
func decode[T any](data json.RawMessage, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (c *runContext) part(sensitive bool) map[string]string {
	if sensitive {
		return c.secret
	}
	return c.plain
}

// variable returns the value at a path such as db.ports[0].
func (c *runContext) variable(path string) (value json.RawMessage, sensitive, found bool) {
	held, found := fields.GetPath(c.variables, path)
	if !found {
		return nil, false, false
	}
	value, _ = json.Marshal(held) // it was decoded from JSON
	return value, c.sensitive[fields.Root(path)], true
}

// setVariable overwrites, since a step that is tried again may give another value.
func (c *runContext) setVariable(path string, value json.RawMessage, sensitive bool) error {
	name := fields.Root(path)
	sensitive = sensitive || name != path && c.sensitive[name]
	if old, wasSensitive, found := c.variable(path); found && wasSensitive == sensitive && bytes.Equal(old, value) {
		return nil
	}
	var decoded any
	if err := decode(value, &decoded); err != nil {
		return err
	}
	if err := fields.SetPath(c.variables, path, decoded); err != nil {
		return fmt.Errorf("variable %q: %w", path, err)
	}
	c.sensitive[name] = sensitive
	c.changes++
	return nil
}

func (c *runContext) note(key, value string, sensitive bool) {
	if old, found := c.part(sensitive)[key]; !found || old != value {
		c.part(sensitive)[key] = value
		c.changes++
	}
}

func (c *runContext) forget(key string) {
	for _, part := range []map[string]string{c.plain, c.secret} {
		if _, found := part[key]; found {
			delete(part, key)
			c.changes++
		}
	}
}

// Save stores what has changed. It must succeed before status records a step that made the change.
func (r *Run) Save(ctx context.Context) error {
	c, unsaved := r.context, r.unsaved
	r.unsaved = nil
	if c == nil || c.changes == c.saved {
		return nil
	}
	for _, sensitive := range []bool{false, true} {
		own := maps.Clone(c.variables)
		maps.DeleteFunc(own, func(name string, _ any) bool { return c.sensitive[name] != sensitive })
		encoded, err := json.Marshal(own)
		if err != nil {
			return err
		}
		c.part(sensitive)[keyVariables] = string(encoded)
		if sensitive && len(own) == 0 {
			delete(c.secret, keyVariables)
		}
	}
	if err := r.store(ctx, &c.stored); err != nil {
		r.context = nil // what could not be stored must not keep later steps from storing theirs
		for step, calls := range unsaved {
			r.Memory.park(step, calls)
		}
		return fmt.Errorf("saving the run's context: %w", err)
	}
	c.saved = c.changes
	return nil
}
