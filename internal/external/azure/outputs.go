package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"

	"github.com/go-openapi/jsonpointer"

	"mizzen.dev/mizzen/internal/external"
)

// An action is repeated at each resync, and under the policy skip. By ARM's convention these only read.
var readingAction = regexp.MustCompile(`^list[A-Za-z0-9]*$`)

func (p *provider) outputs(ctx context.Context, r external.Request, apiVersion string, resource []byte) (map[string][]byte, error) {
	answers, values := map[string][]byte{"": resource}, map[string][]byte{}
	for _, output := range r.Outputs {
		var err error
		if answers[output.Action] == nil {
			if !readingAction.MatchString(output.Action) {
				return nil, invalid("the action %q of output %s does not begin with \"list\"; others may change the resource", output.Action, output.Key)
			}
			answers[output.Action], err = p.read(ctx, http.MethodPost, r.ID+"/"+output.Action, apiVersion)
			if err != nil {
				return nil, classify(err)
			}
		}
		values[output.Key], err = valueAt(answers[output.Action], output.Pointer)
		if err != nil {
			// Some fields are filled in a while after the resource is made.
			return nil, &external.Error{Reason: "OutputNotFound", Message: fmt.Sprintf("Azure's answer has nothing at %s, for output %s", output.Pointer, output.Key)}
		}
	}
	return values, nil
}

// valueAt returns a string as it is, and any other value as JSON.
func valueAt(answer []byte, path string) ([]byte, error) {
	pointer, err := jsonpointer.New(path)
	if err != nil {
		return nil, err
	}
	document, err := decode(answer)
	if err != nil {
		return nil, err
	}
	value, _, err := pointer.Get(document)
	if text, isText := value.(string); isText || err != nil {
		return []byte(text), err
	}
	return json.Marshal(value)
}
