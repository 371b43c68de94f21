package manifests

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

var (
	documentMarker = regexp.MustCompile(`(?m)^(---|\.\.\.)([ \t]|$)`)
	errorLine      = regexp.MustCompile(`^line (\d+): `)
	// The library counts lines from 0 in the errors of its parser, and from 1 in those of its scanner.
	countedFromZero = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	// Text pasted from a web page or a chat may start with Unicode spaces, which YAML reads as part of the key.
	oddIndent   = regexp.MustCompile(`^ *(- +)*[\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}\x{FEFF}]`)
	oddAfterKey = regexp.MustCompile(`^ *(?:- +)*[\w./-]+:([\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}])`)
	tabIndent   = regexp.MustCompile(`^ *(- *)*\t`)
	blankLine   = regexp.MustCompile(`(?m)^[ \t]*\t[ \t]*(#.*)?$`)
	placeholder = regexp.MustCompile(`\{\{.*\}\}`)
)

// chunk is the text of one document.
type chunk struct {
	file   string
	offset int
	text   string
}

func parseYAML(file, text string) (values []value, errs []*Error) {
	for _, c := range split(file, text) {
		if v, err := c.parse(); err != nil {
			errs = append(errs, err)
		} else if v.node != nil {
			values = append(values, v)
		}
	}
	return values, errs
}

// split cuts a file at its --- and ... lines, which YAML allows only between documents, so that an error in one hides no other.
func split(file, text string) []chunk {
	var chunks []chunk
	var current strings.Builder
	offset, number := 0, 0
	for line := range strings.Lines(text) {
		if documentMarker.MatchString(line) {
			chunks = append(chunks, chunk{file, offset, current.String()})
			current.Reset()
			offset, line = number, "   "+line[3:]
		} else if strings.HasPrefix(line, "%YAML ") {
			line = "\n"
		}
		current.WriteString(line)
		number++
	}
	return append(chunks, chunk{file, offset, current.String()})
}

// parse reads the text twice: kubectl's library gives the value, and one with a syntax tree the positions.
func (c chunk) parse() (value, *Error) {
	if strings.TrimSpace(blankLine.ReplaceAllString(c.text, "")) == "" {
		return value{}, nil
	}
	data, err := kubeyaml.YAMLToJSON([]byte(c.text))
	if err != nil {
		return value{}, c.explain(err)
	}
	var root yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(c.text))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return value{}, nil
	} else if err != nil {
		return value{}, c.explain(err)
	}
	// kubectl drops whatever follows the first value.
	if err := decoder.Decode(&yaml.Node{}); err == nil {
		return value{}, c.at(1).errorf("the document holds more than one value; put a line of --- between two objects")
	} else if !errors.Is(err, io.EOF) {
		return value{}, c.explain(err)
	}
	v := value{source: source{file: c.file, offset: c.offset, node: root.Content[0]}, json: data}
	if key := oddKey(v.node); key != nil {
		return value{}, oddSpace(v.position(key), key.Value)
	}
	return v, nil
}

func (c chunk) at(line int) Position { return Position{File: c.file, Line: c.offset + line} }

// explain names the usual causes, of which the library only reports the effect.
func (c chunk) explain(err error) *Error {
	problem, number := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if match := errorLine.FindStringSubmatch(problem); match != nil {
		number, _ = strconv.Atoi(match[1])
		problem = problem[len(match[0]):]
		if countedFromZero.MatchString(problem) {
			number++
		}
	}
	lines := strings.Split(strings.TrimSuffix(c.text, "\n"), "\n")
	number = min(number, len(lines))
	for i, line := range lines {
		switch here := i+1 == max(number, 1); {
		case here && tabIndent.MatchString(line):
			return c.at(i + 1).errorf("the line is indented with a tab; YAML allows only spaces")
		case (here || i+2 == number) && oddIndent.MatchString(line):
			return oddSpace(c.at(i+1), strings.TrimLeft(line, " -"))
		case (here || i+2 == number) && oddAfterKey.MatchString(line):
			return c.at(i+1).errorf("the character %U follows the colon; YAML needs a plain space", []rune(oddAfterKey.FindStringSubmatch(line)[1])[0])
		case i < max(number, 1) && strings.HasPrefix(line, "```"):
			return c.at(i + 1).errorf("``` is Markdown, not YAML; remove the lines that fence the text")
		case i < max(number, 1) && strings.HasPrefix(line, "//"):
			return c.at(i + 1).errorf("// starts no comment in YAML or JSON; YAML has #")
		case (here || strings.Contains(problem, "map key")) && placeholder.MatchString(line):
			return c.at(i+1).errorf("%s is not YAML; expand the template first, or put the text in quotes", placeholder.FindString(line))
		}
	}
	if strings.Contains(problem, "unsupported value") {
		problem = "JSON, and so Kubernetes, has no .inf or .nan; put it in quotes"
	}
	return c.at(max(number, 1)).errorf("invalid YAML: %s", strings.Join(strings.Fields(problem), " "))
}

func oddSpace(at Position, text string) *Error {
	return at.errorf("the line is indented with the character %U; YAML allows only plain spaces", []rune(text)[0])
}

func oddKey(node *yaml.Node) *yaml.Node {
	for i, below := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && below.Style == 0 && oddIndent.MatchString(below.Value) {
			return below
		}
		if key := oddKey(below); key != nil {
			return key
		}
	}
	return nil
}

// keyName is the name that kubectl gives a key. In its YAML, on and yes are both true, and 0x10 is 16.
func keyName(key *yaml.Node) string {
	const longestBoolean = len("false")
	isLongWord := len(key.Value) > longestBoolean && unicode.IsLetter(rune(key.Value[0]))
	if key.Style != 0 || key.Value == "" || isLongWord {
		return key.Value
	}
	var fields map[string]int
	if data, err := kubeyaml.YAMLToJSON([]byte(key.Value + ": 0")); err == nil && json.Unmarshal(data, &fields) == nil {
		for name := range fields {
			return name
		}
	}
	return key.Value
}
