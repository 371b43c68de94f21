package schema

import (
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"github.com/agext/levenshtein"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
)

// A check stops at these bounds, so that neither a template nor its properties can make it slow.
const (
	maxFindings = 50
	// maxAbsent bounds the declarations that are searched for required fields where nothing was given.
	maxAbsent    = 10_000
	maxNameBytes = 100
)

// Declared is what a template's syntax says of its parameter. It evaluates nothing, and where the syntax
// leaves a doubt it finds no fault. It is safe for concurrent use.
type Declared struct {
	parameter []term
	// uses is reads, with the values marked that are passed on whole.
	reads, uses reads
}

// ParseDeclared reads a template. One that does not parse, or is too large to be parsed safely, accepts all properties.
func ParseDeclared(template string) *Declared {
	if cuecompat.MayBeTooDeep(template) {
		return &Declared{}
	}
	file, err := cuecompat.Parse("template", template)
	if err != nil {
		return &Declared{}
	}
	top := shapeOf([]term{{expr: file, certain: true}})
	if top.opaque {
		return &Declared{}
	}
	return &Declared{parameter: top.fields[parameterField], reads: readsOf(file, false), uses: readsOf(file, true)}
}

// Unknown is a property that a template neither declares nor reads.
type Unknown struct {
	// Path is such as ports[0].prot.
	Path string
	// Suggestion is a declared name that is spelled much the same, if there is one.
	Suggestion string
}

// Findings is the result of a check.
type Findings struct {
	Unknown []Unknown
	// Missing holds the paths of required properties.
	Missing []string
}

// Check compares decoded JSON with the declarations. Values of the wrong type are left to evaluation.
func (d *Declared) Check(properties map[string]any) Findings {
	var c check
	c.value("", properties, shapeOf(d.parameter), []reads{d.reads})
	return c.Findings
}

// Ignored returns the properties that have no effect on a template whose computed names, as in parameter[field], are all declared.
// It leaves out those inside a value that the template passes on whole, since they may mean something to whatever gets it.
func (d *Declared) Ignored(properties map[string]any) []Unknown {
	c := check{byUse: true}
	c.value("", properties, shapeOf(d.parameter), []reads{d.uses})
	return c.Unknown
}

// isRead reports whether the template reads a field of the value at those places.
func (c *check) isRead(places []reads, name string) bool {
	if c.byUse {
		return slices.ContainsFunc(places, func(place reads) bool { return place[name] != nil })
	}
	return len(below(places, name)) > 0
}

type check struct {
	Findings
	// byUse is set for Ignored.
	byUse  bool
	absent int
	// entered holds the declarations of the absent fields that are being searched, which ends recursion.
	entered []ast.Node
}

func (c *check) value(path string, value any, s *shape, read []reads) {
	if s.opaque || c.byUse && c.isRead(read, wholeValue) {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		c.object(path, value, s, read)
	case []any:
		items, read := shapeOf(s.items), below(read, anyElement)
		for i, item := range value {
			c.value(index(path, i), item, items, read)
		}
	}
}

func (c *check) object(path string, given map[string]any, s *shape, read []reads) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case len(s.termsOf(name)) > 0:
			switch given[name].(type) {
			case map[string]any, []any:
				c.value(join(path, name), given[name], s.inner(name), below(read, name))
			}
		case !s.isOpen() && !c.isRead(read, name) && len(c.Unknown) < maxFindings:
			unused := slices.DeleteFunc(slices.Clone(s.names), func(n string) bool { return given[n] != nil })
			c.Unknown = append(c.Unknown, Unknown{join(path, name), Suggest(name, unused)})
		}
	}
	for _, name := range s.names {
		if _, ok := given[name]; !ok {
			c.absentField(join(path, name), s, name)
		}
	}
}

func (c *check) absentField(path string, parent *shape, name string) {
	terms := parent.fields[name]
	required := slices.ContainsFunc(terms, func(t term) bool { return t.certain && !t.optional })
	atLimit := c.absent >= maxAbsent || len(c.Missing) >= maxFindings
	if !required || atLimit || slices.Contains(c.entered, terms[0].expr) {
		return
	}
	c.absent++
	switch s := parent.inner(name); {
	case s.opaque || s.filled:
	case s.typed:
		c.Missing = append(c.Missing, path)
	default:
		c.entered = append(c.entered, terms[0].expr)
		c.object(path, nil, s, nil)
		c.entered = c.entered[:len(c.entered)-1]
	}
}

// isOpen also holds where no field is named: authors write {} for "any object".
func (s *shape) isOpen() bool {
	return s.open || len(s.names) == 0
}

func (s *shape) termsOf(name string) []term {
	return slices.Concat(s.fields[name], s.patterns)
}

// inner returns the shape of a field.
func (s *shape) inner(name string) *shape {
	inner := shapeOf(s.termsOf(name))
	inner.opaque = inner.opaque || s.anything
	return inner
}

// Suggest returns the known name that is nearest to a misspelled one, or "" if none is near.
func Suggest(name string, known []string) (nearest string) {
	if len(name) > maxNameBytes {
		return ""
	}
	least := min(len(name)/4+2, len(name))
	for _, candidate := range known {
		if stem, isSingular := strings.CutSuffix(name, "y"); isSingular && candidate == stem+"ies" {
			return candidate // as for policy, which is three edits away from policies
		}
		if d := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil); d < least {
			nearest, least = candidate, d
		}
	}
	return nearest
}
