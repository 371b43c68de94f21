package render

import (
	"errors"
	"fmt"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// InvalidError is a failure that only an edit of the Application or of a definition can fix.
type InvalidError struct {
	// Component or Policy is the name of what failed. A step's own failure has neither.
	Component, Policy string
	// Trait is the type of the trait at fault. It is empty if the component itself is.
	Trait string
	// Problem is one line, which starts with the property at fault if there is one.
	Problem string
	// TraitIndex is the position of the trait at fault, or cueeval.NoTrait.
	TraitIndex int
	// Field is the path of the property at fault, if one is.
	Field string
	// Incomplete is true when nothing conflicts and a value is only missing.
	Incomplete bool
}

// ErrNeedsCall means that a template cannot be rendered without a call that its evaluator does not make.
var ErrNeedsCall = errors.New("the template calls a package function")

func (e *InvalidError) Error() string {
	if e.Policy != "" {
		return fmt.Sprintf("policy %q: %s", e.Policy, e.Problem)
	}
	if e.Component == "" {
		return e.Problem
	}
	if e.Trait == "" {
		return fmt.Sprintf("component %q: %s", e.Component, e.Problem)
	}
	return fmt.Sprintf("component %q, trait %q: %s", e.Component, e.Trait, e.Problem)
}

// invalid blames the trait with the given index, or with cueeval.NoTrait the component.
func (in *Input) invalid(trait int, problem string) *InvalidError {
	err := &InvalidError{Component: in.Component.Name, Problem: problem, TraitIndex: trait}
	if in.isPolicy {
		err.Component, err.Policy = "", in.Component.Name
	}
	if trait != cueeval.NoTrait {
		err.Trait = in.Component.Traits[trait].Type
	}
	return err
}

// failed explains a template's failure. One that may pass by itself is no *InvalidError.
func (in *Input) failed(failure *cueeval.Failure) error {
	err := in.invalid(failure.Trait, failure.Message)
	if failure.Retryable {
		return errors.New(err.Error())
	}
	err.Field, err.Incomplete = failure.Field, failure.Incomplete
	return err
}
