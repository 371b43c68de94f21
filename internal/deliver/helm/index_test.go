package helm

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/test/testenv"
)

var roomyLimit = sizeLimit{bytes: 64 << 20}

// Each style must give what the YAML parser makes of the whole text. Most must do so without that parser, at any size.
func TestAnIndexIsReadInEveryStyle(t *testing.T) {
	const asHelmWrites = `apiVersion: v1
entries:
  db:
  - urls:
    - db.tgz
    version: "1.0"
  web:
  - annotations:
      version: 9.0.0
      changes: |
        - version: 9.0.0

        urls: [no.tgz]
    dependencies:
    - name: db
      version: 9.0.0
    description: 'over
      urls: two lines'
    digest: abc
    urls:
    - web-2.tgz
    - mirror.tgz
    version: 2.0.0
  # a comment
  - name: web
    version: 1.5.0
  - version: 1.0.0
    urls: [web-1.tgz]
generated: "2024-01-01T00:00:00Z"
`
	for name, c := range map[string]struct {
		text      string
		onlyWhole bool
	}{
		"as Helm writes it":   {text: asHelmWrites},
		"with CRLF":           {text: "---\r\n" + strings.ReplaceAll(asHelmWrites, "\n", "\r\n")},
		"with indented lists": {text: "\"entries\": # all\n    \"web\":\n        -   name: web\n            urls:\n                - web.tgz\n            version: 1.0.0\n        -\n            urls: [a.tgz]\n            version: 2.0.0\n"},
		"with flow inside":    {text: "entries:\n  db: [{version: 1.0.0, urls: [db.tgz]}]\n  web:\n  - {name: web,\n    description: a, version: 1.0.0,\n    urls: [web.tgz]}\n  none: []\n"},
		"with a lone quote":   {text: "entries:\n  db:\n  - description: 'ends in a line break\n\n'\n    urls: [db.tgz]\n    version: 1.0.0\n  web:\n  - urls: [web.tgz]\n    version: 1.0.0\n"},
		"as JSON":             {text: `{"serverInfo": {"a": [1]}, "entries": {"none": null, "web": [null, {"version": "1.0.0", "urls": ["web.tgz"], "digest": "abc"}]}}`},
		"all in flow style":   {text: "{entries: {web: [{version: 1.0.0, urls: [web.tgz]}]}}", onlyWhole: true},
		"with an alias":       {text: "entries:\n  db:\n  - urls: &all [a.tgz]\n    version: 1.0.0\n  web:\n  - urls: *all\n    version: 1.0.0\n", onlyWhole: true},
	} {
		t.Run(name, func(t *testing.T) {
			want := newIndex()
			testenv.Must(t, want.addYAML([]byte(c.text)))
			text := c.text
			if !c.onlyWhole {
				text += strings.Repeat(strings.Repeat(" ", 1023)+"\n", wholeIndexBytes/1024)
			}
			got, err := readIndex(strings.NewReader(text), roomyLimit)
			testenv.Must(t, err)
			if diff := cmp.Diff(want.charts, got.charts, cmp.AllowUnexported(indexEntry{})); diff != "" || len(got.charts["web"]) == 0 {
				t.Errorf("the charts are %v (-want +got):\n%s", got.charts, diff)
			}
		})
	}
}

func TestAFaultInAnIndexAffectsOnlyItsChart(t *testing.T) {
	var text bytes.Buffer
	text.WriteString("entries:\n  broken:\n  - version: [\n  web:\n")
	versions := 0
	for ; text.Len() <= 3*pieceBytes; versions++ {
		fmt.Fprintf(&text, "  - urls: [web.tgz]\n    version: 1.0.%d\n", versions)
	}
	got, err := readIndex(&text, roomyLimit)
	testenv.Must(t, err)
	if len(got.charts["web"]) != versions {
		t.Errorf("web has %d versions, want %d", len(got.charts["web"]), versions)
	}
	_, err = got.find("broken", "")
	requireText(t, fmt.Sprint(err), "the index cannot be read")

	_, err = readIndex(strings.NewReader("<html>Please log in</html>"), roomyLimit)
	requireText(t, fmt.Sprint(err), "the index cannot be read")
}
