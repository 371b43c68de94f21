// Package names lists names in messages, which must stay short however many there are.
package names

import (
	"fmt"
	"strings"
)

const spelledOut = 5

// Some returns the first few names, and how many more there are.
func Some(all []string) string {
	text := strings.Join(all[:min(len(all), spelledOut)], ", ")
	if more := len(all) - spelledOut; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
