package options

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

const effectsFile = "testdata/effects.txt"

func TestEveryFlagAndGateHasATestOfItsEffectOrACaveat(t *testing.T) {
	tests, packages := readEffects(t), map[string]declarations{}
	spellings := map[string]string{}
	New().all.VisitAll(func(f *pflag.Flag) {
		spellings["--"+f.Name] = "--" + f.Name
		if f.Shorthand != "" {
			spellings["--"+f.Name] += "|-" + f.Shorthand
		}
	})
	for _, gate := range kubeVelaGates {
		spellings[string(gate.Name)] = string(gate.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(spellings)) {
		dir, test, listed := strings.Cut(tests[key], " ")
		delete(tests, key)
		if _, isInert := caveats[key]; isInert == listed {
			t.Errorf("%s needs either a test in %s or a reason in caveats.go", key, effectsFile)
		}
		if !listed {
			continue
		}
		if packages[dir] == nil {
			packages[dir] = declarationsOf(t, dir)
		}
		sets := regexp.MustCompile(`[^\w-](` + spellings[key] + `)[^\w-]`)
		if !strings.HasPrefix(test, "Test") || !packages[dir].reach(test, sets, map[string]bool{}) {
			t.Errorf("%s has no %s that sets %s, as %s says", dir, test, key, effectsFile)
		}
	}
	for key := range tests {
		t.Errorf("%s lists %s, which is no flag or gate", effectsFile, key)
	}
}

// readEffects returns "package Test" by flag or gate.
func readEffects(t *testing.T) map[string]string {
	t.Helper()
	text, err := os.ReadFile(effectsFile)
	if err != nil {
		t.Fatal(err)
	}
	tests := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 2 && words[0] != "#" {
			for _, key := range words[2:] {
				tests[key] = words[0] + " " + words[1]
			}
		}
	}
	return tests
}

// declarations are the functions, methods, constants and variables of a package's tests, by name.
type declarations map[string][]ast.Node

func declarationsOf(t *testing.T, dir string) declarations {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", dir, "*_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	all := declarations{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				all[n.Name.Name] = append(all[n.Name.Name], n)
			case *ast.ValueSpec:
				for _, name := range n.Names {
					all[name.Name] = append(all[name.Name], n)
				}
			default:
				return true
			}
			return false
		})
	}
	return all
}

// reach reports whether a string in a declaration, or in one that it names, matches.
func (d declarations) reach(name string, pattern *regexp.Regexp, seen map[string]bool) (found bool) {
	if seen[name] {
		return false
	}
	seen[name] = true
	for _, declaration := range d[name] {
		ast.Inspect(declaration, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.BasicLit:
				found = found || pattern.MatchString(n.Value)
			case *ast.Ident:
				found = found || d.reach(n.Name, pattern, seen)
			}
			return !found
		})
	}
	return found
}
