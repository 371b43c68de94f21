package promcheck

import (
	"math"
	"regexp"
	"strconv"

	"mizzen.dev/mizzen/internal/deliver/redact"
)

// condition is a comparison with a number. It is parsed here, since users' text never becomes CUE.
type condition struct {
	operator, number string
	bound            float64
}

var conditionSyntax = regexp.MustCompile(`^\s*(>=|<=|==|!=|>|<)\s*(\S+)\s*$`)

func parseCondition(text string) (condition, error) {
	if match := conditionSyntax.FindStringSubmatch(text); match != nil {
		if bound, err := strconv.ParseFloat(match[2], 64); err == nil && !math.IsNaN(bound) {
			return condition{operator: match[1], number: match[2], bound: bound}, nil
		}
	}
	return condition{}, redact.Safe("condition must be one of >, >=, <, <=, == and != followed by a number")
}

func (c condition) String() string { return c.operator + " " + c.number }

// holds is false of NaN, which a ratio gives when there has been no traffic.
func (c condition) holds(value float64) bool {
	switch c.operator {
	case ">":
		return value > c.bound
	case ">=":
		return value >= c.bound
	case "<":
		return value < c.bound
	case "<=":
		return value <= c.bound
	case "==":
		return value == c.bound
	default:
		return value < c.bound || value > c.bound
	}
}
