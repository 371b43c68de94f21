package manifests

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// value is a top-level value of a file, not yet known to be an object.
type value struct {
	source
	json []byte
}

// Parse returns the objects of a YAML or JSON file, with those of each List in its place.
// A faulty document is left out, and does not hide the others.
func (f File) Parse() ([]*Document, []*Error) {
	text, err := f.Text()
	if err != nil {
		return nil, []*Error{err}
	}
	var p parser
	for _, v := range p.values(f, text) {
		before := len(p.errs)
		p.check(v.source, v.node)
		if len(p.errs) > before {
			continue
		}
		var decoded any
		if err := utiljson.Unmarshal(v.json, &decoded); err != nil {
			p.fail(v.position(v.node), "%v", err)
			continue
		}
		p.add(v.source, decoded, Document{})
	}
	return p.documents, p.errs
}

type parser struct {
	documents []*Document
	errs      []*Error
}

func (p *parser) fail(at Position, format string, args ...any) {
	p.errs = append(p.errs, at.errorf(format, args...))
}

// values tries JSON first, since YAML is not quite a superset of it.
func (p *parser) values(f File, text string) []value {
	start := strings.TrimSpace(text)
	if !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		values, errs := parseYAML(f.Name, text)
		p.errs = errs
		return values
	}
	values, jsonErr := parseJSON(f, text)
	if jsonErr == nil {
		return values
	}
	// YAML would read a // comment, or a key without its quotes, as part of a name.
	meantAsJSON := strings.HasPrefix(strings.TrimLeft(start, "[{ \t\n"), `"`) && !documentMarker.MatchString(text)
	if meantAsJSON || strings.HasSuffix(strings.ToLower(f.Name), ".json") {
		p.errs = []*Error{jsonErr}
		return nil
	}
	values, p.errs = parseYAML(f.Name, text)
	return values
}

// check refuses what a parser would silently accept: a repeated key, and an integer that it would round.
func (p *parser) check(s source, node *yaml.Node) {
	switch {
	case node.Kind == yaml.MappingNode:
		p.checkKeys(s, node)
	case node.Kind == yaml.ScalarNode && node.Style == 0 && overflows(node.Value):
		p.fail(s.position(node), "the integer %s does not fit in 64 bits and would be rounded; put it in quotes to keep it as text", node.Value)
	}
	for _, below := range node.Content {
		p.check(s, below)
	}
}

func (p *parser) checkKeys(s source, mapping *yaml.Node) {
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if isMerge(key) {
			continue
		}
		name := keyName(resolve(key))
		switch first := seen[name]; {
		case first == nil:
			seen[name] = key
		case first.Value != key.Value:
			p.fail(s.position(key), "duplicate key: %s, and %s at line %d, are both read as %q; put them in quotes",
				key.Value, first.Value, s.position(first).Line, name)
		case mapping == s.node && name == "apiVersion":
			p.fail(s.position(key), "duplicate key %q, first at line %d; put a line of --- between two objects", name, s.position(first).Line)
			return
		default:
			p.fail(s.position(key), "duplicate key %q, first at line %d", name, s.position(first).Line)
		}
	}
}

func overflows(plain string) bool {
	digits := strings.TrimLeft(plain, "+-")
	isInteger := len(plain)-len(digits) <= 1 && digits != "" && strings.Trim(digits, "0123456789") == ""
	if !isInteger {
		return false
	}
	_, err := strconv.ParseInt(plain, 10, 64)
	return err != nil
}

// add takes an object or a list of them. An item of a typed list, such as a PodList, may omit its type, which is then that of implied.
func (p *parser) add(s source, decoded any, implied Document) {
	switch decoded := decoded.(type) {
	case nil:
	case []any:
		for i, item := range decoded {
			p.add(s.below(fmt.Sprintf("[%d]", i)), item, implied)
		}
	case map[string]any:
		p.addObject(s, decoded, implied)
	default:
		p.fail(s.position(s.node), "expected an object with an apiVersion and a kind, got %s", describe(decoded))
	}
}

func (p *parser) addObject(s source, object map[string]any, implied Document) {
	untyped := object["apiVersion"] == nil && object["kind"] == nil
	if untyped && implied.Kind != "" {
		object["apiVersion"], object["kind"] = implied.APIVersion, implied.Kind
	}
	doc := &Document{Object: object, source: s}
	doc.APIVersion, _ = object["apiVersion"].(string)
	doc.Kind, _ = object["kind"].(string)
	items, hasItems := object["items"]
	itemKind, isList := strings.CutSuffix(doc.Kind, "List")
	switch {
	case len(object) == 0:
	case isList && hasItems:
		p.add(s.below("items"), items, Document{APIVersion: doc.APIVersion, Kind: itemKind})
	case doc.Kind == "":
		p.fail(doc.At("kind"), "the object has no kind")
	case doc.APIVersion == "":
		p.fail(doc.At("apiVersion"), "the %s has no apiVersion", doc.Kind)
	default:
		p.documents = append(p.documents, doc)
	}
}

func (s source) below(path string) source {
	_, s.node = s.find(path)
	return s
}

func describe(v any) string {
	switch v := v.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return fmt.Sprintf("%.60q", v)
	}
	return fmt.Sprint(v)
}
