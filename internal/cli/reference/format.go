package reference

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"mizzen.dev/mizzen/internal/cue/schema"
)

// quoting marks a name or a value as code.
type quoting func(string) string

func plain(text string) string { return text }

func code(text string) string { return "`" + text + "`" }

// row returns a parameter's name, type, default and description.
func row(p schema.Parameter, quote quoting) []string {
	fallback := ""
	if p.Required {
		fallback = "required"
	} else if p.Default != nil {
		fallback = quote(oneLine(string(p.Default)))
	}
	var sentences []string
	if usage := oneLine(p.Usage); usage != "" {
		sentences = append(sentences, strings.TrimSuffix(usage, "."))
	}
	if len(p.Enum) > 0 {
		values := make([]string, len(p.Enum))
		for i, value := range p.Enum {
			values[i] = quote(string(value))
		}
		sentences = append(sentences, "One of "+strings.Join(values, ", "))
	}
	if p.Immutable {
		sentences = append(sentences, "Cannot be changed once set")
	}
	return []string{quote(p.Path), quote(p.Type), fallback, strings.Join(sentences, ". ")}
}

// introduction returns the paragraphs above the table.
func (p Page) introduction(quote quoting) (paragraphs []string) {
	if p.Deprecated {
		paragraphs = append(paragraphs, "This type is deprecated.")
	}
	if p.Description != "" {
		paragraphs = append(paragraphs, p.Description)
	}
	if len(p.AppliesTo) > 0 && p.AppliesTo[0] != "*" {
		paragraphs = append(paragraphs, "Applies to "+quote(strings.Join(p.AppliesTo, quote(", ")))+".")
	}
	if p.Accepts != "" {
		paragraphs = append(paragraphs, "Its properties may have any names: "+quote(p.Accepts)+".")
	} else if len(p.Parameters) == 0 {
		paragraphs = append(paragraphs, "It declares no parameters.")
	}
	return paragraphs
}

// Text returns the page for a terminal.
func (p Page) Text() string {
	text := strings.Join(append([]string{fmt.Sprintf("%s (%s)", p.Name, p.Kind)}, p.introduction(plain)...), "\n") + "\n"
	if len(p.Parameters) == 0 {
		return text
	}
	rows := [][]string{{"NAME", "TYPE", "DEFAULT", "DESCRIPTION"}}
	for _, parameter := range p.Parameters {
		rows = append(rows, row(parameter, plain))
	}
	return text + "\n" + Table(rows)
}

// Markdown returns the page as a section.
func (p Page) Markdown() string {
	text := strings.Join(append([]string{"## " + p.Name}, p.introduction(code)...), "\n\n") + "\n"
	if len(p.Parameters) == 0 {
		return text
	}
	rows := [][]string{{"Parameter", "Type", "Default", "Description"}}
	for _, parameter := range p.Parameters {
		rows = append(rows, row(parameter, code))
	}
	return text + "\n" + MarkdownTable(rows)
}

// Index lists definitions with table, which is Table or MarkdownTable. The deprecated ones have a table of their own, after the others.
func Index(pages []Page, table func(rows [][]string) string) string {
	current, deprecated := [][]string{{"NAME", "KIND", "DESCRIPTION"}}, [][]string{{"DEPRECATED", "KIND", "DESCRIPTION"}}
	for _, page := range pages {
		if cells := []string{page.Name, page.Kind, page.Description}; page.Deprecated {
			deprecated = append(deprecated, cells)
		} else {
			current = append(current, cells)
		}
	}
	if len(deprecated) == 1 {
		return table(current)
	}
	return table(current) + "\n" + table(deprecated)
}

// Table aligns rows as kubectl does.
func Table(rows [][]string) string {
	var aligned, text strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, cells := range rows {
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // a strings.Builder takes everything
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

// MarkdownTable takes the first row as the heading.
func MarkdownTable(rows [][]string) string {
	var text strings.Builder
	for i, cells := range rows {
		for _, cell := range cells {
			text.WriteString("| " + escape(cell) + " ")
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
		}
	}
	return text.String()
}

// escape keeps a cell's text from ending the cell or, outside code, from being read as HTML.
func escape(cell string) string {
	parts := strings.Split(strings.ReplaceAll(cell, "|", `\|`), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "<", "&lt;")
	}
	return strings.Join(parts, "`")
}
