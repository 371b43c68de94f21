package validate

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cuecompat"
	"mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

var (
	// roots are the names that a condition starts from. predeclared are CUE's own.
	roots       = []string{"context", "parameter", "inputs", "status"}
	predeclared = strings.Fields(`_ bool string bytes number int float rune uint int8 int16 int32 int64 int128 uint8 uint16 uint32 uint64 uint128
		float32 float64`)

	// dottedPath matches a condition that is read as a path, whose names need not be identifiers: status.my-step.succeeded.
	dottedPath = regexp.MustCompile(`^(context|parameter|inputs|status)(\.[\w-]+)+$`)
	// generatedName matches what a step without a name is called.
	generatedName = regexp.MustCompile(`^step-\d+(-\d+)?$`)

	contextNames = sync.OnceValue(render.StepContextNames)
	factNames    = sync.OnceValue(func() []string {
		now := metav1.Unix(1, 0)
		whole := v1beta1.SubStepStatus{Name: "-", Type: "-", Phase: "-", FirstExecuteTime: now, LastExecuteTime: now}
		var facts map[string]json.RawMessage
		encoded, _ := json.Marshal(workflow.FactsOf(whole)) // it has only strings, booleans and times
		_ = json.Unmarshal(encoded, &facts)
		return slices.Sorted(maps.Keys(facts))
	})
)

// Conditions finds the conditions that could never be evaluated: those that do not parse, or name something that is never there.
func Conditions(components []v1beta1.Component, steps []v1alpha1.SubStep) (mistakes []Mistake) {
	if !slices.ContainsFunc(steps, hasCondition) {
		return nil
	}
	s := scope{steps: sets.New[string](), inputsOf: map[string][]v1alpha1.Input{}}
	for _, step := range steps {
		s.steps.Insert(step.Name)
	}
	for _, component := range components {
		s.inputsOf[component.Name] = component.Inputs
	}
	for i, step := range steps {
		if !hasCondition(step) {
			continue
		}
		if problem := s.check(step); problem != "" {
			mistakes = append(mistakes, Mistake{Index: i, Step: step.Name, Field: "if", Problem: problem})
		}
	}
	return mistakes
}

func hasCondition(step v1alpha1.SubStep) bool {
	return step.If != "" && step.If != workflow.ConditionAlways
}

// scope is what the conditions of one workflow can refer to.
type scope struct {
	steps sets.Set[string]
	// inputsOf holds the inputs of each component, which the step that applies it has too.
	inputsOf map[string][]v1alpha1.Input
}

// check returns the first problem of a step's condition, or "".
func (s scope) check(step v1alpha1.SubStep) string {
	text := strings.TrimSpace(step.If)
	if cuecompat.MayBeTooDeep(text) {
		return "it is too long"
	}
	if dottedPath.MatchString(text) {
		return s.checkPath(step, strings.Split(text, "."), false)
	}
	file, err := cuecompat.Parse("if", text)
	if err != nil {
		return "syntax error: " + err.Error()
	}
	if len(file.Decls) == 1 && isConstant(file.Decls[0]) {
		return "it is neither true nor false"
	}
	paths, tested := referencesIn(file)
	for _, path := range paths {
		mayBeAbsent := len(path) > 1 && tested.Has([2]string(path[:2]))
		if problem := s.checkPath(step, path, mayBeAbsent); problem != "" {
			return problem
		}
	}
	return ""
}

// isConstant reports whether a whole condition is a string, a number or null.
func isConstant(decl ast.Decl) bool {
	embedded, _ := decl.(*ast.EmbedDecl)
	if embedded == nil {
		return false
	}
	constant, _ := embedded.Expr.(*ast.BasicLit)
	return constant != nil && constant.Kind != token.TRUE && constant.Kind != token.FALSE
}

// checkPath accepts an unknown name if the condition tests it for absence, unless it looks like a misspelling of a known one.
func (s scope) checkPath(step v1alpha1.SubStep, path []string, mayBeAbsent bool) string {
	if !slices.Contains(roots, path[0]) {
		return fmt.Sprintf("there is no %q%s", path[0], didYouMean(schema.Suggest(path[0], append([]string{workflow.ConditionAlways, "true", "false"}, roots...))))
	}
	if len(path) == 1 {
		return ""
	}
	name, known, problem := path[1], []string(nil), ""
	switch path[0] {
	case "context":
		known, problem = contextNames(), "context has no field %q"
	case "parameter":
		known, problem = slices.Sorted(maps.Keys(propertiesOf(step))), "the step has no property %q"
	case "inputs":
		known, problem = s.inputNames(step), "the step has no input from %q"
	case "status":
		if !s.steps.Has(name) && !generatedName.MatchString(name) {
			known, problem = sets.List(s.steps), "there is no step %q"
		} else if len(path) > 2 {
			name, known, problem = path[2], factNames(), "the status of a step has no field %q"
		}
	}
	if problem == "" || slices.Contains(known, name) {
		return ""
	}
	suggestion := schema.Suggest(name, known)
	// Only the fields of context and of a status are the same in every Application, which may share a Workflow.
	isFixed := path[0] == "context" || name != path[1]
	if mayBeAbsent && (suggestion == "" || !isFixed) {
		return ""
	}
	return fmt.Sprintf(problem, name) + didYouMean(suggestion)
}

func (s scope) inputNames(step v1alpha1.SubStep) (names []string) {
	inputs := step.Inputs
	if appliesComponent(step) {
		var properties struct {
			Component string            `json:"component"`
			Value     v1beta1.Component `json:"value"`
		}
		if step.Properties != nil && json.Unmarshal(step.Properties.Raw, &properties) == nil {
			inputs = slices.Concat(inputs, s.inputsOf[properties.Component], properties.Value.Inputs)
		}
	}
	for _, input := range inputs {
		names = append(names, input.From)
	}
	return names
}

// referencesIn returns the paths that an expression selects from outside itself, as far as they are spelt out.
// tested holds the first two names of those that it compares with _|_, or gives a default.
func referencesIn(file *ast.File) (paths [][]string, tested sets.Set[[2]string]) {
	tested = sets.New[[2]string]()
	test := func(x ast.Expr) {
		if marked, is := x.(*ast.UnaryExpr); is && marked.Op == token.MUL {
			x = marked.X
		}
		if path := pathOf(x); len(path) > 1 {
			tested.Insert([2]string(path[:2]))
		}
	}
	// skipped holds the identifiers that are no references to data: labels, functions and the names of fields.
	skipped := map[ast.Node]bool{}
	ast.Walk(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportDecl, *ast.Package:
			return false
		case *ast.Field:
			skipped[n.Label] = true
		case *ast.LetClause:
			skipped[n.Ident] = true
		case *ast.ForClause:
			skipped[n.Key], skipped[n.Value] = true, true
		case *ast.Alias:
			skipped[n.Ident] = true
		case *ast.CallExpr:
			skipped[n.Fun] = true
		case *ast.SelectorExpr:
			skipped[n.Sel] = true
		case *ast.BinaryExpr:
			if n.Op == token.OR || isBottom(n.X) || isBottom(n.Y) {
				test(n.X)
				test(n.Y)
			}
		}
		x, _ := n.(ast.Expr)
		path := pathOf(x)
		if path != nil && !skipped[n] && !isOfCUE(path) {
			paths = append(paths, path)
		}
		return path == nil
	}, nil)
	return paths, tested
}

func isBottom(x ast.Expr) bool {
	_, is := x.(*ast.BottomLit)
	return is
}

// isOfCUE reports whether a path is a type, or a member of a standard package, which needs no import here.
func isOfCUE(path []string) bool {
	isMember := len(path) > 1 && path[1] != "" && unicode.IsUpper(rune(path[1][0]))
	return !slices.Contains(roots, path[0]) && (isMember || slices.Contains(predeclared, path[0]))
}

// pathOf returns the names of a.b["c"], or nil for any other expression and for one that starts from its own declaration.
func pathOf(x ast.Expr) []string {
	var base ast.Expr
	var name string
	var err error
	switch x := x.(type) {
	case *ast.Ident:
		if x.Node != nil {
			return nil
		}
		return []string{x.Name}
	case *ast.ParenExpr:
		return pathOf(x.X)
	case *ast.SelectorExpr:
		base = x.X
		name, _, err = ast.LabelName(x.Sel)
	case *ast.IndexExpr:
		index, isLiteral := x.Index.(*ast.BasicLit)
		if !isLiteral {
			return nil
		}
		base = x.X
		name, err = literal.Unquote(index.Value)
	default:
		return nil
	}
	path := pathOf(base)
	if path == nil || err != nil {
		return nil
	}
	return append(path, name)
}
