package cueeval

import (
	"fmt"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"mizzen.dev/mizzen/internal/traitpatch"
)

// withResults unifies all results at once, since each unification evaluates the whole template again.
func withResults(v cue.Value, results []Result) (cue.Value, error) {
	if len(results) == 0 {
		return v, nil
	}
	all, err := joinResults(cuecontext.New().BuildExpr(ast.NewIdent("_")), results)
	return v.Unify(all), err
}

// joinResults goes by halves, for the same reason.
func joinResults(top cue.Value, results []Result) (cue.Value, error) {
	if half := len(results) / 2; half > 0 {
		first, err := joinResults(top, results[:half])
		if err != nil {
			return first, err
		}
		second, err := joinResults(top, results[half:])
		return first.Unify(second), err
	}
	site := results[0].Site
	node, err := traitpatch.FromJSON(results[0].Value)
	if err != nil {
		return top, fmt.Errorf("the result of %s: %w", site, err)
	}
	var path []cue.Selector
	for _, label := range site.Path {
		path = append(path, label.selector())
	}
	if site.Field != "" {
		path = append(path, cue.Str(site.Field))
	}
	return top.FillPath(cue.MakePath(path...), node.UnifyWith(top, sourceName)), nil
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
