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
	if o.Sensitive {
		return true
	}
	return gjson.GetBytes(o.JSON, "apiVersion").Str == "v1" && gjson.GetBytes(o.JSON, "kind").Str == "Secret"
}

// withPlainMasks makes the mask read "(withheld)" even where a snippet printed a Secret's data without decoding it.
func withPlainMasks(answer cueeval.StatusAnswer) cueeval.StatusAnswer {
	answer.Message = strings.ReplaceAll(answer.Message, withheldBase64, withheld)
	for name, detail := range answer.Details {
		answer.Details[name] = strings.ReplaceAll(detail, withheldBase64, withheld)
	}
	return answer
}

// redact masks an object's strings and numbers. That includes its status, because controllers quote the spec there. It keeps the
// structure, the fields that identify the object, and those that report its state by Kubernetes' conventions.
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
