package cueeval

import (
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"mizzen.dev/mizzen/internal/cue/cuepkg"
)

// MissingFunctions returns what a template takes from built-in packages that they do not have, as in op.#Nothing. CUE finds
// such a name only once properties lead to it. It parses but never evaluates, and skips a very long template.
func MissingFunctions(source string, ofStep bool) []string {
	if len(source) > maxInspectedBytes {
		return nil
	}
	file, err := parse(source)
	if err != nil {
		return nil
	}
	packages := map[string]string{}
	for spec := range file.ImportSpecs() {
		path := unqualified(importPath(spec))
		if files := cuepkg.Step(path); ofStep && files != nil {
			packages[importName(spec)] = "\n" + strings.Join(slices.Collect(maps.Values(files)), "\n")
		} else if text, found := cuepkg.Render(path); !ofStep && found {
			packages[importName(spec)] = "\n" + text
		}
	}
	var missing []string
	ast.Walk(file, func(node ast.Node) bool {
		selector, is := node.(*ast.SelectorExpr)
		if !is {
			return true
		}
		from, _ := selector.X.(*ast.Ident)
		name, _, _ := ast.LabelName(selector.Sel)
		if from == nil || !strings.HasPrefix(name, "#") {
			return true
		}
		if _, isImport := from.Node.(*ast.ImportSpec); isImport && packages[from.Name] != "" && !strings.Contains(packages[from.Name], "\n"+name+":") {
			missing = append(missing, from.Name+"."+name)
		}
		return true
	}, nil)
	slices.Sort(missing)
	return slices.Compact(missing)
}
