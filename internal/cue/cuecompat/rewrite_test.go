package cuecompat_test

import (
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
)

// data arrives after compiling, as it does for a template.
const data = `
parameter: {a: ["a"], b: ["b", "c"], n: 2, m: 3, s: "s", by: 'x', null_: null, deep: [{x: [1]}, {x: [2]}]}
context: output: spec: args: ["run"]
`

func evaluate(t *testing.T, source string, rewrite bool) cue.Value {
	t.Helper()
	file, err := cuecompat.Parse("template", source+"\nparameter: _, context: _")
	if err != nil {
		t.Fatal(err)
	}
	if rewrite {
		cuecompat.Rewrite(file)
	}
	ctx := cuecontext.New()
	return ctx.BuildFile(file).Unify(ctx.CompileString(data)).LookupPath(cue.ParsePath("out"))
}

// outcome is the value as JSON, or else the first error with its path and line.
func outcome(v cue.Value) string {
	text, err := v.MarshalJSON()
	if err == nil {
		return string(text)
	}
	first := errors.Errors(v.Validate(cue.Concrete(true)))[0]
	return first.Error() + " at " + errors.Positions(first)[0].String()
}

func TestOldSyntaxWorks(t *testing.T) {
	for name, tc := range map[string]struct{ source, want string }{
		"literals":                    {`out: [1] + [2] + [3]`, `[1,2,3]`},
		"a deep path":                 {`out: context.output.spec.args + ["x"]`, `["run","x"]`},
		"two unknown operands":        {`out: parameter.a + parameter.b`, `["a","b","c"]`},
		"a chain of unknowns":         {`out: parameter.a + parameter.b + parameter["a"]`, `["a","b","c","a"]`},
		"parentheses":                 {`out: (parameter.a + parameter.a) + (parameter.b + parameter.a)`, `["a","a","b","c","a"]`},
		"a let clause":                {"let x = parameter.a + parameter.b\nout: x + x", `["a","b","c","a","b","c"]`},
		"a loop's source":             {`out: [for x in parameter.a + parameter.b {x + x}]`, `["aa","bb","cc"]`},
		"a loop's body":               {`out: [for d in parameter.deep let y = d.x + d.x {y + d.x}]`, `[[1,1,1],[2,2,2]]`},
		"nested loops' operands":      {`out: [for d in parameter.deep {[d.x][0] + [d.x][0]}]`, `[[1,1],[2,2]]`},
		"a condition":                 {`out: {if len(parameter.a + parameter.b) == 3 {ok: true}}`, `{"ok":true}`},
		"an interpolation":            {`out: "\((parameter.a + parameter.b)[2])"`, `"c"`},
		"an argument":                 {"import \"strings\"\nout: strings.Join(parameter.a + parameter.b, \"-\")", `"a-b-c"`},
		"a call's result":             {"import \"strings\"\nout: strings.Split(\"x y\", \" \") + parameter.a", `["x","y","a"]`},
		"a default":                   {`out: *(parameter.a + parameter.a) | [...string]`, `["a","a"]`},
		"an operand's default":        {"x: *[1] | null\nout: x + x", `[1,1]`},
		"a fallback":                  {`out: (*parameter.absent | []) + parameter.a`, `["a"]`},
		"an open list":                {"x: [...int]\nout: x + [1, ...] + x", `[1]`},
		"a definition":                {"#J: {x: _, y: x + x}\nout: (#J & {x: [1]}).y", `[1,1]`},
		"a constrained result":        {"out: [...string]\nout: parameter.a + parameter.b", `["a","b","c"]`},
		"elements filled later":       {"x: *[{a: int}] | null\nout: (x + x) & [{a: 1}, {a: 2}]", `[{"a":1},{"a":2}]`},
		"a test of a sum":             {`out: [parameter.a + parameter.b != _|_, parameter.absent + parameter.b != _|_]`, `[true,false]`},
		"a repeated literal":          {`out: [[1] * 2, 2 * [1], [1] * parameter.n]`, `[[1,1],[1,1],[1,1]]`},
		"a repeated unknown":          {`out: [parameter.a * 2, 2 * parameter.a]`, `[["a","a"],["a","a"]]`},
		"a product of unknowns":       {`out: [parameter.a * parameter.n, parameter.n * parameter.a]`, `[["a","a"],["a","a"]]`},
		"both operators":              {`out: parameter.a * parameter.n + parameter.b`, `["a","a","b","c"]`},
		"names that we would use":     {"package p\nimport \"list\"\nlist1: list.Concat([[1]])\nout: {list: [2], x: list1 + list}.x", `[1,2]`},
		"a field named error":         {"error: \"no\"\nout: {a: error, b: {error: 1}.error}", `{"a":"no","b":1}`},
		"a nested error field":        {`out: {error: *"" | string, error?: string, if error == "" {ok: true}}`, `{"error":"","ok":true}`},
		"error in a condition":        {`out: {if parameter.n > 1 {error: "big"}}`, `{"error":"big"}`},
		"error as a variable":         {`out: [for error in parameter.a {error}]`, `["a"]`},
		"newer keywords as names":     {"try: 1, else: 2, fallback: 3, otherwise: 4, self: 5\nout: [try, else, fallback, otherwise, self]", `[1,2,3,4,5]`},
		"newer keywords in text":      {"let fallback = \"\\try else\"\nout: {otherwise: \"\\(fallback) trQ\"}", `{"otherwise":"\try else trQ"}`},
		"quotes that follow the text": {"out: [\"\"\"\n x \\(1)\n}\"\"\", \"\"\"\n y\n \"\"\"]", `[" x 1\n}","y"]`},
		"lines after such quotes":     {"a: \"\"\"\nx\"\"\"\nb: \"\"\"\nx\"\"\"\nout: int", `out: incomplete value int at template:5:6`},
		"existence tests":             {`out: [parameter.a != _|_, parameter.x.y.z != _|_, context.x.y[0].z == _|_]`, `[true,false,true]`},
		"chained conditions":          {`out: {if parameter.x != _|_ if parameter.x > 1 {a: 1}, if parameter.n != _|_ if parameter.n > 1 {b: 1}}`, `{"b":1}`},
		"attributes and usage":        {"out: {\n// +usage=Text\na: parameter.a + parameter.a @step(1)\n}", `{"a":["a","a"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outcome(evaluate(t, tc.source, true)); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestWithoutListsValuesAndErrorsStayTheSame(t *testing.T) {
	operands := []string{
		"parameter.n", "parameter.s", "parameter.by", "parameter.null_", "parameter.absent", "context.output",
		"open", "either", "(parameter.n * parameter.m)", "(*parameter.absent | 1.5)", "2", `"x"`,
	}
	for _, x := range operands {
		for _, y := range operands {
			for _, expr := range []string{x + " + " + y, x + " * " + y, x + " +\n" + y + " + " + x} {
				source := "open: _\neither: *4 | [...]\nout: v: " + expr
				if got, want := outcome(evaluate(t, source, true)), outcome(evaluate(t, source, false)); got != want {
					t.Errorf("%q:\n got %s\nwant %s", expr, got, want)
				}
			}
		}
	}
}

func TestABadListOperationNamesItsLine(t *testing.T) {
	for _, expr := range []string{"[1] + parameter.n", "parameter.a + parameter.n", "[1] + parameter.absent"} {
		err := evaluate(t, "\n\nout: "+expr, true).Validate(cue.Concrete(true))
		if got := errors.Details(err, nil); !strings.Contains(got, "template:3:") {
			t.Errorf("%s: got %s", expr, got)
		}
	}
}

func TestCommentsReachTheResult(t *testing.T) {
	for _, expr := range []string{"x + x", "[x][0] + x", "[x + x][0]"} {
		out := evaluate(t, "x: *[{\n// +patchKey=inner\nenv: []\n}] | null\nout: {\n// +patchKey=outer\nl: "+expr+"\n}", true)
		for path, want := range map[string]string{"l": "+patchKey=outer\n", "l[1].env": "+patchKey=inner\n"} {
			if docs := out.LookupPath(cue.ParsePath(path)).Doc(); len(docs) != 1 || docs[0].Text() != want {
				t.Errorf("%s: %s has the comments %v", expr, path, docs)
			}
		}
	}
}

func TestWhatCannotBeAListIsLeftAlone(t *testing.T) {
	file, err := parser.ParseFile("template", `
parameter: {n: *1 | int, s: string, l: [...]}
let twice = parameter.n * 2
out: [context.name + "-" + context.x, parameter.s + context.name, twice * parameter.n, len(parameter.l) + context.n, "\(twice)" + context.x]`)
	if err != nil {
		t.Fatal(err)
	}
	if cuecompat.Rewrite(file) {
		text, _ := format.Node(file)
		t.Errorf("rewritten as\n%s", text)
	}
}

func TestNestingDoesNotMultiplyTheSyntax(t *testing.T) {
	expr := "parameter.n"
	for range 12 {
		expr = "(" + expr + " + parameter.n)"
	}
	if got := outcome(evaluate(t, "out: "+expr, true)); got != "26" {
		t.Errorf("got %s", got)
	}
}

func TestPositionsHoldAfterQuotesThatFollowTheText(t *testing.T) {
	const source = "a: {\n\tb: \"\"\"\nx\"\"\"\n\tc: \"\"\"\ny\"\"\"\n\td: 1\n}\nlast: 1"
	file, err := cuecompat.Parse("template", source)
	if err != nil {
		t.Fatal(err)
	}
	if pos := file.Decls[1].Pos(); pos.Offset() != strings.Index(source, "last") || pos.Line() != 8 {
		t.Errorf("the last field is at offset %d, line %d", pos.Offset(), pos.Line())
	}
}

func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{"a: [1] + b\nb: a * 2", "package p\nimport \"list\"\nlet x = y + y\ny: [for v in x + x {v * v}]", "a: a.a + a", "try: \"\"\"\nx\"\"\"\nb: try", `"\(a + a)": (a * a), a: _`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		file, err := cuecompat.Parse("template", source)
		if err != nil {
			return
		}
		compiles := func() bool { return build.NewContext().NewInstance("", nil).AddSyntax(file) == nil }
		if compiles() && cuecompat.Rewrite(file) && !compiles() {
			t.Errorf("%q no longer resolves", source)
		}
	})
}
