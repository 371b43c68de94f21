package docs_test

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/test/docs"
	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) {
	os.Exit(env.Run(m, testenv.Options{Definitions: true}))
}

func TestEveryExampleWorks(t *testing.T) {
	env.StartManager(t, env.Config, "--feature-gates=EnableApplicationScopedPolicies=true")
	for _, page := range docs.Pages(t) {
		examples := newPageCheck(t)
		for _, block := range page.Blocks {
			t.Run(block.String(), func(t *testing.T) { testenv.Must(t, examples.check(t, block)) })
		}
	}
}

func TestWrongExamplesAreFound(t *testing.T) {
	const web = "components: [{name: web, type: worker, properties: {image: a}}]\n"
	for _, tc := range []struct{ fence, text, says string }{
		{"yaml", "colour: red", "no check covers"},
		{"cue", "output: {}", "no check covers"},
		{"cue file=a.cue", `a: {type: "trait", attributes: podDisrupting: true}, template: {}`, "podDisrupting"},
		{"json", "{}", "no check covers"},
		{"", "apiVersion: v1\nkind: ConfigMap", "name its language"},
		{"yaml tested-in=test/docs/links_test.go", "a: b", "does not name"},
		{"json discovery", `{"handler": []}`, "handler"},
		{"yaml", "image: {name: a}", "no value image.name"},
		{"yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}", "date"},
		{"yaml", "components: [{name: web, type: worker, properties: {image: a, imag: b}}]", "unknown property"},
		{"yaml", "components: [{name: web, type: wroker}]", "wroker"},
		{"yaml", "components: [{name: Web, type: worker, properties: {image: a}}]", "is invalid"},
		{"yaml", web + "policies: [{name: a, type: release, properties: {rolback: true}}]", "rolback"},
		{"yaml", web + "workflow: {steps: [{name: a, type: suspend, properties: {mesage: b}}]}", "mesage"},
	} {
		page := docs.Parse("docs/wrong.md", fmt.Appendf(nil, "```%s\n%s\n```\n", tc.fence, tc.text))
		if err := newPageCheck(t).check(t, page.Blocks[0]); err == nil || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("%s gives %v, and should say %q", tc.text, err, tc.says)
		}
	}
}

var errUncovered = errors.New("no check covers this block; see \"Changing the docs\" in docs/development.md")

// pageCheck checks the blocks of one page, in their order.
type pageCheck struct {
	namespace string
	// earlier has the page's objects other than Applications, which a later example may use.
	earlier []string
}

func newPageCheck(t *testing.T) *pageCheck {
	t.Helper()
	return &pageCheck{namespace: env.Namespace(t)}
}

var looksLikeManifest = regexp.MustCompile(`(?m)^(apiVersion|kind|spec|components):`)

func (p *pageCheck) check(t *testing.T, block docs.Block) error {
	t.Helper()
	if file, is := strings.CutPrefix(block.Marker, "tested-in="); is {
		if !strings.HasSuffix(file, "_test.go") || !strings.Contains(readFile(t, file), path.Base(block.Page)) {
			return fmt.Errorf("%s is no test, or does not name %s", file, block.Page)
		}
		return nil
	}
	switch block.Language {
	case "cue":
		if name, is := strings.CutPrefix(block.Marker, "file="); is {
			return p.checkDefinitionFile(t, name, block.Text)
		}
		return runTemplate(t, block)
	case "json", "yaml", "yml":
		if block.Marker == "discovery" {
			return yaml.UnmarshalStrict([]byte(block.Text), &hooks.DiscoveryResponse{})
		}
		return p.checkYAML(t, block.Text)
	case "":
		if looksLikeManifest.MatchString(block.Text) {
			return errors.New("this looks like YAML; name its language after the fence")
		}
	}
	return nil
}

// checkYAML tells from its top-level keys what a block is.
func (p *pageCheck) checkYAML(t *testing.T, text string) error {
	t.Helper()
	var top map[string]any
	if err := yaml.UnmarshalStrict([]byte(text), &top); err != nil {
		return err
	}
	if top["apiVersion"] != nil {
		return p.checkObjects(t, testenv.Objects(t, text))
	}
	if spec, is := top["spec"].(map[string]any); is && len(top) == 1 {
		return p.checkSpec(t, spec)
	}
	// The chart has a value named workflow too.
	if workflow, _ := top["workflow"].(map[string]any); top["components"] != nil || top["policies"] != nil || workflow["steps"] != nil {
		return p.checkSpec(t, top)
	}
	defaults := chartDefaults(t)
	for key := range top {
		if _, known := defaults[key]; known {
			return checkValues(t, top)
		}
	}
	return errUncovered
}
