package cueeval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"

	"mizzen.dev/mizzen/internal/cue/cuecompat"
	"mizzen.dev/mizzen/internal/cue/cuepkg"
	"mizzen.dev/mizzen/internal/cue/traitpatch"
)

// Imports returns the paths that source imports. It reads no further than the import clauses.
func Imports(source string) []string {
	file, _ := parser.ParseFile(sourceName, source, parser.ImportsOnly) // compiling reports a syntax error
	if file == nil {
		return nil
	}
	var paths []string
	for spec := range file.ImportSpecs() {
		paths = append(paths, unqualified(importPath(spec)))
	}
	return paths
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := literal.Unquote(spec.Path.Value) // the parser has checked it
	return path
}

// unqualified drops the package's name from "example.com/dir:name".
func unqualified(path string) string {
	path, _, _ = strings.Cut(path, ":")
	return path
}

// importName is the identifier that an import declares, unless the package calls itself otherwise.
func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	return ast.ParseImportPath(importPath(spec)).Qualifier
}

// build compiles a file with all that it imports. An error of evaluation stays in the value, since data may avert it.
func (d Dialect) build(file *ast.File) (cue.Value, error) {
	// A context never forgets a file, so each program has its own and is freed with it.
	l := &loader{context: cuecontext.New(), Dialect: d, loaded: map[string]*build.Instance{}}
	instance, err := l.instance("", file)
	if err != nil {
		return cue.Value{}, err
	}
	return l.compile(instance)
}

// loader finds the packages of one program.
type loader struct {
	Dialect
	context *cue.Context
	// loaded holds nil for a package whose own imports are still being loaded.
	loaded map[string]*build.Instance
}

func (l *loader) compile(instance *build.Instance) (cue.Value, error) {
	v := l.context.BuildInstance(instance)
	if instance.Err != nil {
		return v, errors.New(describeError(instance.Err))
	}
	return v, nil
}

func (l *loader) instance(path string, files ...*ast.File) (*build.Instance, error) {
	instance := build.NewContext().NewInstance(path, nil)
	instance.ImportPath = path
	for _, file := range files {
		if !l.StrictSyntax {
			cuecompat.Rewrite(file)
		}
		if err := instance.AddSyntax(file); err != nil {
			return nil, errors.New(describeError(err))
		}
		for spec := range file.ImportSpecs() {
			imported, err := l.load(importPath(spec))
			if err != nil {
				return nil, &fault{message: fmt.Sprintf("cannot import %s: %v", spec.Path.Value, err), badImport: true}
			}
			if imported != nil {
				instance.Imports = append(instance.Imports, imported)
			}
		}
	}
	if path != "" && instance.PkgName == "" {
		instance.PkgName = ast.ParseImportPath(path).Qualifier
	}
	return instance, nil
}

// load returns nil for a package of CUE's own. Neither that nor a built-in one can be replaced by a user's.
func (l *loader) load(path string) (*build.Instance, error) {
	if instance, seen := l.loaded[path]; instance != nil {
		return instance, nil
	} else if seen {
		return nil, errors.New("it imports itself")
	}
	if files := cuepkg.Step(unqualified(path)); l.Step && files != nil {
		return l.add(path, files)
	}
	if source, ok := cuepkg.Render(unqualified(path)); !l.Step && ok {
		return l.add(path, map[string]string{unqualified(path): source})
	}
	if isStandard(l.context, path) {
		return nil, nil
	}
	if i := slices.IndexFunc(l.Packages, func(p Package) bool { return p.Path == unqualified(path) }); i >= 0 {
		return l.add(path, l.Packages[i].Files)
	}
	if strings.HasPrefix(path, cuepkg.Prefix) && l.Step {
		return nil, errors.New("workflow steps have no such package")
	}
	if strings.HasPrefix(path, cuepkg.Prefix) {
		return nil, errors.New("components, traits and policies have no such package")
	}
	return nil, errors.New("no Package with that path is loaded")
}

func isStandard(context *cue.Context, path string) bool {
	probe := &ast.File{Decls: []ast.Decl{
		&ast.ImportDecl{Specs: []*ast.ImportSpec{ast.NewImport(ast.NewIdent("probe"), path)}},
		&ast.Field{Label: ast.NewIdent("use"), Value: ast.NewIdent("probe")},
	}}
	return context.BuildFile(probe).BuildInstance() != nil
}

func (l *loader) add(path string, sources map[string]string) (*build.Instance, error) {
	if len(sources) == 0 {
		return nil, errors.New("it has no files")
	}
	l.loaded[path] = nil
	var files []*ast.File
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		file, err := cuecompat.Parse(path+"/"+name, sources[name])
		if err != nil {
			first := cueerrors.Errors(err)[0]
			return nil, fmt.Errorf("syntax error at line %d of %s: %s", first.Position().Line(), name, message(first))
		}
		traitpatch.LiftDirectives(file)
		files = append(files, file)
	}
	instance, err := l.instance(path, files...)
	if err == nil {
		_, err = l.compile(instance)
	}
	l.loaded[path] = instance
	return instance, err
}
