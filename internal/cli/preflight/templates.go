package preflight

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/store/catalog"
)

type template struct {
	source string
	ofStep bool
}

// faultsOf says why a definition's template could not run under Mizzen, as far as that shows without properties.
func (c *Checker) faultsOf(ctx context.Context, definition catalog.Definition) ([]string, error) {
	t := template{definition.Template(), definition.Type == v1beta1.DefinitionWorkflowStep}
	if t.source == "" {
		return nil, nil
	}
	once, _ := c.templates.LoadOrStore(t, sync.OnceValues(func() ([]string, error) { return c.compile(ctx, t) }))
	return once.(func() ([]string, error))()
}

func (c *Checker) compile(ctx context.Context, t template) (faults []string, _ error) {
	for _, function := range cueeval.MissingFunctions(t.source, t.ofStep) {
		faults = append(faults, fmt.Sprintf("it uses %s, which Mizzen lacks", function))
	}
	if len(faults) > 0 {
		return faults, nil
	}
	answer, err := c.Evaluator.Schema(ctx, cueeval.SchemaRequest{Template: cueeval.Template{Source: t.source, Dialect: cueeval.Dialect{Step: t.ofStep}}})
	if limit, passed := errors.AsType[*cueeval.LimitError](err); passed {
		return []string{limit.Error()}, nil
	}
	if answer.Invalid != "" {
		faults = append(faults, answer.Invalid)
	}
	return faults, err
}
