package cueeval

import (
	"fmt"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

// withResults unifies all results at once, since each unification evaluates the whole template again.
func withResults(v cue.Value, results []Result) (cue.Value, error) {
	if len(results) == 0 {
		return v, nil
	}
	ctx := cuecontext.New()
	top := ctx.BuildExpr(ast.NewIdent("_"))
	fillings := make([]filling, len(results))
	for i, result := range results {
		node, err := traitpatch.FromJSON(result.Value)
		if err != nil {
			return v, fmt.Errorf("the result of %s: %w", result.Site, err)
		}
		fillings[i] = (filling{result.Site.Path, node.UnifyWith(top, sourceName)})
		if result.Site.Field != "" {
			fillings[i].value = top.FillPath(cue.MakePath(cue.Str(result.Site.Field)), fillings[i].value)
		}
	}
	return v.Unify(join(ctx, top, fillings)), nil
}

// filling is a value for a path.
type filling struct {
	path  []Label
	value cue.Value
}

// join returns one value that has them all. It builds each list once: FillPath would build all the elements before each index.
func join(ctx *cue.Context, top cue.Value, fillings []filling) cue.Value {
	var labels []Label
	var parts, elements []cue.Value
	below := map[string][]filling{}
	for _, f := range fillings {
		if len(f.path) == 0 {
			parts = append(parts, f.value)
			continue
		}
		key := pathKey(f.path[:1])
		if below[key] == nil {
			labels = append(labels, f.path[0])
		}
		below[key] = append(below[key], filling{f.path[1:], f.value})
	}
	list := &ast.ListLit{}
	for _, label := range labels {
		value := join(ctx, top, below[pathKey([]Label{label})])
		if label.Name != nil {
			parts = append(parts, top.FillPath(cue.MakePath(label.selector()), value))
			continue
		}
		for len(list.Elts) <= label.Index {
			list.Elts = append(list.Elts, ast.NewIdent("_"))
		}
		name := fmt.Sprint("element", label.Index)
		list.Elts[label.Index], elements = ast.NewIdent(name), append(elements, top.FillPath(cue.MakePath(cue.Str(name)), value))
	}
	if len(elements) > 0 {
		list.Elts = append(list.Elts, &ast.Ellipsis{})
		parts = append(parts, ctx.BuildExpr(list, cue.Scope(unifyByHalves(elements))))
	}
	return unifyByHalves(parts)
}

// unifyByHalves evaluates each value a logarithmic number of times. Unifying one by one would take quadratic time.
func unifyByHalves(values []cue.Value) cue.Value {
	if half := len(values) / 2; half > 0 {
		return unifyByHalves(values[:half]).Unify(unifyByHalves(values[half:]))
	}
	return values[0]
}

// String is the path of the call, such as reads[0].settings.
func (s Site) String() string {
	return formatPath(pathParts(s.Path))
}

func labelOf(s cue.Selector) Label {
	switch s.LabelType() {
	case cue.IndexLabel:
		return Label{Index: s.Index()}
	case cue.HiddenLabel:
		return Label{Name: new(s.String()), HiddenIn: s.PkgPath()}
	}
	return Label{Name: new(s.Unquoted())}
}

func (l Label) selector() cue.Selector {
	switch {
	case l.Name == nil:
		return cue.Index(l.Index)
	case l.HiddenIn != "":
		return cue.Hid(*l.Name, l.HiddenIn)
	}
	return cue.Str(*l.Name)
}

func pathParts(path []Label) []string {
	parts := make([]string, len(path))
	for i, label := range path {
		parts[i] = label.selector().String()
	}
	return parts
}

// pathKey also tells apart the hidden fields that two packages give one name.
func pathKey(path []Label) string {
	var b strings.Builder
	for _, label := range path {
		fmt.Fprintf(&b, "%s%q", label.selector(), label.HiddenIn)
	}
	return b.String()
}
