package health

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

const withheld = "(withheld)"

// Discreetly is Component where the objects at some positions may hold a value from a Secret. Health is judged by the
// objects as they are. Messages and details are made from copies without the texts that were applied.
func (c *Checker) Discreetly(ctx context.Context, in Input, sensitive []int) (v1beta1.ComponentStatus, error) {
	status, err := c.Component(ctx, in)
	if err != nil || len(sensitive) == 0 {
		return status, err
	}
	in.Objects, in.SingleStage = slices.Clone(in.Objects), true // which stages wait has been settled
	for _, i := range sensitive {
		if in.Objects[i].JSON, err = withoutTexts(in.Objects[i].JSON); err != nil {
			return v1beta1.ComponentStatus{}, err
		}
	}
	shown, err := c.Component(ctx, in)
	if err != nil {
		return v1beta1.ComponentStatus{}, err
	}
	if status.Message != waitingForStage {
		status.Message = shown.Message
	}
	status.Details = shown.Details
	for i, trait := range shown.Traits {
		if !status.Traits[i].Pending {
			status.Traits[i].Message, status.Traits[i].Details = trait.Message, trait.Details
		}
	}
	return status, nil
}

// withoutTexts keeps an object's shape, its numbers, what names it, and its status.
func withoutTexts(content json.RawMessage) (json.RawMessage, error) {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, err
	}
	for field, value := range object {
		switch field {
		case "apiVersion", "kind", "status":
		case "metadata":
			metadata, _ := value.(map[string]any)
			mask(metadata["labels"])
			mask(metadata["annotations"])
		default:
			object[field] = mask(value)
		}
	}
	return json.Marshal(object)
}

// mask changes maps and lists in place.
func mask(value any) any {
	switch value := value.(type) {
	case string:
		return withheld
	case map[string]any:
		for name, field := range value {
			value[name] = mask(field)
		}
	case []any:
		for i, item := range value {
			value[i] = mask(item)
		}
	}
	return value
}
