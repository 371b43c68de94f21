package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

const repositoryRoot = "../.."

// headersWithSideEffects returns the if and switch statements whose init statement does anything but declare variables.
// An assignment or a call there is easy to miss, and reads as part of the condition.
func headersWithSideEffects(file *ast.File) (found []ast.Node) {
	for node := range ast.Preorder(file) {
		var first ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			first = node.Init
		case *ast.SwitchStmt:
			first = node.Init
		case *ast.TypeSwitchStmt:
			first = node.Init
		}
		assignment, isAssignment := first.(*ast.AssignStmt)
		declares := isAssignment && assignment.Tok == token.DEFINE
		if first != nil && !declares {
			found = append(found, node)
		}
	}
	return found
}

func TestWhichHeadersHaveSideEffects(t *testing.T) {
	t.Parallel()
	for statement, want := range map[string]int{
		`if ok {}`:                           0,
		`if err := f(); err != nil {}`:       0,
		`switch v, ok := m[k]; {}`:           0,
		`switch v := x.(type) {}`:            0,
		`for i = 0; i < n; i++ {}`:           0,
		`if err = f(); err != nil {}`:        1,
		`if n++; n > 1 {}`:                   1,
		`if n -= 2; n < 0 {}`:                1,
		`if delete(m, k); len(m) == 0 {}`:    1,
		`if ok {} else if x = f(); x {}`:     1,
		`switch x = f(); x {}`:               1,
		`switch f(); x.(type) {}`:            1,
		`go func() { if c <- 1; done {} }()`: 1,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+statement+" }", parser.SkipObjectResolution)
		if err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
		if got := len(headersWithSideEffects(file)); got != want {
			t.Errorf("%s: found %d, want %d", statement, got, want)
		}
	}
}

func TestNoHeaderHasSideEffects(t *testing.T) {
	t.Parallel()
	positions := token.NewFileSet()
	err := filepath.WalkDir(repositoryRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isIgnoredByGo := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"
		if entry.IsDir() && path != repositoryRoot && isIgnoredByGo {
			return fs.SkipDir
		}
		if entry.IsDir() || filepath.Ext(path) != ".go" {
			return nil
		}
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil || ast.IsGenerated(file) {
			return err
		}
		for _, node := range headersWithSideEffects(file) {
			t.Errorf("%s: this header has a side effect; move it to a line of its own", positions.Position(node.Pos()))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
