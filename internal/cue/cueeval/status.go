package cueeval

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/format"
)

// maxDetailName is the length from which a detail is dropped.
const maxDetailName = 32

func evaluateStatus(c *compiler, req StatusRequest) StatusAnswer {
	answer := StatusAnswer{Healthy: true}
	status := map[string]json.RawMessage{"details": json.RawMessage("{}")}
	run := func(source string) (cue.Value, error) {
		context := make(map[string]json.RawMessage, len(req.Context)+1)
		maps.Copy(context, req.Context)
		context["status"] = Object(status)
		p := c.compile(source, req.Dialect)
		return p.evaluate(Data{
			Parameter: p.usage.Parameter.Select(req.Parameter),
			Context:   p.usage.Context.SelectFields(context),
		})
	}
	if req.Details != "" {
		if v, err := run(req.Details); err == nil && v.Validate() == nil {
			answer.Details, status["details"] = readDetails(v)
		}
	}
	if req.HealthPolicy != "" {
		if v, err := run(req.HealthPolicy); err != nil {
			answer.Healthy, answer.Problem = false, oneLine(err.Error())
		} else {
			answer.Healthy, answer.Problem = readHealth(v, req.HealthPolicy)
		}
	}
	if req.CustomStatus != "" {
		status["healthy"] = strconv.AppendBool(nil, answer.Healthy)
		if v, err := run(req.CustomStatus); err == nil && v.Validate() == nil {
			answer.Message, _ = lookup(v, "message").String() // a snippet that fails gives no message
		}
	}
	return answer
}

func readHealth(v cue.Value, source string) (healthy bool, problem string) {
	isHealth := lookup(v, "isHealth")
	healthy, err := isHealth.Bool()
	problem = "isHealth is neither true nor false"
	switch conflict := v.Validate(); {
	case conflict != nil:
		err, problem = conflict, "a value is not what the policy expects"
	case err == nil:
		return healthy, ""
	case !isHealth.Exists() && v.Err() == nil:
		return false, "it does not set isHealth"
	case !isHealth.Exists():
		err = v.Err()
	}
	// CUE's own words may quote a Secret. Only a name that the snippet itself spells out is passed on.
	cause := causes(err)[0]
	if _, name, ok := strings.Cut(message(cause), "undefined field: "); ok && mentions(source, name) {
		problem = fmt.Sprintf("field %s does not exist", name)
	}
	if line := lineOf(cause); line > 0 {
		problem = fmt.Sprintf("%s (line %d)", problem, line)
	}
	return false, problem
}

func mentions(source, name string) bool {
	for word := range strings.FieldsFuncSeq(source, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }) {
		if word == name {
			return true
		}
	}
	return false
}

// readDetails returns the details as the Application's status shows them, and as later snippets see them.
func readDetails(v cue.Value) (shown map[string]string, typed json.RawMessage) {
	fields, err := v.Fields()
	if err != nil {
		return nil, Object(nil)
	}
	values := map[string]json.RawMessage{}
	for fields.Next() {
		name, value := fields.Selector().Unquoted(), fields.Value()
		if isDataField(name) || len(name) >= maxDetailName || isPrivate(value) {
			continue
		}
		text := "_|_"
		if data, err := value.MarshalJSON(); err == nil {
			values[name], text = data, detailText(value, data)
		}
		if !strings.HasPrefix(name, "$") {
			if shown == nil {
				shown = map[string]string{}
			}
			shown[name] = text
		}
	}
	return shown, Object(values)
}

func isPrivate(v cue.Value) bool {
	for _, attribute := range v.Attributes(cue.FieldAttr) {
		if name := attribute.Name(); name == "local" || name == "private" {
			return true
		}
	}
	return false
}

func detailText(v cue.Value, asJSON json.RawMessage) string {
	if s, err := v.String(); err == nil {
		return s
	}
	text, err := format.Node(v.Syntax(cue.Final()))
	if err != nil {
		return string(asJSON)
	}
	return string(text)
}
