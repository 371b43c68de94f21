package health

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

const withheld = "(withheld)"

// withheldBase64 stands for the values in a Secret's data, so that a snippet which decodes one still gives its message.
var withheldBase64 = base64.StdEncoding.EncodeToString([]byte(withheld))

// hasSecrets reports whether the object is a Secret, or may hold a value from one.
func (o Object) hasSecrets() bool {
	return o.Sensitive || gjson.GetBytes(o.JSON, "apiVersion").Str == "v1" && gjson.GetBytes(o.JSON, "kind").Str == "Secret"
}

// redacted returns the input from which messages and details are made.
func (in *Input) redacted(sees func(Object) bool) (_ *Input, err error) {
	shown := *in
	shown.Objects = slices.Clone(in.Objects)
	for i, o := range shown.Objects {
		if sees(o) && o.hasSecrets() {
			if shown.Objects[i].JSON, err = redact(o.JSON); err != nil {
				return nil, err
			}
		}
	}
	return &shown, nil
}

// withPlainMasks spells the mask in the same way, whether or not a snippet has decoded it.
func withPlainMasks(answer cueeval.StatusAnswer) cueeval.StatusAnswer {
	answer.Message = strings.ReplaceAll(answer.Message, withheldBase64, withheld)
	for name, detail := range answer.Details {
		answer.Details[name] = strings.ReplaceAll(detail, withheldBase64, withheld)
	}
	return answer
}

// redact masks the texts and numbers of an object, in its status too, where controllers quote the spec. It keeps the object's
// shape, what names it, and the fields that Kubernetes' conventions reserve for its state.
func redact(content json.RawMessage) (json.RawMessage, error) {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, err
	}
	isSecret := object["apiVersion"] == "v1" && object["kind"] == "Secret"
	countsPods := object["apiVersion"] == "apps/v1" || object["apiVersion"] == "batch/v1"
	for name, value := range object {
		fields, isMap := value.(map[string]any)
		switch {
		case name == "apiVersion", name == "kind", name == "type" && isSecret:
		case name == "metadata":
			mask(fields["labels"])
			mask(fields["annotations"])
		case name == "data" && isSecret:
			for key := range fields {
				fields[key] = withheldBase64
			}
		case name == "spec" && isMap && countsPods:
			maskAllBut(fields, "replicas", "completions", "parallelism")
		case name == "status" && isMap:
			maskStatus(fields, countsPods)
		default:
			object[name] = mask(value)
		}
	}
	return json.Marshal(object)
}

func maskStatus(status map[string]any, countsPods bool) {
	kept := []string{"phase", "observedGeneration"}
	for name, value := range status {
		if _, isNumber := value.(json.Number); isNumber && countsPods {
			kept = append(kept, name)
		}
	}
	if conditions, isList := status["conditions"].([]any); isList {
		kept = append(kept, "conditions")
		for i, condition := range conditions {
			if fields, isMap := condition.(map[string]any); isMap {
				maskAllBut(fields, "type", "status", "reason", "observedGeneration", "lastTransitionTime")
			} else {
				conditions[i] = mask(condition)
			}
		}
	}
	maskAllBut(status, kept...)
}

func maskAllBut(fields map[string]any, kept ...string) {
	for name, value := range fields {
		if !slices.Contains(kept, name) {
			fields[name] = mask(value)
		}
	}
}

// mask changes maps and lists in place.
func mask(value any) any {
	switch value := value.(type) {
	case string, json.Number:
		return withheld
	case map[string]any:
		maskAllBut(value)
	case []any:
		for i, item := range value {
			value[i] = mask(item)
		}
	}
	return value
}
