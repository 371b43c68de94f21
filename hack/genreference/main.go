// Command genreference writes the reference of the built-in definitions. Run it from the repository's root.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/internal/cli/library"
	"mizzen.dev/mizzen/internal/cli/reference"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps"
)

const target = "docs/built-ins.md"

const preamble = `<!-- Generated from definitions/ by hack/genreference. DO NOT EDIT. -->

# Built-in definitions

` + "`mizzen show TYPE` prints the same tables, and `mizzen show TYPE --example` the examples. " +
	"In a parameter's path, `[]` stands for each\nelement of a list and `*` for each value of a map. " +
	"A required parameter is needed only where the one above it is given.\nThe [deprecated types](#deprecated) are listed at the end.\n\n"

const aboutDeprecated = `
## Deprecated

These are for Applications that were written for KubeVela. ` + "`mizzen show TYPE`" + ` prints their parameters.

`

func main() {
	page, err := generate(context.Background())
	if err == nil {
		err = os.WriteFile(target, []byte(page), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "genreference:", err)
		os.Exit(1)
	}
}

func generate(ctx context.Context) (string, error) {
	builtIn, err := library.BuiltIn("")
	if err != nil {
		return "", err
	}
	all, err := library.New(builtIn, "").List(ctx, "", library.Kinds...)
	if err != nil {
		return "", err
	}
	evaluator := steps.Offline(cueeval.NewInProcess())
	index := [][]string{{"Type", "Kind", "What it does"}}
	deprecated := [][]string{{"Type", "Kind", "What it does, and what to use instead"}}
	var sections strings.Builder
	for _, definition := range all {
		page, err := reference.Describe(ctx, evaluator, definition)
		if err != nil {
			return "", err
		}
		if page.Deprecated {
			deprecated = append(deprecated, []string{"`" + page.Name + "`", page.Kind, page.Description})
			continue
		}
		example, ok := definitions.Example(page.Name)
		if !ok {
			return "", fmt.Errorf("%s has no example", page.Name)
		}
		index = append(index, []string{fmt.Sprintf("[%s](#%[1]s)", page.Name), page.Kind, page.Description})
		fmt.Fprintf(&sections, "\n%s\n```yaml\n%s```\n", page.Markdown(), example)
	}
	return preamble + reference.MarkdownTable(index) + sections.String() + aboutDeprecated + reference.MarkdownTable(deprecated), nil
}
