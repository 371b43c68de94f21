// Package tree prints nested lines, with colour if it is asked for.
package tree

import (
	"strings"
	"unicode"
)

// Tone is a colour, by what it means.
type Tone string

// The tones, as the parameters of a terminal's escape sequence.
const (
	Plain  Tone = ""
	Strong Tone = "1"
	Faint  Tone = "2"
	Bad    Tone = "31"
	Good   Tone = "32"
	Busy   Tone = "33"
	Marker Tone = "36"
)

// Painter is true if output takes colour.
type Painter bool

// Paint returns text in a tone.
func (p Painter) Paint(tone Tone, text string) string {
	if !p || tone == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(tone) + "m" + text + "\x1b[0m"
}

// OneLine makes text from a cluster safe to print: it can neither break a line nor send escape sequences to the terminal.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// Node is one line and those below it.
type Node struct {
	Label string
	// State is a word after the label, in Tone. Detail follows it.
	State    string
	Tone     Tone
	Detail   string
	Children []Node
}

// Text returns the node as the root of a tree.
func (n Node) Text(p Painter) string {
	var text strings.Builder
	n.write(&text, p, Strong, "", "")
	return text.String()
}

func (n Node) write(text *strings.Builder, p Painter, labelTone Tone, branch, indent string) {
	text.WriteString(p.Paint(Faint, branch) + p.Paint(labelTone, OneLine(n.Label)))
	if n.State != "" {
		text.WriteString(": " + p.Paint(n.Tone, OneLine(n.State)))
	}
	if detail := OneLine(n.Detail); detail != "" {
		text.WriteString(" - " + detail)
	}
	text.WriteString("\n")
	for i, child := range n.Children {
		if i < len(n.Children)-1 {
			child.write(text, p, Plain, indent+"├─ ", indent+"│  ")
		} else {
			child.write(text, p, Plain, indent+"└─ ", indent+"   ")
		}
	}
}
