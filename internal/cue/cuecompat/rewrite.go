// Package cuecompat lets templates that were written for CUE before v0.11 run on today's.
//
// Parse accepts what the parser once did, and Rewrite restores + and * on lists.
// A field named error needs no help: it shadows the builtin of that name.
package cuecompat

import (
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/token"
)

// Rewrite changes file in place, so that a + b joins lists and a * n repeats one. It reports whether it changed anything.
// Comments and positions stay as they are.
//
// Call it last before the file is built: on a file that the parser has resolved, and after any other code that edits or reads
// the syntax, since the result may hold one node in several places.
func Rewrite(file *ast.File) bool {
	r := rewriter{kinds: kinds{}, done: map[ast.Expr]bool{}}
	r.plan(file)
	if len(r.planned) == 0 {
		return false
	}
	r.names = namesIn(file)
	r.listPackage = ast.NewImport(ast.NewIdent(r.freshName()), "list")
	astutil.Apply(file, nil, func(c astutil.Cursor) bool {
		if x, ok := c.Node().(*ast.BinaryExpr); ok && r.planned[x] != nil {
			replacement := r.planned[x]()
			ast.SetComments(replacement, ast.Comments(x))
			ast.SetComments(x, nil)
			c.Replace(replacement)
		}
		return true
	})
	addImport(file, r.listPackage)
	return true
}

type rewriter struct {
	kinds kinds
	// planned builds the replacement of an operation, once its operands have been replaced.
	planned map[*ast.BinaryExpr]func() ast.Expr
	// done holds the inner sums of chains, which go with the outermost.
	done        map[ast.Expr]bool
	names       map[string]bool
	lastName    int
	listPackage *ast.ImportSpec
}

// plan decides everything before anything changes, because kinds follows references all over the file.
func (r *rewriter) plan(file *ast.File) {
	r.planned = map[*ast.BinaryExpr]func() ast.Expr{}
	ast.Walk(file, func(n ast.Node) bool {
		x, ok := n.(*ast.BinaryExpr)
		if !ok || r.done[x] || (x.Op != token.ADD && x.Op != token.MUL) {
			return true
		}
		kind := r.kinds.of(x)
		switch {
		case x.Op == token.ADD:
			sums := chain(x)
			for _, sum := range sums {
				r.done[sum] = true
			}
			if kind != scalar {
				r.planned[x] = func() ast.Expr { return r.sum(sums, kind) }
			}
		case kind != scalar:
			left, right := r.kinds.of(x.X), r.kinds.of(x.Y)
			r.planned[x] = func() ast.Expr { return r.product(x, left, right) }
		}
		return true
	}, nil)
}

// chain returns the additions of a + b + c, from the last to the first.
func chain(x *ast.BinaryExpr) (sums []*ast.BinaryExpr) {
	for ok := true; ok && x.Op == token.ADD; x, ok = x.X.(*ast.BinaryExpr) {
		sums = append(sums, x)
	}
	return sums
}

func (r *rewriter) sum(sums []*ast.BinaryExpr, kind kind) ast.Expr {
	operands := []*ast.Expr{&sums[len(sums)-1].X}
	for i := len(sums) - 1; i >= 0; i-- {
		operands = append(operands, &sums[i].Y)
	}
	var lets []ast.Decl
	if kind != list {
		lets = r.bind(operands...)
	}
	lists := make([]ast.Expr, len(operands))
	for i, operand := range operands {
		lists[i] = *operand
	}
	joined := r.call(sums[0], "Concat", ast.NewList(lists...))
	if kind == list {
		return joined
	}
	return choose(lets, sums[0], alternative{lists[0], joined})
}

func (r *rewriter) product(x *ast.BinaryExpr, left, right kind) ast.Expr {
	switch {
	case left == list:
		return r.call(x, "Repeat", x.X, x.Y)
	case right == list:
		return r.call(x, "Repeat", x.Y, x.X)
	}
	lets := r.bind(&x.X, &x.Y)
	var alternatives []alternative
	if left != scalar {
		alternatives = append(alternatives, alternative{x.X, r.call(x, "Repeat", x.X, x.Y)})
	}
	if right != scalar {
		alternatives = append(alternatives, alternative{x.Y, r.call(x, "Repeat", x.Y, x.X)})
	}
	return choose(lets, x, alternatives...)
}

// bind gives names to operands that are more than a reference, so that nested operations do not multiply.
func (r *rewriter) bind(operands ...*ast.Expr) (lets []ast.Decl) {
	for _, operand := range operands {
		if !isPlain(*operand) {
			name, pos := r.freshName(), (*operand).Pos()
			lets = append(lets, &ast.LetClause{Ident: ast.NewIdent(name), Expr: *operand})
			*operand = &ast.Ident{Name: name, NamePos: pos}
		}
	}
	return lets
}

func isPlain(x ast.Expr) bool {
	switch x := x.(type) {
	case *ast.Ident, *ast.BasicLit:
		return true
	case *ast.SelectorExpr:
		return isPlain(x.X)
	case *ast.IndexExpr:
		return isPlain(x.X) && isPlain(x.Index)
	}
	return false
}

// alternative is the result of an operation if operand turns out to be a list.
type alternative struct{ operand, result ast.Expr }

// choose leaves the decision to evaluation. Without a list, the original runs, and fails, as it always did.
func choose(lets []ast.Decl, original ast.Expr, alternatives ...alternative) ast.Expr {
	decls := lets
	var noList []ast.Clause
	for _, a := range alternatives {
		decls = append(decls, when(a.result, probe(a.operand, token.NEQ)))
		noList = append(noList, probe(a.operand, token.EQL))
	}
	return &ast.StructLit{Lbrace: original.Pos(), Elts: append(decls, when(original, noList...))}
}

func when(result ast.Expr, clauses ...ast.Clause) ast.Decl {
	return &ast.Comprehension{Clauses: clauses, Value: &ast.StructLit{Elts: []ast.Decl{&ast.EmbedDecl{Expr: result}}}}
}

// probe compares x[:0] & [] with _|_. The slice takes x's default, and sees nothing of its elements.
func probe(x ast.Expr, op token.Token) ast.Clause {
	empty := &ast.SliceExpr{X: x, High: ast.NewLit(token.INT, "0")}
	return &ast.IfClause{Condition: ast.NewBinExpr(op, ast.NewBinExpr(token.AND, empty, ast.NewList()), &ast.BottomLit{})}
}

func (r *rewriter) call(at ast.Expr, function string, args ...ast.Expr) ast.Expr {
	pkg := &ast.Ident{Name: r.listPackage.Name.Name, NamePos: at.Pos(), Node: r.listPackage}
	return ast.NewCall(ast.NewSel(pkg, function), args...)
}

func (r *rewriter) freshName() string {
	for {
		r.lastName++
		if name := "list" + strconv.Itoa(r.lastName); !r.names[name] {
			return name
		}
	}
}

func namesIn(file *ast.File) map[string]bool {
	names := map[string]bool{}
	ast.Walk(file, nil, func(n ast.Node) {
		if ident, ok := n.(*ast.Ident); ok {
			names[ident.Name] = true
		}
	})
	return names
}

func addImport(file *ast.File, spec *ast.ImportSpec) {
	at := len(file.Preamble())
	decl := &ast.ImportDecl{Specs: []*ast.ImportSpec{spec}}
	file.Decls = append(file.Decls[:at:at], append([]ast.Decl{decl}, file.Decls[at:]...)...)
}
