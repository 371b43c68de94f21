// Package support finds what an object uses of KubeVela that Mizzen does not have, so that it is refused by name. Rendering
// such an Application as if it lacked the feature would replace its objects with wrong ones, or prune them.
package support

import (
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/unknown"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// Finding is one use of a feature that is not supported.
type Finding struct {
	// Object is such as `Workflow "release"`. It is empty for the object that was asked about.
	Object string
	// Path is the field in that object.
	Path    string
	Problem string
	// Tolerated marks a definition that KubeVela's chart may ship. It can be stored, and only its use is refused.
	Tolerated bool
}

func (f Finding) String() string {
	return strings.TrimPrefix(f.Object+": ", ": ") + f.Path + ": " + f.Problem
}

// Error lists at least one finding. Only an edit can end it.
type Error struct{ Findings []Finding }

func (e *Error) Error() string {
	texts := make([]string, len(e.Findings))
	for i, finding := range e.Findings {
		texts[i] = finding.String()
	}
	return strings.Join(texts, "; ")
}

// AsError returns nil if there are no findings.
func AsError(findings []Finding) error {
	if len(findings) == 0 {
		return nil
	}
	return &Error{findings}
}

// Gates say in which Applications KubeVela would take $( ) for an expression. In the others it is plain text.
type Gates struct {
	// Expressions is EnableCelExpressions. Everywhere is the opposite of RequireCelExpressionOptIn.
	Expressions, Everywhere bool
}

// AsksForExpressions reports whether an Application has the annotation that opts in.
func AsksForExpressions(app *v1beta1.Application) bool {
	return app.Annotations[oam.AnnotationExpressions] == "true"
}

// ReadExpressionsIn reports whether $( ) is an expression in an Application.
func (g Gates) ReadExpressionsIn(app *v1beta1.Application) bool {
	return g.Expressions && (g.Everywhere || AsksForExpressions(app))
}

// Warning says that an Application asks for expressions in vain, or is empty.
func (g Gates) Warning(app *v1beta1.Application) string {
	if g.Expressions || !AsksForExpressions(app) {
		return ""
	}
	return oam.AnnotationExpressions + " has no effect: expressions are not supported, and $( ) is delivered as plain text"
}

// InApplication looks at an Application's own spec.
func (g Gates) InApplication(app *v1beta1.Application) []Finding {
	return inSpec(&app.Spec, g.ReadExpressionsIn(app))
}

// InSnapshot looks at all that a revision of app holds.
func (g Gates) InSnapshot(app *v1beta1.Application, snapshot *v1beta1.Snapshot) []Finding {
	expressions := g.ReadExpressionsIn(app) || g.ReadExpressionsIn(&snapshot.Application)
	others := slices.Concat(inAll(snapshot.ComponentDefinitions), inAll(snapshot.TraitDefinitions),
		inAll(snapshot.PolicyDefinitions), inAll(snapshot.WorkflowStepDefinitions))
	if snapshot.Workflow != nil {
		others = append(others, of("Workflow", snapshot.Workflow.Name, InWorkflow(snapshot.Workflow, expressions))...)
	}
	for _, policy := range snapshot.Policies {
		others = append(others, of("Policy", policy.Name, InPolicy(&policy, expressions))...)
	}
	slices.SortStableFunc(others, func(a, b Finding) int { return strings.Compare(a.Object, b.Object) })
	return append(inSpec(&snapshot.Application.Spec, expressions), slices.Compact(others)...)
}

// IsInPolicy reports whether a finding of InSnapshot is in one of the Application's own policies.
func (f Finding) IsInPolicy() bool {
	return f.Object == "" && strings.HasPrefix(f.Path, "spec.policies")
}

func of(kind, name string, findings []Finding) []Finding {
	for i := range findings {
		findings[i].Object = fmt.Sprintf("%s %q", kind, name)
	}
	return findings
}

func unknownFields(prefix string, fields unknown.Fields) (findings []Finding) {
	if len(fields) == 0 {
		return nil
	}
	for _, path := range fields.Paths() {
		findings = append(findings, Finding{Path: prefix + path, Problem: "this field is not supported; it comes from a newer CRD than Mizzen's", Tolerated: true})
	}
	return findings
}
