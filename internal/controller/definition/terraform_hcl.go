package definition

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// The parser is recursive and runs in the controller's own process, so it is only given small blocks.
const (
	maxVariableTokens = 10_000
	// maxMagnitude is the binary exponent past which a number is not written out.
	maxMagnitude = 1024
)

// variablesOfHCL parses the variable blocks of a module, and nothing else of it.
func variablesOfHCL(text string) (map[string]variable, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	tokens, faults := hclsyntax.LexConfig([]byte(text), "hcl", hcl.InitialPos)
	if faults.HasErrors() {
		return nil, faults
	}
	variables := map[string]variable{}
	for len(tokens) > 0 {
		item := firstItem(tokens)
		tokens = tokens[len(item):]
		if string(item[0].Bytes) != "variable" {
			continue
		}
		span := hcl.RangeBetween(item[0].Range, item[len(item)-1].Range)
		if len(item) > maxVariableTokens {
			return nil, fmt.Errorf("the variable on line %d has more than %d tokens", span.Start.Line, maxVariableTokens)
		}
		file, faults := hclsyntax.ParseConfig([]byte(text[span.Start.Byte:span.End.Byte]), "hcl", hcl.Pos{Line: span.Start.Line, Column: 1})
		if faults.HasErrors() {
			return nil, faults
		}
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if len(block.Labels) != 1 {
				return nil, fmt.Errorf("the variable on line %d needs exactly one name", span.Start.Line)
			}
			variables[block.Labels[0]] = variableOf(block.Body.Attributes)
		}
	}
	return variables, nil
}

// firstItem returns a comment, an empty line, or all up to the end of the first block.
func firstItem(tokens hclsyntax.Tokens) hclsyntax.Tokens {
	depth := 0
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace:
			depth++
		case hclsyntax.TokenCBrace:
			depth--
			if depth <= 0 {
				return tokens[:i+1]
			}
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if i == 0 {
				return tokens[:1]
			}
		}
	}
	return tokens
}

func variableOf(attributes hclsyntax.Attributes) variable {
	var v variable
	if typ := attributes["type"]; typ != nil {
		if call, isCall := typ.Expr.(*hclsyntax.FunctionCallExpr); isCall {
			v.Type = call.Name
		} else if keyword := hcl.ExprAsKeyword(typ.Expr); keyword != "" {
			v.Type = keyword
		} else {
			v.Type = textOf(typ.Expr) // the quoted form of old modules
		}
	}
	if description := attributes["description"]; description != nil {
		v.Description = textOf(description.Expr)
	}
	if value := attributes["default"]; value != nil {
		v.Default = literalOf(value.Expr)
	}
	return v
}

func textOf(expr hclsyntax.Expression) (text string) {
	_ = json.Unmarshal(literalOf(expr), &text) // What is no string has no text.
	return text
}

// literalOf returns the JSON of a value that is written out, and null for one that would have to be computed.
func literalOf(expr hclsyntax.Expression) json.RawMessage {
	if !hclsyntax.VisitAll(expr, refuseComputation).HasErrors() {
		if value, faults := expr.Value(nil); !faults.HasErrors() {
			if text, err := (ctyjson.SimpleJSONValue{Value: value}).MarshalJSON(); err == nil {
				return text
			}
		}
	}
	return json.RawMessage("null")
}

// refuseComputation keeps out what could take any time or memory: loops, arithmetic and enormous numbers.
func refuseComputation(node hclsyntax.Node) hcl.Diagnostics {
	plain := false
	switch n := node.(type) {
	case *hclsyntax.LiteralValueExpr:
		plain = true
		if n.Val.Type() == cty.Number && n.Val.IsKnown() && !n.Val.IsNull() {
			exponent := n.Val.AsBigFloat().MantExp(nil)
			plain = max(exponent, -exponent) <= maxMagnitude
		}
	case *hclsyntax.UnaryOpExpr:
		_, plain = n.Val.(*hclsyntax.LiteralValueExpr) // and not a string to convert
	case *hclsyntax.TemplateExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr, *hclsyntax.ObjectConsKeyExpr:
		plain = true
	}
	if plain {
		return nil
	}
	return hcl.Diagnostics{{Severity: hcl.DiagError}}
}
