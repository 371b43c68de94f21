package manifests_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/internal/kube/manifests"
)

const (
	head      = "apiVersion: v1\nkind: Note\n"
	asYAML    = head + "text: |\n  é 😀\n  two\n"
	asJSON    = `{"apiVersion": "v1", "kind": "Note", "text": "\u00e9 \ud83d\ude00\ntwo\n"}`
	otherHead = "apiVersion: v1\nkind: Other\n"
)

func parse(text string) ([]*manifests.Document, []*manifests.Error) {
	return manifests.File{Name: "f", Data: []byte(text)}.Parse()
}

func parseOne(t *testing.T, text string) *manifests.Document {
	t.Helper()
	docs, errs := parse(text)
	if len(docs) != 1 || len(errs) > 0 {
		t.Fatalf("got %d documents and the errors %v", len(docs), errs)
	}
	return docs[0]
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

var savedForms = map[string]string{
	"plain":                       asYAML,
	"CRLF":                        strings.ReplaceAll(asYAML, "\n", "\r\n"),
	"a byte-order mark":           "\uFEFF" + asYAML,
	"UTF-16LE with a mark":        inUTF16(binary.LittleEndian, "\uFEFF"+asYAML),
	"UTF-16LE with CRLF":          inUTF16(binary.LittleEndian, "\uFEFF"+strings.ReplaceAll("---\n"+asYAML, "\n", "\r\n")),
	"UTF-16BE with a mark":        inUTF16(binary.BigEndian, "\uFEFF"+asYAML),
	"empty documents":             "---\n---\n# nothing\n--- # more\n" + asYAML + "---\n\t\n---\nnull\n---\n{}\n---",
	"a directive and an end":      "%YAML 1.2\n---\n" + asYAML + "...\n",
	"JSON":                        asJSON,
	"JSON with tabs and a mark":   "\uFEFF" + strings.ReplaceAll(asJSON, ", ", ",\r\n\t"),
	"JSON between markers":        `{"apiVersion": "v1", "kind": "Note", "text": "é 😀\ntwo\n"}` + "\n---\n",
	"a JSON array":                "[" + asJSON + "]",
	"flow style":                  `{apiVersion: v1, kind: Note, text: "é 😀\ntwo\n"}`,
	"a List":                      `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
	"a typed list, of bare items": "apiVersion: v1\nkind: NoteList\nitems:\n- text: \"é 😀\\ntwo\\n\"\n",
}

func TestEverySavedFormGivesTheSameObject(t *testing.T) {
	want := map[string]any{"apiVersion": "v1", "kind": "Note", "text": "é 😀\ntwo\n"}
	for name, text := range savedForms {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, parseOne(t, text).Object); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	for text, want := range map[string]any{
		"9007199254740993": int64(9007199254740993), "-9223372036854775808": int64(-1 << 63),
		`"123456789012345678901234"`: "123456789012345678901234",
		"0644":                       int64(420), "1_000": int64(1000), "1.50": 1.5, "yes": true, "off": false, `"no"`: "no", "~": nil,
		"2024-01-02": "2024-01-02", "12:30": "12:30", "1.2.3": "1.2.3", "a <b> & c": "a <b> & c", "a\tb": "a\tb",
	} {
		if got := parseOne(t, head+"v: "+text).Object["v"]; got != want {
			t.Errorf("%s: got %#v, want %#v", text, got, want)
		}
	}
}

var faults = map[string]string{
	head + "a: 1\nb: 2\na: 3\n":              `f:5: duplicate key "a", first at line 3`,
	head + "on: 1\nyes: 2\n":                 `f:4: duplicate key: yes, and on at line 3, are both read as "true"`,
	head + head:                              `f:3: duplicate key "apiVersion", first at line 1; put a line of ---`,
	"{\"kind\": \"A\",\n\"kind\": \"B\"}":    `f:2: duplicate key "kind", first at line 1`,
	head + "a:\n\tb: 1\n":                    "f:4: the line is indented with a tab",
	head + "a:\n  b: 1\n\tc: 1\n":            "f:5: the line is indented with a tab",
	head + "a:\n\u00a0\u00a0b: 1\n":          "f:4: the line is indented with the character U+00A0",
	"a:\u00a0b\n" + head:                     "f:1: the character U+00A0 follows the colon",
	head + "a:\u00a0b\nc: d\n":               "f:3: the character U+00A0 follows the colon",
	"```yaml\n" + head + "```\n":             "f:1: ``` is Markdown",
	"// why\n{\n\"a\": 1}":                   "f:1: // starts no comment",
	head + "a: {{ .Values.a }}\n":            "f:3: {{ .Values.a }} is not YAML",
	head + "a: 12345678901234567890\n":       "f:3: the integer 12345678901234567890 does not fit in 64 bits",
	head + "a: .inf\n":                       "f:1: invalid YAML: JSON, and so Kubernetes, has no .inf",
	head + "a:\n  b: 1\n c: 2\n":             "f:5: invalid YAML: did not find expected key",
	head + "a: b: c\n":                       "f:3: invalid YAML: mapping values are not allowed",
	head + "a: &a [*a]\n":                    "f:1: invalid YAML: anchor 'a' value contains itself",
	"---\n" + head + "a: caf\xe9\n":          "f:4: the text is not valid UTF-8",
	"\xff\xfe\x00\x00a\x00\x00\x00":          "f:1: found the control character U+0000; save the file as plain text",
	"\x1f\x8b\x08\x00":                       "f:1: the text is not valid UTF-8",
	inUTF16(binary.LittleEndian, head):       "f:1: found the control character U+0000",
	"\uFEFF" + head + "a: caf\xe9\n":         "f:3: the text is not valid UTF-8",
	strings.ReplaceAll(head, "\n", "\r"):     "f:1: found the control character U+000D",
	"---\n\uFEFF" + head:                     "f:2: the line is indented with the character U+FEFF",
	head + "a: \x1b[0m\n":                    "f:3: found the control character U+001B",
	"{\"a\": 1,\n}":                          "f:2: invalid JSON: a comma may not follow",
	"{\"a\": 1,\n\n  // why\n\"b\": 2}":      "f:3: invalid JSON: JSON has no comments",
	"{\"a\":\n[1":                            "f:2: invalid JSON: the file ends in the middle",
	"{apiVersion: v1, kind: A}\n{kind: B}\n": "f:2: invalid YAML",
	"\n\njust text\n":                        `f:3: expected an object with an apiVersion and a kind, got "just text"`,
	"apiVersion: v1\n":                       "f:1: the object has no kind",
	"kind: Note\n":                           "f:1: the Note has no apiVersion",
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	for text, want := range faults {
		if docs, errs := parse(text); len(docs) > 0 || len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), want) {
			t.Errorf("%q: got %d documents and %v, want %s", text, len(docs), errs, want)
		}
	}
}

func TestAFaultyDocumentHidesNoOther(t *testing.T) {
	docs, errs := parse("a: b: c\n---\n" + head + "---\n" + otherHead + "a: 1\na: 2\n")
	if len(docs) != 1 || docs[0].At("").Line != 3 || len(errs) != 2 || errs[1].Line != 9 {
		t.Errorf("got %v and %v", docs, errs)
	}
}

func TestPositions(t *testing.T) {
	doc := parseOne(t, "---\n---\napiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Note\n"+
		"  base: &base\n    shared: 1\n  list:\n  - 1\n  - <<: *base\n    a.b/c: |\n      one\n      two\n")
	for path, want := range map[string]int{"": 6, "list[0]": 11, "list[1].shared": 9, `list[1]."a.b/c"`: 13, "list[7].x": 10} {
		if got := doc.At(path).Line; got != want {
			t.Errorf("%q is at line %d, want %d", path, got, want)
		}
	}
	if at, exact := doc.AtLine(`list[1]."a.b/c"`, 2); at.Line != 15 || !exact {
		t.Errorf("the second line of the text is at %v, %v", at, exact)
	}
	docs, _ := parse(asJSON + "\n\n{\"apiVersion\": \"v1\",\n\"kind\": \"A\", \"l\": [1,\n2]}")
	if len(docs) != 2 || docs[1].At("l[1]").Line != 5 {
		t.Errorf("in a stream of JSON: %v", docs)
	}
}

func TestDecodeFindsEveryMismatch(t *testing.T) {
	var pod corev1.Pod
	mismatches, err := parseOne(t, head+"metadata: {name: a, labels: {a.b/c: 1}}\nspec: {containers: [{name: b}, {ports: x, Image: c}]}").Decode(&pod)
	if err != nil || pod.Name != "a" || len(pod.Spec.Containers) != 2 {
		t.Fatalf("got %v, %v", pod, err)
	}
	var got []string
	for _, m := range mismatches {
		got = append(got, m.Path+": "+m.Problem+m.Name)
	}
	want := []string{
		`metadata.labels."a.b/c": expected string, got 1; put it in quotes`,
		"spec.containers[1].Image: Image",
		`spec.containers[1].ports: expected a list, got "x"`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// FuzzParse checks that every finding has a place, and that what is read survives being saved again.
func FuzzParse(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text)
	}
	for text := range faults {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		docs, errs := parse(text)
		for _, err := range errs {
			if err.File != "f" || err.Problem == "" || err.Line < 0 || strings.Contains(err.Problem, "\n") {
				t.Errorf("a malformed error: %#v", err)
			}
		}
		for _, doc := range docs {
			for name := range doc.Object {
				if at := doc.At(fmt.Sprintf("%q[0].a", name)); at.Line < 1 {
					t.Errorf("%q is at %v", name, at)
				}
			}
			if _, err := doc.Decode(&corev1.Pod{}); err != nil {
				t.Errorf("Decode: %v", err)
			}
			saved, err := json.Marshal(doc.Object)
			if err != nil {
				t.Fatal(err)
			}
			again, errs := parse(string(saved))
			if len(errs) == 1 && strings.Contains(errs[0].Problem, "64 bits") {
				continue // JSON spells a large float as an integer
			}
			if len(again) != 1 || again[0].Kind != doc.Kind || len(again[0].Object) != len(doc.Object) {
				t.Errorf("%s was read back as %v, %v", saved, again, errs)
			}
		}
	})
}
