// Package docs reads the manual, for the tests that check its examples. docs/development.md lists the markers that a block can have.
package docs

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tableast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"mizzen.dev/mizzen/test/testenv"
)

// Page is one Markdown file.
type Page struct {
	// Path is from the top of the checkout.
	Path   string
	Blocks []Block
	// Links are the targets of links and images, and Anchors those that the headings offer.
	Links, Anchors []string
	// Code is the code within sentences and tables, and RowKeys the part of it in a table's first column.
	Code, RowKeys []string
}

// Block is a fenced block.
type Block struct {
	Page string
	Line int
	// Language is the first word after the fence, and Marker the rest.
	Language, Marker string
	Text             string
}

func (b Block) String() string { return fmt.Sprintf("%s:%d", b.Page, b.Line) }

// Pages returns README.md and the pages of docs/.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	testenv.Must(t, err)
	for _, path := range append([]string{filepath.Join(testenv.Root(), "README.md")}, paths...) {
		source, err := os.ReadFile(path)
		testenv.Must(t, err)
		name, err := filepath.Rel(testenv.Root(), path)
		testenv.Must(t, err)
		pages = append(pages, Parse(name, source))
	}
	return pages
}

// Parse reads Markdown as GitHub does.
func Parse(path string, source []byte) Page {
	page, headings := Page{Path: path}, map[string]int{}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	eachNode(document, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			if node.Info != nil {
				language, marker, _ := strings.Cut(string(node.Info.Value(source)), " ")
				line := 1 + bytes.Count(source[:node.Info.Segment.Start], []byte("\n"))
				page.Blocks = append(page.Blocks, Block{path, line, language, marker, string(node.Lines().Value(source))})
			} else {
				page.Blocks = append(page.Blocks, unlabelled(path, node, source))
			}
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Heading:
			anchor := anchorOf(textOf(node, source))
			headings[anchor]++
			if headings[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, headings[anchor]-1)
			}
			page.Anchors = append(page.Anchors, anchor)
		case *ast.CodeSpan:
			code := strings.ReplaceAll(textOf(node, source), "\n", " ")
			page.Code = append(page.Code, code)
			if cell := node.Parent(); cell.Kind() == tableast.KindTableCell && cell.PreviousSibling() == nil {
				page.RowKeys = append(page.RowKeys, code)
			}
		}
	})
	return page
}

func unlabelled(path string, node *ast.FencedCodeBlock, source []byte) Block {
	block := Block{Page: path, Text: string(node.Lines().Value(source))}
	if node.Lines().Len() > 0 {
		block.Line = bytes.Count(source[:node.Lines().At(0).Start], []byte("\n"))
	}
	return block
}

func eachNode(root ast.Node, visit func(ast.Node)) {
	visit(root)
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		eachNode(child, visit)
	}
}

func textOf(root ast.Node, source []byte) string {
	var all strings.Builder
	eachNode(root, func(node ast.Node) {
		if node, is := node.(*ast.Text); is {
			all.Write(node.Value(source))
		}
	})
	return all.String()
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func anchorOf(heading string) string {
	return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
