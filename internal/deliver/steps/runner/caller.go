package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/kube/live"
)

// usage is what an evaluation has used toward its limits.
type usage struct {
	cpu   time.Duration
	bytes int64
}

// caller implements call.Runner for one call.
type caller struct {
	*evaluation
	site     cueeval.Site
	params   json.RawMessage
	hasPatch bool
	// ctx serves the methods that take none.
	ctx context.Context
}

var plainKey = regexp.MustCompile(`^[-_a-zA-Z0-9]{1,100}$`)

// key names a note of this call's in the context.
func (c *caller) key(note string) string {
	field := c.site.String()
	if !plainKey.MatchString(field) {
		field = fmt.Sprintf("%.8x", sha256.Sum256([]byte(field)))
	}
	if !plainKey.MatchString(note) {
		note = fmt.Sprintf("%.8x", sha256.Sum256([]byte(note)))
	}
	return c.task.Status.ID + "." + field + "." + note
}

func (c *caller) Note(key string) (value string, found bool, err error) {
	held, err := c.open(c.ctx)
	if err != nil {
		return "", false, err
	}
	value, found = c.Memory.notes[c.key(key)]
	if found {
		held.note(c.key(key), value, false)
	}
	value, found = held.plain[c.key(key)]
	return value, found, nil
}

func (c *caller) Remember(key, value string) {
	if c.Memory.notes == nil {
		c.Memory.notes = map[string]string{}
	}
	c.Memory.notes[c.key(key)] = value
	_, _, _ = c.Note(key) // which puts it into the context, now or when it is next asked for
}

func (c *caller) Applied() *deliver.Applied {
	step, site, inputs := c.task.Status.ID, c.site.String(), sha256.Sum256(c.params)
	if c.Memory.applied == nil {
		c.Memory.applied = map[string]map[string]*appliedByCall{}
	}
	if c.Memory.applied[step] == nil {
		c.Memory.applied[step] = map[string]*appliedByCall{}
	}
	calls := c.Memory.applied[step]
	if calls[site] == nil || calls[site].inputs != inputs {
		calls[site] = &appliedByCall{inputs: inputs}
	}
	return &calls[site].Applied
}

func (c *caller) Await(interest live.Interest, since string) { c.awaited[interest] = since }

func (c *caller) Variable(ctx context.Context, path string) (value json.RawMessage, sensitive bool, err error) {
	_, err = c.open(ctx)
	if err == nil {
		value, sensitive, _ = c.context.variable(path)
	}
	return value, sensitive, err
}

func (c *caller) Patch(ctx context.Context, object json.RawMessage, path ...string) (json.RawMessage, error) {
	if !c.hasPatch {
		return object, nil
	}
	req := c.request()
	req.Patch = &cueeval.StepPatch{Site: c.site, Path: path, Object: object}
	// The object may be a Secret that the template has not seen.
	var kind struct{ Kind string }
	req.Secret = req.Secret || json.Unmarshal(object, &kind) == nil && kind.Kind == "Secret"
	answer, err := c.ask(ctx, req)
	if answer.Failure != nil {
		err = redact.Safe(answer.Failure.Message)
	}
	return answer.Patched, err
}

func (c *caller) Evaluate(ctx context.Context, scope map[string]json.RawMessage, sensitive bool, expressions ...string) ([]cueeval.Value, error) {
	return c.evaluate(ctx, cueeval.StepRequest{Fields: scope, Secret: sensitive}, expressions...)
}

// shown returns a message of the template's for status, unless it could hold a value from a Secret.
func (e *evaluation) shown(message string) string {
	quoted, _ := json.Marshal(message) // a string always encodes
	if !e.secret || message == "" || strings.Contains(e.template.Source, `"`+message+`"`) ||
		e.task.Properties != nil && strings.Contains(string(e.task.Properties.Raw), string(quoted)) {
		return message
	}
	return "The message is withheld, since the step has seen a value from a Secret"
}

// besideInputs drops from a flat call's result what contradicts its inputs, as where a server has respelt a quantity.
func besideInputs(result, input json.RawMessage) json.RawMessage {
	var resultFields, inputFields map[string]json.RawMessage
	var resultItems, inputItems []json.RawMessage
	switch {
	case len(result) == 0 || len(input) == 0 || string(input) == "[]" || string(input) == "{}":
		return result
	case json.Unmarshal(result, &resultFields) == nil && json.Unmarshal(input, &inputFields) == nil && resultFields != nil && inputFields != nil:
		for name, value := range resultFields {
			resultFields[name] = besideInputs(value, inputFields[name])
		}
		return cueeval.Object(resultFields)
	case json.Unmarshal(result, &resultItems) == nil && json.Unmarshal(input, &inputItems) == nil && len(resultItems) == len(inputItems) && len(inputItems) > 0:
		for i := range resultItems {
			resultItems[i] = besideInputs(resultItems[i], inputItems[i])
		}
		joined, _ := json.Marshal(resultItems) // they have just been decoded
		return joined
	default:
		return input
	}
}
