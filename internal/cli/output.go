package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/cli/preview"
)

// The values of -o.
const (
	formatText     = "text"
	formatWide     = "wide"
	formatYAML     = "yaml"
	formatJSON     = "json"
	formatName     = "name"
	formatMarkdown = "markdown"
)

// printData writes a value as JSON or YAML.
func printData(w io.Writer, format string, value any) error {
	if format == formatJSON {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	data, err := yaml.Marshal(value)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func printText(w io.Writer, text string) error {
	_, err := io.WriteString(w, text)
	return err
}

// printObjects writes what kubectl can read back: a stream in YAML, and a List in JSON.
func printObjects(w io.Writer, format string, groups []preview.Group) error {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	var text bytes.Buffer
	for _, group := range groups {
		for _, object := range group.Objects {
			switch format {
			case formatJSON:
				list.Items = append(list.Items, *object)
			case formatName:
				fmt.Fprintf(&text, "%s/%s\n", strings.ToLower(object.GroupVersionKind().GroupKind().String()), object.GetName())
			default:
				fmt.Fprintf(&text, "---\n# %s\n", group.Source)
				if err := printData(&text, format, object.Object); err != nil {
					return err
				}
			}
		}
	}
	if format == formatJSON {
		return printData(w, format, list.UnstructuredContent())
	}
	return printText(w, text.String())
}
