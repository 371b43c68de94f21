package cueeval

import "cuelang.org/go/cue/ast"

// WritesObjects reports whether the template of a component, trait or policy names kube.#Apply or kube.#Patch. It parses but
// never evaluates, and skips a very long template.
func WritesObjects(source string) (writes bool) {
	if len(source) > maxInspectedBytes {
		return false
	}
	file, err := parse(source)
	if err != nil {
		return false
	}
	ast.Walk(file, func(node ast.Node) bool {
		selector, is := node.(*ast.SelectorExpr)
		if !is {
			return true
		}
		name, _, _ := ast.LabelName(selector.Sel)
		if from, is := selector.X.(*ast.Ident); is && (name == "#Apply" || name == "#Patch") {
			spec, isImport := from.Node.(*ast.ImportSpec)
			writes = writes || isImport && unqualified(importPath(spec)) == "vela/kube"
		}
		return true
	}, nil)
	return writes
}
